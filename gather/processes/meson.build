library_sources += files('gprof-children.c')
common_sources += files(
  'gprof-collector.c',
  'gprof-foreign-ring.c',
  'gprof-preloading.c',
  'gprof-process-exit.c',
)
