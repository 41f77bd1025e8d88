subdir('common')

exporters = []
foreach name : [
  'gecko',
  'chrome',
  'flamegraph',
  'folded',
  'pprof',
  'stalls',
  'sysprof',
  'text',
]
  # The folder sets exporter_sources, which stays empty when it cannot be built, and may add dependencies.
  exporter_sources = []
  exporter_deps = [exporter_common_dep]
  subdir(name)
  if exporter_sources.length() > 0
    exporter = shared_module(name, exporter_sources,
      name_prefix: '',
      dependencies: exporter_deps,
      gnu_symbol_visibility: 'hidden',
      install: true,
      install_dir: exporter_dir,
    )
    exporters += exporter
  endif
endforeach
run_command(link_in_build_tree, meson.current_build_dir(), built_private_libdir / 'exporters', check: true)
