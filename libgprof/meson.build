subdir('probes')
subdir('recorder')
subdir('preload')

public_headers = files(
  'gprof-error.h',
  'gprof-field.h',
  'gprof-macros.h',
  'gprof-markers.h',
  'gprof-profiler.h',
  'gprof-version.h',
  'recorder/public/gprof-built-in.h',
)
core_sources = files(
  'gprof-calibration.c',
  'gprof-error.c',
  'gprof-log.c',
  'gprof-main-loop.c',
  'gprof-markers.c',
  'gprof-metadata.c',
  'gprof-options.c',
  'gprof-parse.c',
  'gprof-paths.c',
  'gprof-payloads.c',
  'gprof-profiler.c',
)

# Prints the path to the second folder from the first, so that an installed tree can move.
relative_path = [find_program('sh'), '-c', 'realpath -ms --relative-to="$0" "$1"']
localedir_from_libdir = run_command(relative_path,
  get_option('prefix') / get_option('libdir'), get_option('prefix') / get_option('localedir'),
  check: true).stdout().strip()

core_lib = static_library('gprof-core', core_sources, library_probe_sources,
  c_args: ['-fno-plt', '-DG_LOG_DOMAIN="Gprof"', '-DLOCALEDIR_FROM_LIBDIR="@0@"'.format(localedir_from_libdir)],
  include_directories: root_inc,
  dependencies: gobject_dep,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
