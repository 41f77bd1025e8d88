sysprof_dep = dependency('sysprof-6', 'sysprof-4', required: get_option('consumers'))
if sysprof_dep.found()
  read_sysprof = executable('read-sysprof', 'read-@0@.c'.format(sysprof_dep.name()), dependencies: sysprof_dep)
endif

executable('workload', 'workload.c', dependencies: libgprof_dep, override_options: ['debug=true'])

foreach name : ['consumers', 'heap-formats', 'open', 'plugin-kit']
  test(name, python, args: files('test-@0@.py'.format(name)),
    suite: 'consumers', protocol: 'tap', env: test_env, timeout: 600)
endforeach
test('flamegraph', find_program('run-node'), args: ['--test-reporter=tap', files('test-flamegraph.mjs')],
  suite: 'consumers', protocol: 'tap', env: test_env, timeout: 600)
benchmark('page', find_program('run-node'), args: files('bench-page.mjs'), env: test_env, timeout: 600)
