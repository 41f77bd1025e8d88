tool_sources += files(
  'gprof-diff-heap.c',
  'gprof-diff-output.c',
  'gprof-diff-warnings.c',
  'gprof-diff.c',
  'gprof-gate-heap.c',
  'gprof-gate.c',
  'gprof-limit.c',
  'gprof-noise.c',
)
