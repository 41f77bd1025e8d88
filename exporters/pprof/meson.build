exporter_sources = files('gprof-pprof.c')
