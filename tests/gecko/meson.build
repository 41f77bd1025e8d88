test('round-trip', executable('test-round-trip', 'test-round-trip.c', dependencies: [fixtures_dep, math_dep]),
  suite: 'gecko', protocol: 'tap', env: test_env, timeout: 600)

foreach name : ['combine', 'convert', 'read', 'validator', 'viewer']
  test(name, python, args: files('test-@0@.py'.format(name)),
    suite: 'gecko', protocol: 'tap', env: test_env, timeout: 600)
endforeach
