# A sanitizer's leak check cannot run in a process that is traced, so only gprofctl has one.
plain = ['b_sanitize=none']
attach_programs = [executable('scenes', 'scenes.c', dependencies: [gio_dep, threads_dep], override_options: plain)]
foreach name : ['first', 'second']
  attach_programs += shared_library(name + '-plugin', 'plugin.c', c_args: '-DNAME=' + name, override_options: plain)
endforeach
attach_cases = ['Stalls', 'Processes', 'WithLibgprof']
if gtk_dep.found()
  attach_programs += executable('gtk-scenes', 'scenes.c', c_args: '-DWITH_GTK', dependencies: [gtk_dep, threads_dep])
  attach_cases += 'Gtk'
endif

test('attach-frozen', python, args: [files('test-frozen.py'), attach_cases], suite: 'attach', protocol: 'tap', env: test_env,
  depends: [attach_programs, exporters, gprofctl], timeout: 300)
if sanitizer == 'none'
  test('attach-harm', python, args: files('test-harm.py'), suite: 'attach', protocol: 'tap', env: test_env,
    depends: [attach_programs, exporters, gprofctl], timeout: 300)
  benchmark('attach', python, args: files('../bench/bench-attach.py'), env: test_env, depends: [attach_programs, exporters, gprofctl])
endif
