public_headers += files('gprof-report.h')
gather_sources += files(
  'gprof-analysis.c',
  'gprof-blame.c',
  'gprof-code.c',
  'gprof-diff-output.c',
  'gprof-diff-warnings.c',
  'gprof-diff.c',
  'gprof-fit.c',
  'gprof-gate.c',
  'gprof-growth.c',
  'gprof-json-out.c',
  'gprof-limit.c',
  'gprof-noise.c',
  'gprof-page.c',
  'gprof-report-json.c',
  'gprof-reach.c',
  'gprof-report.c',
  'gprof-sections-loop.c',
  'gprof-sections-tables.c',
  'gprof-select.c',
  'gprof-spans.c',
  'gprof-totals.c',
)
# For gprof-json-out.c.
gather_sources += files('../../exporters/common/gprof-writer.c')
