test('real-programs', python, args: files('test-programs.py'), suite: 'programs', protocol: 'tap', env: test_env,
  depends: [exporters, gprofctl, preload], timeout: 900)

# The rest take minutes, and are for running by hand.
test('glib', files('compare-glib-tests'), args: ['/mainloop.', '/spawn-singlethread.', '/unix.', '/gdbus-names.'],
  suite: 'programs', protocol: 'tap', env: test_env, depends: [exporters, gprofctl, preload], timeout: 900)
