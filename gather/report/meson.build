public_headers += files('gprof-report.h')
common_sources += files(
  'gprof-analysis.c',
  'gprof-blame.c',
  'gprof-frame-classes.c',
  'gprof-growth.c',
  'gprof-report.c',
  'gprof-sample-index.c',
  'gprof-sections-loop.c',
  'gprof-sections-tables.c',
  'gprof-text-layout.c',
  'gprof-totals.c',
)
