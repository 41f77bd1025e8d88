public_headers += files('gprof-report-types.h', 'gprof-report.h')
library_sources += files('gprof-report-object.c')
common_sources += files(
  'gprof-analysis.c',
  'gprof-blame.c',
  'gprof-call-tree.c',
  'gprof-explanation.c',
  'gprof-frame-classes.c',
  'gprof-groups.c',
  'gprof-growth.c',
  'gprof-report.c',
  'gprof-sample-index.c',
  'gprof-saturation.c',
  'gprof-sections-loop.c',
  'gprof-sections-tables.c',
  'gprof-signature.c',
  'gprof-stack-lines.c',
  'gprof-stack-walk.c',
  'gprof-text-layout.c',
  'gprof-totals.c',
  'gprof-verdict.c',
)
