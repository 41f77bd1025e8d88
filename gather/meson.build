public_headers += files('gprof.h')
gather_sources = []
gather_deps = [gio_dep, gio_unix_dep, gmodule_dep, json_dep, math_dep]

subdir('profile')
subdir('export')
subdir('rings')
subdir('read')
subdir('combine')
subdir('symbols')
subdir('analysis')
subdir('capture')
subdir('bus')
public_headers += files('gprof-attach.h', 'gprof-gather.h')
gather_sources += files('gprof-announce.c', 'gprof-attach.c', 'gprof-gather.c', 'gprof-record-action.c')

libgprof = shared_library('gprof-1', gather_sources,
  c_args: '-DG_LOG_DOMAIN="Gprof"',
  include_directories: [root_inc, public_inc],
  dependencies: gather_deps,
  link_whole: core_lib,
  link_with: recorder,
  # Our threads and hooks outlive a dlclose.
  link_args: '-Wl,-z,nodelete',
  gnu_symbol_visibility: 'hidden',
  soversion: 0,
  install: true,
  install_rpath: '$ORIGIN' / api_name,
)
install_headers(public_headers, subdir: api_name)

import('pkgconfig').generate(libgprof,
  name: api_name,
  filebase: api_name,
  description: 'A profiler that lives inside GLib and GTK applications',
  subdirs: api_name,
  requires: gio_dep,
  variables: {'exporterdir': '${libdir}' / api_name / 'exporters'},
)

libgprof_dep = declare_dependency(
  link_with: libgprof,
  include_directories: public_inc,
  dependencies: gio_dep,
  variables: {'exporterdir': built_private_libdir / 'exporters'},
)
meson.override_dependency(api_name, libgprof_dep)

# For gprofctl and the tests, which also call gprof_private_* functions.
libgprof_private_dep = declare_dependency(dependencies: libgprof_dep, link_with: recorder, include_directories: root_inc)

subdir('bindings')
subdir('cli')
subdir('collect')
subdir('preload')
