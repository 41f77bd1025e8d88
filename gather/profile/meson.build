public_headers += files('gprof-profile-types.h', 'gprof-profile.h')
gather_sources += files('gprof-builder.c', 'gprof-copy.c', 'gprof-index.c', 'gprof-profile.c')
gather_sources += files('gprof-redact.c', 'gprof-suspends.c')
