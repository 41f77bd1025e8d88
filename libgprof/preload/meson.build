preload = shared_module('gprof-preload', 'gprof-preload-loop.c', 'gprof-preload-signals.c',
  'gprof-preload-threads.c',
  include_directories: root_inc,
  link_with: recorder,
  link_args: '-Wl,-z,now,-z,nodelete',
  gnu_symbol_visibility: 'hidden',
  # The stand-ins must be tail calls, or they would show in every stack.
  override_options: ['optimization=2'],
  build_rpath: '$ORIGIN',
  install: true,
  install_dir: private_libdir,
  install_rpath: '$ORIGIN',
)
run_command(link_in_build_tree, preload.full_path(), built_private_libdir / 'libgprof-preload.so', check: true)
run_command(link_in_build_tree, recorder.full_path(), built_private_libdir / 'libgprof-recorder.so', check: true)
