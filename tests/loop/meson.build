# Each program comes in two kinds: linked, and unaware of the profiler.
loop_programs = {
  'waits': {'sources': 'waits.c', 'c_args': ['-fomit-frame-pointer']},
  'waits-fp': {'sources': 'waits.c', 'c_args': ['-fno-omit-frame-pointer']},
  'rare-events': {'sources': ['rare-events.c', 'fake-kernel.c'], 'c_args': ['-O2']},
  'hangs': {'sources': 'hangs.c'},
  'standby': {'sources': 'standby.c'},
  'busy': {'sources': 'busy.c'},
  'holders': {'sources': 'holders.c'},
  'holders-no-pie': {'sources': 'holders.c', 'c_args': ['-fno-pie', '-DTAKES_ADDRESS'], 'link_args': ['-no-pie']},
  'targets': {'sources': 'targets.c'},
  'probes': {'sources': 'probes.c'},
  'origins': {'sources': 'origins.c', 'c_args': ['-g', '-O0']},
  'origins-no-pie': {'sources': 'origins.c', 'c_args': ['-fno-pie', '-O0'], 'link_args': ['-no-pie']},
  # Its poll and dispatch functions have to end in tail calls, in any kind of build.
  'loops': {'sources': ['loops.c', 'wall-clock.c', '../support/own-clock.c', '../../docs/examples/stutter-stalls.c'], 'c_args': ['-O2']},
}
loop_tests = ['waits', 'loops', 'stalls', 'hangs', 'rare-events', 'unasked', 'probes', 'busy', 'origins', 'holders']
if gtk_dep.found()
  loop_programs += {
    'windows3': {'sources': 'windows.c', 'toolkit': dependency('gtk+-3.0')},
    'windows4': {'sources': 'windows.c', 'toolkit': gtk_dep},
  }
  loop_tests += ['frames', 'demos', 'example', 'standby']
endif
if gtk_dep.found() and sysprof_capture_dep.found()
  fake_gtk = shared_library('gtk-4', 'fake-gtk.c', dependencies: sysprof_capture_dep)
  loop_programs += {'fake-gtk-user': {'sources': 'fake-gtk-user.c', 'toolkit': declare_dependency(link_with: fake_gtk)}}
  loop_tests += ['gtk-marks']
  benchmark('gtk-marks', executable('bench-gtk-marks', '../bench/bench-gtk-marks.c', link_with: [fake_gtk, recorder],
    dependencies: [bench_dep, libgprof_private_dep]))
endif

foreach name, program : loop_programs
  foreach kind, defines : {'linked': ['-DLINKED'], 'unaware': []}
    executable(name + '-' + kind, program['sources'],
      c_args: program.get('c_args', []) + defines,
      link_args: program.get('link_args', []),
      include_directories: root_inc,
      dependencies: [gio_dep, threads_dep, program.get('toolkit', []), kind == 'linked' ? libgprof_dep : []],
    )
  endforeach
endforeach

shared_module('locking-plugin', 'locking-plugin.c', dependencies: gio_dep)
patched_plugin = shared_module('patched-plugin', 'patched-plugin.c', link_args: '-Wl,-z,now,-z,relro')
test('loop-patch', executable('test-patch', 'test-patch.c', include_directories: root_inc, link_with: recorder,
    dependencies: [gio_dep, threads_dep], export_dynamic: true),
  args: patched_plugin, suite: 'loop', protocol: 'tap', env: test_env)

foreach name : loop_tests
  test('loop-' + name, python, args: files('test-@0@.py'.format(name)), suite: 'loop', protocol: 'tap', env: test_env,
    timeout: 300)
endforeach
