# Debian 12 has ClickHouse, so there a missing one fails the tests. Debian 13 has no package of it.
is_debian_12 = fs.is_file('/etc/debian_version') and fs.read('/etc/debian_version').startswith('12')
has_clickhouse = is_debian_12 or find_program('clickhouse-server', dirs: '/usr/sbin', required: false).found()
fleet_test = {'suite': 'fleet', 'protocol': 'tap', 'env': test_env, 'timeout': 300,
  'depends': [exporters, gprofctl, collect, preload, releases, write_fixture]}

if soup_dep.found()
  test('upload', python, args: files('test-upload.py'), kwargs: fleet_test)
  if has_clickhouse
    test('clickhouse', python, args: files('test-clickhouse.py'), kwargs: fleet_test)
    benchmark('fleet', python, args: files('bench-fleet.py'), env: test_env, depends: gprofctl, timeout: 600)
  else
    message('This system has no clickhouse-server, so the tests and the benchmark that need one are left out.')
  endif
endif
