# For gprofctl alone, so that nothing else links an HTTP client.
soup_dep = dependency('libsoup-3.0', required: get_option('fleet'))
fleet_dep = declare_dependency(
  sources: files('gprof-query.c', 'gprof-sent-files.c', 'gprof-upload.c',
    soup_dep.found() ? 'gprof-server.c' : 'gprof-server-absent.c'),
  dependencies: soup_dep,
)

if soup_dep.found()
  user_unit_dir = 'lib/systemd/user'
  install_data('schema.sql', install_dir: get_option('datadir') / api_name)
  install_data('gprof-upload@.timer', install_dir: user_unit_dir)
  configure_file(input: 'gprof-upload@.service.in', output: 'gprof-upload@.service',
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: user_unit_dir,
  )
endif
