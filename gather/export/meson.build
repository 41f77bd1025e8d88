public_headers += files('gprof-exporter.h')
gather_sources += files('gprof-export.c', 'gprof-plugins.c')
