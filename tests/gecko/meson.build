test('round-trip', executable('test-round-trip', 'test-round-trip.c', dependencies: [fixtures_dep, math_dep]),
  suite: 'gecko', protocol: 'tap', env: test_env, timeout: 600)

# Their time goes into Python and Node, where a sanitizer sees nothing.
consumer_tests = sanitizer == 'none' ? ['validator', 'viewer'] : []
foreach name : ['combine', 'convert', 'read'] + consumer_tests
  test(name, python, args: files('test-@0@.py'.format(name)),
    suite: 'gecko', protocol: 'tap', env: test_env, timeout: 600)
endforeach
