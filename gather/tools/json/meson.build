tool_sources += files('gprof-heap-json.c', 'gprof-json-out.c', 'gprof-report-json.c')
