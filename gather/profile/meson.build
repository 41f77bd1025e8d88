public_headers += files('gprof-profile-types.h', 'gprof-profile.h', 'gprof-text.h')
gather_sources += files('gprof-array.c', 'gprof-builder.c', 'gprof-copy.c', 'gprof-index.c', 'gprof-profile.c')
gather_sources += files('gprof-kinds.c', 'gprof-redact.c', 'gprof-releases.c', 'gprof-suspends.c', 'gprof-text.c')
