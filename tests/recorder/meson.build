test('ring', executable('test-ring', 'test-ring.c', '../../libgprof/recorder/signal/gprof-ring-writer.c',
    '../../libgprof/recorder/signal/gprof-clock.c',
    c_args: '-DGPROF_DEBUG',
    dependencies: libgprof_private_dep,
  ),
  suite: 'recorder', protocol: 'tap', env: test_env, timeout: 300)

# It has one thread.
if sanitizer != 'thread'
  test('excerpt', executable('test-excerpt', 'test-excerpt.c', '../../libgprof/recorder/signal/gprof-ring-writer.c',
      dependencies: libgprof_private_dep,
    ),
    suite: 'recorder', protocol: 'tap', env: test_env, timeout: 300)
endif

own_profile_dep = declare_dependency(
  link_with: static_library('own-profile', 'own-profile.c', dependencies: libgprof_private_dep),
  dependencies: [libgprof_private_dep, math_dep],
)
marking_plugin = shared_module('marking-plugin', 'marking-plugin.c', dependencies: libgprof_dep,
  link_args: '-Wl,--build-id')

test_walk = executable('test-walk', 'test-walk.c',
  dependencies: own_profile_dep,
  link_with: shared_library('slow-binding', 'slow-binding.c', gnu_symbol_visibility: 'default'),
  link_args: '-Wl,-z,lazy',
)
# ThreadSanitizer puts signals off, and then passes the registers of a stack that is gone.
foreach tick : sanitizer == 'thread' ? [] : ['auto', 'timer']
  test('walk-' + tick, find_program('env'), args: ['GPROF_TICK=' + tick, test_walk],
    suite: 'recorder', protocol: 'tap', env: test_env, timeout: 300)
endforeach

test('markers', executable('test-markers', 'test-markers.c', dependencies: own_profile_dep),
  depends: marking_plugin, suite: 'recorder', protocol: 'tap', env: test_env, timeout: 300)

# Its millions of markers and thousand threads take ThreadSanitizer minutes.
if sanitizer != 'thread'
  test('bounds', executable('test-bounds', 'test-bounds.c', dependencies: own_profile_dep),
    depends: marking_plugin, suite: 'recorder', protocol: 'tap', env: test_env, timeout: 300)
endif

# These replace malloc or the clock, count the process's pages or link by hand, none of which goes with a sanitizer.
if get_option('b_sanitize') == 'none'
  test_clock_jumps = executable('test-clock-jumps', 'test-clock-jumps.c', '../support/own-clock.c',
    dependencies: own_profile_dep)
  foreach tick : ['auto', 'timer']
    test('clock-jumps-' + tick, find_program('env'), args: ['GPROF_TICK=' + tick, test_clock_jumps],
      suite: 'recorder', protocol: 'tap', env: test_env, timeout: 300)
  endforeach
  test('allocations', executable('test-allocations', 'test-allocations.c', dependencies: own_profile_dep),
    suite: 'recorder', protocol: 'tap', env: test_env, timeout: 300)
  test('programs', python, args: files('test-programs.py'),
    depends: [
      executable('controls', 'controls.c', dependencies: libgprof_private_dep, link_with: recorder),
      executable('every-macro', 'every-macro.c', dependencies: libgprof_private_dep),
      executable('memory-host', 'memory-host.c', dependencies: libgprof_private_dep),
    ],
    suite: 'recorder', protocol: 'tap', env: test_env, timeout: 600)
endif
