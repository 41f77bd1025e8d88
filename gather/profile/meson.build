public_headers += files('gprof-heap.h', 'gprof-profile-types.h', 'gprof-profile.h', 'gprof-text.h')
library_sources += files('gprof-profile.c')
common_sources += files(
  'gprof-array.c',
  'gprof-builder.c',
  'gprof-copy.c',
  'gprof-fit.c',
  'gprof-index.c',
  'gprof-origin-index.c',
  'gprof-kinds.c',
  'gprof-redact.c',
  'gprof-releases.c',
  'gprof-select.c',
  'gprof-spans.c',
  'gprof-suspends.c',
  'gprof-text.c',
)
