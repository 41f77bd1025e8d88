test('builder', executable('test-builder', 'test-builder.c', dependencies: libgprof_private_dep),
  suite: 'profile', protocol: 'tap', env: test_env)
