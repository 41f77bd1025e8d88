exporter_sources = files('gprof-folded.c')
