# Each stops at its first finding. GLib's own allocator would hide errors from them.
if sanitizer != 'none'
  test_env.set('G_SLICE', 'always-malloc')
  # GCC 12's leak check can crash on its guess at the thread-local storage of a module that was loaded late.
  test_env.set('ASAN_OPTIONS', 'abort_on_error=1:verify_asan_link_order=0:intercept_tls_get_addr=0')
  test_env.set('UBSAN_OPTIONS', 'abort_on_error=1:halt_on_error=1:print_stacktrace=1')
  # With threads.supp it sees only some of GLib's calls to pthread's locks, which then seem unbalanced.
  test_env.set('TSAN_OPTIONS',
    'halt_on_error=1:report_mutex_bugs=0:suppressions="@0@"'.format(meson.current_source_dir() / 'threads.supp'))
endif

# Both are compiled in every build, for the compiler's warnings and the linters.
excuse_gtest = static_library('excuse-gtest', 'excuse-gtest.c', dependencies: gobject_dep)
annotate_glib = shared_module('annotate-glib', 'annotate-glib.c',
  dependencies: gobject_dep,
  override_options: 'b_sanitize=none',
)

if sanitizer.contains('address')
  # Cases in Python that cannot run here, for tap.py.
  test_env.set('GPROF_TEST_LEAVE_OUT', [
    # The sanitizer's shadow memory does not fit under a limit on address space.
    'test_input_past_a_limit_is_refused_in_little_memory',
    'test_long_columns_need_little_memory',
    # The leak check needs /proc, and the sanitizer's runtime crashes as it starts behind faketime's.
    'test_a_shift_that_cannot_be_learned_is_named',
    'test_an_application_with_a_shifted_clock_captures_itself_and_its_children',
    # The compiler crashes in the sanitizer's runtime, when that comes in only with the preload module.
    'test_a_build_gives_the_same_result_and_shows_the_compilers',
  ])
  libgprof_private_dep = declare_dependency(link_with: excuse_gtest, dependencies: libgprof_private_dep)
elif sanitizer == 'thread'
  # By name, since LD_PRELOAD cannot hold a path with a space.
  test_env.set('LD_PRELOAD', fs.name(annotate_glib.full_path()))
  test_env.prepend('LD_LIBRARY_PATH', meson.current_build_dir())
endif
