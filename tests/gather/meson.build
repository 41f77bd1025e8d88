subdir('plugins')

gather_helpers_dep = declare_dependency(
  link_with: static_library('gather-helpers', 'helpers.c',
    c_args: '-DPLUGIN_DIR="@0@"'.format(test_plugin_dir),
    dependencies: libgprof_private_dep,
  ),
  dependencies: libgprof_private_dep,
)

foreach name : ['sink', 'gather', 'host-safety', 'stall-trigger']
  cases = []
  # ThreadSanitizer hangs in a process that forks among threads or whose main thread ends first.
  if sanitizer == 'thread' and name == 'host-safety'
    cases = ['-p', '/host-safety/a-thousand-rounds-on-several-threads-stay-flat']
  endif
  test(name, executable('test-' + name, 'test-@0@.c'.format(name), dependencies: gather_helpers_dep), args: cases,
    suite: 'gather', protocol: 'tap', env: test_env, depends: [test_plugins, exporters], timeout: 300)
endforeach

# The rest go through GDBus, whose hand-overs between threads annotate-glib.c does not describe.
if sanitizer == 'thread'
  subdir_done()
endif

gather_programs = [
  executable('host', 'host.c', c_args: '-g2', dependencies: libgprof_private_dep),
  executable('bare-host', 'bare-host.c', dependencies: gio_dep),
  executable('limited', 'limited.c', dependencies: libgprof_dep),
  executable('flood', 'flood.c', dependencies: gio_dep),
]
# A sanitizer's allocator holds on to what is freed.
memory_test = sanitizer == 'none' ? ['memory'] : []
foreach name : ['bus', 'bus-misuse', 'commands', 'loading', 'sandbox', 'saving'] + memory_test
  test(name, python, args: files('test-@0@.py'.format(name)), suite: 'gather', protocol: 'tap', env: test_env,
    depends: [gather_programs, test_plugins, exporters, gprofctl, collect], timeout: 300)
endforeach
