# As the last column of table/gprof-probe-table.h says.
recorder_probe_sources = files(
  'gprof-dynamic.c',
  'gprof-futex.c',
  'gprof-holders.c',
  'gprof-patch.c',
  'gprof-probe-gjs.c',
  'gprof-probe-gtk-marks.c',
  'gprof-probe-waits.c',
  'gprof-python-layout.c',
  'gprof-targets.c',
  'gprof-probe-origins-tasks.c',
  'gprof-probe-origins.c',
  'heap/gprof-heap-blocks.c',
  'heap/gprof-heap-classes.c',
  'heap/gprof-heap-live.c',
  'heap/gprof-heap-objects.c',
  'heap/gprof-heap-stacks.c',
  'heap/gprof-probe-heap.c',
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

# Functions that stand in for those in which threads wait or allocate.
# They must end in tail calls, or they would show in stacks.
hook_options = ['optimization=2', 'b_lto=false']
recorder_hooks_lib = static_library('gprof-lock-hooks', 'gprof-lock-hooks.c', 'heap/gprof-heap-hooks.c',
  include_directories: root_inc, c_args: '-fno-plt',
  gnu_symbol_visibility: 'hidden', override_options: hook_options, pic: true)
library_hooks_lib = static_library('gprof-dbus-hooks', 'gprof-probe-dbus-calls.c',
  dependencies: gobject_dep, gnu_symbol_visibility: 'hidden', override_options: hook_options, pic: true)
