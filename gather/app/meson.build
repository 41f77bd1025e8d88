public_headers += files('gprof-attach.h')
library_sources += files('gprof-attach.c', 'gprof-record-action.c')
