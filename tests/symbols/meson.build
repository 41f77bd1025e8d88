symbolicate = executable('symbolicate', 'symbolicate.c', dependencies: libgprof_private_dep)
bind_loopback = shared_module('bind-loopback', 'bind-loopback.c', override_options: 'b_sanitize=none')
demangle = executable('demangle', 'demangle.c',
  '../../gather/symbols/gprof-demangle.c', '../../gather/symbols/gprof-names.c',
  include_directories: root_inc,
  dependencies: gio_dep,
)

# The tests build these in their own ways. This tells clang-tidy where their headers are.
static_library('symbol-programs', 'programs/stubs.c', 'programs/vanish.c', 'programs/typed.c', 'programs/typed-host.c',
  include_directories: root_inc, dependencies: libgprof_dep, build_by_default: false)

# The programs that test-recorded.py builds have no sanitizer's library.
foreach name : ['names', 'files', 'compilers'] + (get_option('b_sanitize') == 'none' ? ['recorded', 'learned'] : [])
  test('symbol-' + name, python, args: files('test-@0@.py'.format(name)),
    depends: [symbolicate, bind_loopback, demangle], suite: 'symbols', protocol: 'tap', env: test_env, timeout: 300)
endforeach
