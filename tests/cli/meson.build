test('units', executable('test-units', 'test-units.c', dependencies: libgprof_private_dep),
  suite: 'cli', protocol: 'tap', env: test_env)

foreach name : ['doctor', 'help', 'translations']
  test(name, python, args: files('test-@0@.py'.format(name)), suite: 'cli', protocol: 'tap', env: test_env,
    depends: [exporters, gather_programs, gprofctl, preload], timeout: 300)
endforeach
