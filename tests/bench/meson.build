bench_dep = declare_dependency(
  link_with: static_library('gprof-bench', 'bare-tick.c', 'bench.c', dependencies: gobject_dep),
  include_directories: '.',
  dependencies: gobject_dep,
)
benchmark('symbols', executable('bench-symbols', 'bench-symbols.c', dependencies: [bench_dep, libgprof_private_dep]))
benchmark('diff', executable('bench-diff', 'bench-diff.c', dependencies: [bench_dep, fixtures_dep]), depends: exporters, timeout: 300)
benchmark('export', executable('bench-export', 'bench-export.c', dependencies: [bench_dep, fixtures_dep, json_dep]),
  timeout: 600)
benchmark('children', executable('bench-children', 'bench-children.c', dependencies: bench_dep),
  args: gprofctl, depends: [preload, exporters], timeout: 600)
benchmark('gather', executable('bench-gather', 'bench-gather.c', dependencies: [bench_dep, libgprof_private_dep]))
dormant = [
  executable('dormant-bare', 'dormant.c', dependencies: gio_dep),
  executable('dormant-attached', 'dormant.c', c_args: '-DATTACH', dependencies: libgprof_dep),
]
benchmark('memory', executable('bench-memory', 'bench-memory.c', dependencies: [bench_dep, libgprof_private_dep]),
  depends: [exporters, collect, dormant], timeout: 300)
benchmark('ticks', executable('bench-ticks', 'bench-ticks.c', dependencies: [bench_dep, libgprof_private_dep], link_with: recorder), timeout: 600)
benchmark('growth', executable('bench-growth', 'bench-growth.c',
    c_args: '-DPLUGIN="@0@"'.format(marking_plugin.full_path()),
    dependencies: [bench_dep, libgprof_private_dep],
    link_with: recorder,
  ),
  depends: marking_plugin, timeout: 600)

sysprof_peer_dep = dependency('sysprof-capture-4', required: get_option('sysprof'))
if sysprof_peer_dep.found()
  benchmark('markers', executable('bench-markers', 'bench-markers.c',
    dependencies: [bench_dep, libgprof_private_dep, gio_unix_dep, sysprof_peer_dep, dependency('libunwind')]))
endif
if gtk_dep.found()
  benchmark('types', executable('bench-types', 'bench-types.c', dependencies: [bench_dep, gtk_dep, libgprof_private_dep]))
  benchmark('programs', python, args: files('bench-programs.py'), env: test_env, timeout: 900,
    depends: executable('ring-space', 'ring-space.c', dependencies: libgprof_private_dep, link_with: recorder))
  benchmark('gtk', python, args: files('bench-gtk.py'), env: test_env, timeout: 600,
    depends: executable('bench-gtk', 'bench-gtk.c', 'gtk-workloads.c', 'peers.c',
      dependencies: [bench_dep, gtk_dep, libgprof_private_dep, math_dep]))
  # For the script "soak".
  executable('soak-app', 'soak-app.c', dependencies: [gtk_dep, libgprof_private_dep])
endif
benchmark('loop', executable('bench-loop', 'bench-loop.c', dependencies: [bench_dep, libgprof_private_dep]), timeout: 300)
benchmark('triage', python, args: files('bench-triage.py'), env: test_env, depends: [exporters, gprofctl, preload], timeout: 600)
benchmark('waits', executable('bench-waits', 'bench-waits.c', dependencies: [bench_dep, libgprof_private_dep]))
benchmark('origins', executable('bench-origins', 'bench-origins.c', dependencies: [bench_dep, libgprof_private_dep]))
benchmark('report', python, args: files('bench-report.py'), env: test_env, timeout: 300,
  depends: [exporters, gprofctl, preload, write_fixture,
    executable('fill-ring', 'fill-ring.c', dependencies: libgprof_private_dep, link_with: recorder)])
