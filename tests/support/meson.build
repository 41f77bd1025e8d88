fixtures_dep = declare_dependency(
  link_with: static_library('gprof-fixtures', 'gprof-fixtures.c', 'gprof-fixture-full.c',
    'gprof-fixture-viewers.c',
    dependencies: libgprof_private_dep,
  ),
  include_directories: '.',
  dependencies: libgprof_private_dep,
)
write_fixture = executable('write-fixture', 'write-fixture.c', dependencies: fixtures_dep)
executable('probe-perf', 'probe-perf.c')
