test_env = environment({'G_DEBUG': 'fatal-warnings', 'GPROF_TEST_BUILD_DIR': meson.project_build_root()})
test_env.prepend('PYTHONPATH', meson.current_source_dir() / 'support')
# A test that needs a bus starts its own. None may reach the desktop's, or have one started for its display.
test_env.set('DBUS_SESSION_BUS_ADDRESS', 'disabled:')
test_env.set('PYTHONDONTWRITEBYTECODE', '1')
# Where saving a stall keeps the installation's id.
test_env.set('XDG_STATE_HOME', meson.current_build_dir() / 'state')

# The system's own, which sees the distribution's modules.
python = find_program('/usr/bin/python3', 'python3')

sanitizer = get_option('b_sanitize')

subdir('sanitizers')
subdir('support')
subdir('recorder')
subdir('gather')
# ThreadSanitizer is for the ring and the gather, where threads meet.
if sanitizer == 'thread'
  subdir_done()
endif

# Their time goes into other people's programs, or into measuring.
if sanitizer == 'none'
  subdir('bench')
  subdir('programs')
  subdir('project')
  if find_program('npm', required: get_option('consumers')).found()
    subdir('consumers')
  endif
endif

subdir('profile')
subdir('symbols')
subdir('analysis')
subdir('fleet')
subdir('gecko')
subdir('fuzz')
subdir('bindings')
subdir('cli')
subdir('compatibility')
subdir('processes')
subdir('hazards')
subdir('attach')
subdir('heap')
# These time stalls and need tail calls. A leak check also stops the process, which shows as a gap.
if sanitizer == 'none'
  subdir('loop')
  subdir('scripts')
endif
subdir('install')
subdir('manual')
