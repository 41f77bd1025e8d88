symbolicate = executable('symbolicate', 'symbolicate.c', dependencies: libgprof_private_dep)

foreach name : ['names', 'files']
  test('symbol-' + name, python, args: files('test-@0@.py'.format(name)),
    depends: symbolicate, suite: 'symbols', protocol: 'tap', env: test_env, timeout: 300)
endforeach
