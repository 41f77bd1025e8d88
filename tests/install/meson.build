# Each builds the library once more, in the plain way, so a build with sanitizers would only repeat them.
if get_option('b_sanitize') == 'none'
  foreach name : ['Tarball', 'Subproject']
    test('install-' + name.to_lower(), python, args: [files('test-install.py'), name],
      suite: 'install', protocol: 'tap', env: test_env, timeout: 1200, priority: 10)
  endforeach
endif
