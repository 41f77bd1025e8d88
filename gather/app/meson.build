public_headers += files('gprof-attach.h')
library_sources += files('gprof-announce.c', 'gprof-attach.c', 'gprof-record-action.c')
