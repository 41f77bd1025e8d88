# The manual's commands are plain ones, which cannot link with or preload a library that has sanitizers.
if get_option('b_sanitize') == 'none'
  test('manual', python, args: files('test-manual.py'), suite: 'manual', protocol: 'tap', env: test_env,
    depends: [executable('my-app', 'my-app.c', dependencies: libgprof_private_dep), gather_programs], timeout: 900)
endif
