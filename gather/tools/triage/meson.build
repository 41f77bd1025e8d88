tool_sources += files('gprof-ranking.c')
