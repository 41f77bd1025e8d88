# What is in a release's folder was written against that release, and never changes.
release_1_0 = [
  executable('program', '1.0/program.c', '1.0/layout.c', dependencies: libgprof_dep),
  shared_module('stored', '1.0/plugin.c', name_prefix: '', dependencies: libgprof_dep),
]
list_values = executable('list-values', 'list-values.c', dependencies: libgprof_private_dep)
# The program of 1.0 loads GVfs, which leaks when it has no bus. Only the slow unwinder sees that far.
leak_options = 'LSAN_OPTIONS=fast_unwind_on_malloc=0:print_suppressions=0:suppressions="@0@"'.format(
  meson.project_source_root() / 'tests/sanitizers/leaks.supp')
test('compatibility', find_program('env'), args: [leak_options, python.full_path(), files('test-compatibility.py')],
  suite: 'compatibility', protocol: 'tap',
  env: test_env, depends: [release_1_0, list_values, exporters, gather_programs, gprofctl], timeout: 300)

# The size of a plugin's description, and the release in it. What follows a description of 1.0 means nothing.
values_plugins = []
foreach name, info : {
  'short': ['56', 'GPROF_MINOR_VERSION'],
  'silent': ['sizeof info', '0'],
  'current': ['sizeof info', 'GPROF_MINOR_VERSION'],
}
  values_plugins += shared_module(name, 'values-plugin.c', name_prefix: '', dependencies: libgprof_dep,
    c_args: ['-DNAME="@0@"'.format(name), '-DSIZE=' + info[0], '-DMINOR_VERSION=' + info[1]])
endforeach
test('releases',
  executable('test-releases', 'test-releases.c', dependencies: fixtures_dep,
    c_args: '-DPLUGIN_DIR="@0@"'.format(meson.current_build_dir())),
  suite: 'compatibility', protocol: 'tap', env: test_env, depends: values_plugins)
