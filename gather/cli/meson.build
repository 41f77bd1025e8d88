libdir_from_bindir = run_command(relative_path,
  get_option('prefix') / get_option('bindir'), get_option('prefix') / get_option('libdir'),
  check: true).stdout().strip()

gprofctl = executable('gprofctl',
  'gprof-cli-input.c',
  'gprof-cli-output.c',
  'gprof-cli-progress.c',
  'gprof-cli-report.c',
  'gprof-cli-select.c',
  'gprof-cli-serve.c',
  'gprof-cli-suggest.c',
  'gprof-cli.c',
  'gprof-command-convert.c',
  'gprof-command-diff.c',
  'gprof-command-exporters.c',
  'gprof-command-open.c',
  'gprof-command-report.c',
  'gprofctl.c',
  dependencies: [libgprof_private_dep, gio_unix_dep, json_dep, math_dep],
  install: true,
  install_rpath: '$ORIGIN' / libdir_from_bindir,
)
meson.override_find_program('gprofctl', gprofctl)
