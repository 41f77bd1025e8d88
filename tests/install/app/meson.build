project('app', 'c')

executable('app', 'app.c',
  dependencies: dependency('libgprof-1', version: '>= 1.0'),
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
