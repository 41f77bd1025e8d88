# An interpreter cannot load a library that was built with sanitizers.
if has_vapi and get_option('b_sanitize') == 'none'
  test('bindings', python, args: files('test-bindings.py'), suite: 'bindings', protocol: 'tap', env: test_env,
    depends: [gir, exporters], timeout: 300)
endif
