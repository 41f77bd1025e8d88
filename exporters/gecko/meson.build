exporter_sources = files(
  'gecko-categories.c',
  'gecko-counters.c',
  'gecko-extension.c',
  'gecko-heap.c',
  'gecko-markers.c',
  'gecko-meta.c',
  'gecko-processed.c',
  'gecko-raw.c',
  'gecko-sources.c',
  'gecko.c',
)
