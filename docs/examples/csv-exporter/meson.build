project('csv-exporter', 'c')

libgprof_dep = dependency('libgprof-1')

shared_module('csv', 'csv.c',
  name_prefix: '',
  dependencies: libgprof_dep,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: libgprof_dep.get_variable('exporterdir'),
)
