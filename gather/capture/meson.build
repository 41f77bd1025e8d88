gather_sources += files(
  'gprof-capture-options.c',
  'gprof-capture.c',
  'gprof-develop.c',
  'gprof-loan.c',
  'gprof-memory.c',
  'gprof-snapshot.c',
  'gprof-stall-saver.c',
  'gprof-stall-watch.c',
  'gprof-store.c',
  'gprof-summary.c',
  'gprof-thread.c',
  'gprof-worker.c',
)
