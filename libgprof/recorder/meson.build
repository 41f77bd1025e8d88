recorder = shared_library('gprof-recorder', 'gprof-units.c',
  link_args: '-Wl,-z,now,-z,nodelete',
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: private_libdir,
)
