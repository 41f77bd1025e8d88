executable('python-host', 'python-host.c', dependencies: gobject_dep)
executable('future-python', 'future-python.c', export_dynamic: true)

test('scripts-python', python, args: files('test-python.py'), suite: 'scripts', protocol: 'tap', env: test_env, timeout: 300)
benchmark('python', python, args: files('../bench/bench-python.py'), env: test_env, timeout: 300)
