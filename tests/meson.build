test_env = environment({'G_DEBUG': 'fatal-warnings', 'GPROF_TEST_BUILD_DIR': meson.project_build_root()})
test_env.prepend('PYTHONPATH', meson.current_source_dir() / 'support')
test_env.set('PYTHONDONTWRITEBYTECODE', '1')

# The system's own, which sees the distribution's modules.
python = find_program('/usr/bin/python3', 'python3')

subdir('support')
subdir('recorder')
subdir('bench')
if find_program('npm', required: get_option('consumers')).found()
  subdir('consumers')
endif
subdir('profile')
subdir('symbols')
subdir('project')
subdir('analysis')
subdir('gecko')
subdir('fuzz')
subdir('gather')
subdir('bindings')
subdir('cli')
subdir('compatibility')
subdir('processes')
