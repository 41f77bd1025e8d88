public_headers += files('gprof-exporter.h')
library_sources += files('gprof-fd-stream.c')
common_sources += files(
  'gprof-atomic-file.c',
  'gprof-export.c',
  'gprof-plugins.c',
  'gprof-sink.c',
)
