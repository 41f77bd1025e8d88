test('heap-live', executable('test-heap-live', 'test-live.c', dependencies: own_profile_dep, link_with: recorder),
  suite: 'heap', protocol: 'tap', env: test_env, timeout: 300)
