gather_sources += files(
  'gprof-select.c',
  'gprof-spans.c',
)
