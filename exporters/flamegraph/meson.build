exporter_sources = files('gprof-flamegraph.c', 'gprof-page-answer.c', 'gprof-page-heap.c')
exporter_sources += import('gnome').compile_resources('gprof-flamegraph-page', 'page/page.gresource.xml',
  source_dir: 'page',
  c_name: 'gprof_flamegraph',
)
