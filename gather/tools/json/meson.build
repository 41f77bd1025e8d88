tool_sources += files('gprof-json-out.c', 'gprof-report-json.c')
