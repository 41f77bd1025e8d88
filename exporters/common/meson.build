exporter_common_dep = declare_dependency(
  link_with: static_library('gprof-exporter-common',
    'gprof-call-tree.c',
    'gprof-heap-facts.c',
    'gprof-names.c',
    'gprof-stall-facts.c',
    'gprof-writer.c',
    dependencies: [libgprof_dep, math_dep],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  include_directories: '.',
  dependencies: [libgprof_dep, math_dep],
)
