exporter_sources = files('gprof-stalls.c')
