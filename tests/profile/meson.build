test('builder', executable('test-builder', 'test-builder.c', dependencies: libgprof_private_dep),
  suite: 'profile', protocol: 'tap', env: test_env)
test('redact', executable('test-redact', 'test-redact.c', dependencies: fixtures_dep),
  suite: 'profile', protocol: 'tap', env: test_env)
