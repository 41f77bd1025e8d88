sketch_dep = declare_dependency(
  link_with: static_library('sketch', 'heap-sketch.c', 'sketch.c',
    c_args: '-DGOLDEN_DIR="@0@"'.format(meson.current_source_dir() / 'golden'),
    dependencies: libgprof_private_dep,
  ),
  dependencies: [fixtures_dep, json_dep, math_dep],
)

foreach name : ['diff', 'gate', 'groups', 'heap-sites', 'report', 'sample-index', 'select', 'verdict']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: sketch_dep),
    suite: 'analysis', protocol: 'tap', env: test_env, depends: exporters, timeout: 180)
endforeach

write_heap = executable('write-heap', 'write-heap.c', dependencies: sketch_dep)

test('commands', python, args: files('test-commands.py'), suite: 'analysis', protocol: 'tap', env: test_env,
  depends: [exporters, gprofctl, write_fixture], timeout: 180)

workloads = [
  executable('workload', 'workload.c', dependencies: gio_dep),
  executable('workload-slower', 'workload.c', c_args: '-DPARSE_MILLISECONDS=260', dependencies: gio_dep),
  executable('three-causes-O0', 'three-causes.c', c_args: '-O0', dependencies: gio_dep),
  executable('three-causes-O2', 'three-causes.c', c_args: '-O2', dependencies: gio_dep),
  executable('three-causes-edited', 'three-causes.c', c_args: ['-O2', '-g0', '-DEDITED'], dependencies: gio_dep),
]
test('recordings', python, args: files('test-recordings.py'), suite: 'analysis', protocol: 'tap', env: test_env,
  depends: [exporters, gprofctl, workloads], timeout: 300)

releases = [
  executable('release-old', 'release.c', c_args: ['-O1', '-g'], dependencies: libgprof_dep),
  executable('release-new', 'release.c', c_args: ['-O2', '-g'], dependencies: libgprof_dep),
]
test('triage', python, args: files('test-triage.py'), suite: 'analysis', protocol: 'tap', env: test_env,
  depends: [exporters, gprofctl, collect, preload, releases], timeout: 300)
