common_sources += files(
  'gprof-channel.c',
  'gprof-chunk-reader.c',
  'gprof-decode-frames.c',
  'gprof-decode-heap.c',
  'gprof-decode-learned.c',
  'gprof-decode-loops.c',
  'gprof-decode-markers.c',
  'gprof-decode-origins.c',
  'gprof-decode-overlaps.c',
  'gprof-decode-ring.c',
  'gprof-decode-samples.c',
  'gprof-decode-series.c',
  'gprof-excerpt.c',
  'gprof-heap-copy.c',
  'gprof-loaded-files.c',
  'gprof-memory-image.c',
  'gprof-recording.c',
  'gprof-ring-copy.c',
  'gprof-ring-notes.c',
  'gprof-slot-names.c',
)

configure_file(
  output: 'gprof-system-calls.inc',
  command: [find_program('../../build-aux/list-system-calls'), cc.cmd_array()],
  capture: true,
)
