libdir_from_bindir = run_command(relative_path,
  get_option('prefix') / get_option('bindir'), get_option('prefix') / get_option('libdir'),
  check: true).stdout().strip()

gprofctl = executable('gprofctl',
  'gprof-cli-advice.c',
  'gprof-cli-bus.c',
  'gprof-cli-guest.c',
  'gprof-cli-input.c',
  'gprof-cli-output.c',
  'gprof-cli-progress.c',
  'gprof-cli-report.c',
  'gprof-cli-select.c',
  'gprof-cli-serve.c',
  'gprof-cli-suggest.c',
  'gprof-cli.c',
  'gprof-command-capture.c',
  'gprof-command-combine.c',
  'gprof-command-control.c',
  'gprof-command-convert.c',
  'gprof-command-diff.c',
  'gprof-command-doctor.c',
  'gprof-command-exporters.c',
  'gprof-command-open.c',
  'gprof-command-record.c',
  'gprof-command-report.c',
  'gprof-command-status.c',
  'gprof-command-triage.c',
  'gprof-command-upload.c',
  'gprofctl.c',
  dependencies: [fleet_dep, libgprof_private_dep, gio_unix_dep, math_dep],
  install: true,
  install_rpath: '$ORIGIN/@0@:$ORIGIN/@0@/@1@'.format(libdir_from_bindir, api_name),
)
meson.override_find_program('gprofctl', gprofctl)

install_man('gprofctl.1')
install_data('gprofctl.bash', rename: 'gprofctl', install_dir: get_option('datadir') / 'bash-completion/completions')
