subdir('plugins')

gather_helpers_dep = declare_dependency(
  link_with: static_library('gather-helpers', 'helpers.c',
    c_args: '-DPLUGIN_DIR="@0@"'.format(test_plugin_dir),
    dependencies: libgprof_private_dep,
  ),
  dependencies: libgprof_private_dep,
)

foreach name : ['sink', 'gather', 'host-safety', 'stall-trigger']
  test(name, executable('test-' + name, 'test-@0@.c'.format(name), dependencies: gather_helpers_dep),
    suite: 'gather', protocol: 'tap', env: test_env, depends: [test_plugins, exporters], timeout: 300)
endforeach

gather_programs = [
  executable('host', 'host.c', dependencies: libgprof_private_dep),
  executable('flood', 'flood.c', dependencies: gio_dep),
]
foreach name : ['bus', 'bus-misuse', 'commands', 'memory', 'sandbox', 'saving']
  test(name, python, args: files('test-@0@.py'.format(name)), suite: 'gather', protocol: 'tap', env: test_env,
    depends: [gather_programs, test_plugins, exporters, gprofctl], timeout: 300)
endforeach
