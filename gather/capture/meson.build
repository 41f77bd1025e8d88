public_headers += files('gprof-gather.h')
library_sources += files(
  'gprof-announce.c',
  'gprof-capture-options.c',
  'gprof-capture.c',
  'gprof-gather.c',
  'gprof-memory.c',
  'gprof-recording-hold.c',
  'gprof-snapshot.c',
  'gprof-stall-watch.c',
  'gprof-summary.c',
  'gprof-thread.c',
  'gprof-worker.c',
)
common_sources += files(
  'gprof-build-profile.c',
  'gprof-delegate.c',
  'gprof-save.c',
  'gprof-stall-metadata.c',
  'gprof-stall-saver.c',
  'gprof-store.c',
)
