# No application loads these.
tool_sources = []
foreach name : ['read', 'combine', 'json', 'compare', 'triage']
  subdir(name)
endforeach

# Programs get their own copy of the common code, so that the library need not export it.
tools_lib = static_library('gprof-tools', tool_sources,
  c_args: '-DG_LOG_DOMAIN="Gprof"',
  include_directories: root_inc,
  dependencies: [exporter_common_dep, gio_unix_dep, json_dep],
)
# For gprofctl, gprof-collect and the tests.
libgprof_private_dep = declare_dependency(
  link_with: [tools_lib, common_lib, recorder],
  include_directories: root_inc,
  dependencies: [exporter_common_dep, common_deps, json_dep],
)

subdir('attach')
subdir('fleet')
subdir('cli')
subdir('collect')
