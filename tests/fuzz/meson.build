# Each NAME has fuzz-NAME.c, and may have a script seed-NAME; see the script "run".
fuzz_targets = [
  'reader',
  'ring',
]

foreach name : fuzz_targets
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    fuzzer = executable('fuzz-' + name, 'fuzz-@0@.c'.format(name),
      dependencies: fixtures_dep,
      link_args: '-fsanitize=fuzzer',
    )
    alias_target('fuzzer-' + name, fuzzer, exporters)
  elif sanitizer == 'none'
    # Compiled here too, for the compiler's warnings and the linters. The test makes its own sanitized build.
    static_library('fuzz-' + name, 'fuzz-@0@.c'.format(name), dependencies: fixtures_dep)
    test(name, files('run'), args: [name, '3'], suite: 'fuzz', env: test_env, timeout: 900)
  endif
endforeach

executable('write-ring', 'write-ring.c', dependencies: libgprof_private_dep, link_with: recorder)
