tool_sources += files('gprof-combine-notes.c', 'gprof-combine.c', 'gprof-union.c')
