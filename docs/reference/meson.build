gi_docgen = find_program('gi-docgen',
  required: get_option('documentation').require(has_gir, error_message: 'the reference needs introspection'),
)

if gi_docgen.found()
  reference_config = configure_file(
    input: 'libgprof.toml.in',
    output: 'libgprof.toml',
    configuration: {'version': meson.project_version()},
  )
  reference = custom_target(
    input: gir[0],
    output: api_name,
    command: [gi_docgen, 'generate', '--quiet', '--fatal-warnings', '--no-namespace-dir',
      '--config', reference_config, '--content-dir', meson.current_source_dir(), '--output-dir', '@OUTPUT@', '@INPUT@'],
    depend_files: 'overview.md',
    install: true,
    install_dir: get_option('datadir') / 'doc',
  )
endif
