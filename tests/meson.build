test_env = environment({'G_DEBUG': 'fatal-warnings', 'GPROF_TEST_BUILD_DIR': meson.project_build_root()})

subdir('profile')
