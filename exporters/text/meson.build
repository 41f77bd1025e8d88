exporter_sources = files('gprof-text.c')
