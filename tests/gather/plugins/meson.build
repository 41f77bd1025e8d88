test_plugins = [
  shared_module('probe', 'probe.c', name_prefix: '', dependencies: libgprof_dep),
  shared_module('future', 'future.c', name_prefix: ''),
]
test_plugin_dir = meson.current_build_dir()
