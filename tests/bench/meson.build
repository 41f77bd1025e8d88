bench_dep = declare_dependency(
  link_with: static_library('gprof-bench', 'bench.c', dependencies: gobject_dep),
  include_directories: '.',
  dependencies: gobject_dep,
)
benchmark('symbols', executable('bench-symbols', 'bench-symbols.c', dependencies: [bench_dep, libgprof_private_dep]))
benchmark('diff', executable('bench-diff', 'bench-diff.c', dependencies: [bench_dep, fixtures_dep]), depends: exporters, timeout: 300)
benchmark('export', executable('bench-export', 'bench-export.c', dependencies: [bench_dep, fixtures_dep, json_dep]),
  timeout: 600)
benchmark('children', executable('bench-children', 'bench-children.c', dependencies: bench_dep),
  args: gprofctl, depends: [preload, exporters], timeout: 600)
benchmark('gather', executable('bench-gather', 'bench-gather.c', dependencies: [bench_dep, libgprof_private_dep]))
