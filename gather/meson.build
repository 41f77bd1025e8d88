public_headers += files('gprof.h')
# What has state, such as a thread, a hook or a GType, is in the library alone. The rest is also in the tools.
library_sources = []
library_deps = []
common_sources = []
common_deps = [gio_dep, gio_unix_dep, gmodule_dep, math_dep]

foreach name : ['profile', 'export', 'rings', 'processes', 'symbols', 'report', 'capture', 'bus', 'app']
  subdir(name)
endforeach

common_lib = static_library('gprof-common', common_sources,
  c_args: '-DG_LOG_DOMAIN="Gprof"',
  include_directories: [root_inc, public_inc],
  dependencies: common_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

libgprof = shared_library('gprof-1', library_sources,
  c_args: '-DG_LOG_DOMAIN="Gprof"',
  include_directories: [root_inc, public_inc],
  dependencies: [common_deps, library_deps],
  link_whole: [core_lib, library_hooks_lib, common_lib],
  link_with: recorder,
  # Our threads and hooks outlive a dlclose.
  link_args: ['-Wl,-z,nodelete', small_library_link_args],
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

subdir('bindings')
