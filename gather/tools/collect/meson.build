collect = executable('gprof-collect', 'gprof-collect.c',
  dependencies: libgprof_private_dep,
  install: true,
  install_dir: private_libdir,
  install_rpath: '$ORIGIN:$ORIGIN/..',
)
run_command(link_in_build_tree, collect.full_path(), fs.parent(recorder.full_path()) / 'gprof-collect', check: true)
