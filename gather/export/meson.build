public_headers += files('gprof-exporter.h')
gather_sources += files('gprof-export.c', 'gprof-plugins.c')
gather_sources += files('gprof-draft.c', 'gprof-fd-stream.c', 'gprof-rescue.c', 'gprof-sink.c')
