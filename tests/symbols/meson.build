symbolicate = executable('symbolicate', 'symbolicate.c', dependencies: libgprof_private_dep)
bind_loopback = shared_module('bind-loopback', 'bind-loopback.c', override_options: 'b_sanitize=none')

foreach name : ['names', 'files']
  test('symbol-' + name, python, args: files('test-@0@.py'.format(name)),
    depends: [symbolicate, bind_loopback], suite: 'symbols', protocol: 'tap', env: test_env, timeout: 300)
endforeach
