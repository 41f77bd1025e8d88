# As the last column of table/gprof-probe-table.h says.
recorder_probe_sources = files(
  'gprof-patch.c',
  'gprof-probe-gtk-marks.c',
  'types/gprof-entry-point.c',
  'types/gprof-gobject.c',
  'types/gprof-probe-types.c',
  'types/gprof-type-walk.c',
  'gprof-probe-python.c',
)
library_probe_sources = files(
  'gprof-callbacks.c',
  'gprof-probe-frames.c',
  'gprof-probe-main-loop.c',
  'gprof-ready-sources.c',
)
