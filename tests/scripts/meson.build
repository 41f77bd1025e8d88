executable('python-host', 'python-host.c', dependencies: gobject_dep)
executable('future-python', 'future-python.c', export_dynamic: true)

test('scripts-python', python, args: files('test-python.py'), suite: 'scripts', protocol: 'tap', env: test_env, timeout: 300)
benchmark('python', python, args: files('../bench/bench-python.py'), env: test_env, timeout: 300)

# GJS cannot call libgprof without its typelib.
if has_vapi
  test('scripts-gjs', python, args: files('test-gjs.py'), suite: 'scripts', protocol: 'tap', env: test_env,
    depends: [gir, shared_module('future-gjs', 'future-gjs.c')], timeout: 300)
endif
benchmark('gjs', python, args: files('../bench/bench-gjs.py'), env: test_env, timeout: 300)
