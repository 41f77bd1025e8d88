test('catalogues', find_program(meson.project_source_root() / 'build-aux/update-translations'), args: '--check',
  suite: 'project')
test('count-results', python, args: files('test-count-results.py'), suite: 'project', protocol: 'tap',
  env: test_env)
test('structure', python, args: files('test-structure.py'), suite: 'project', protocol: 'tap', env: test_env,
  depends: libgprof)
