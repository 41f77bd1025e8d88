tool_sources += files(
  'gprof-json-check.c',
  'gprof-json-plain.c',
  'gprof-json.c',
  'gprof-load.c',
  'gprof-read-code.c',
  'gprof-read-heap.c',
  'gprof-read-threads.c',
  'gprof-read.c',
)
