exporter_sources = files('gprof-chrome.c')
