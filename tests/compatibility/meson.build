# What is in a release's folder was written against that release, and never changes.
release_1_0 = [
  executable('program', '1.0/program.c', '1.0/layout.c', dependencies: libgprof_dep),
  shared_module('stored', '1.0/plugin.c', name_prefix: '', dependencies: libgprof_dep),
]
test('compatibility', python, args: files('test-compatibility.py'), suite: 'compatibility', protocol: 'tap',
  env: test_env, depends: [release_1_0, exporters, gather_programs, gprofctl], timeout: 300)
