sysprof_capture_dep = dependency('sysprof-capture-4', required: get_option('sysprof'))
if sysprof_capture_dep.found()
  exporter_sources = files('gprof-capture-stream.c', 'gprof-sysprof.c')
  # The library is static, and the application may have a copy of its own.
  exporter_deps += [sysprof_capture_dep, declare_dependency(link_args: '-Wl,--exclude-libs,ALL')]
endif
