test('heap-live', executable('test-heap-live', 'test-live.c', dependencies: own_profile_dep, link_with: recorder),
  suite: 'heap', protocol: 'tap', env: test_env, timeout: 300)

# A sanitizer's runtime would be the allocator of each of these.
if sanitizer != 'none'
  subdir_done()
endif

lazy = ['-Wl,-z,lazy']
own_allocator = shared_library('own-allocator', 'own-allocator.c', c_args: '-fno-builtin')
heap_programs = [
  shared_library('swapping', 'swapping.c', link_args: lazy),
  shared_library('swapping-bound', 'swapping.c', link_args: '-Wl,-z,now,-z,relro'),
  shared_library('swapping-protected', 'swapping.c', c_args: '-DPROTECTS_DATA'),
  shared_library('swapping-deep', 'swapping.c', c_args: '-DALLOCATES_AT_ONCE', link_args: lazy, link_with: own_allocator),
]
foreach name, flags : {
  'hosts': [[], lazy],
  'hosts-no-pie': [['-fno-pie'], ['-no-pie']],
  'hosts-own-allocator': [[], ['-Wl,--whole-archive', '-l:libjemalloc_pic.a', '-Wl,--no-whole-archive', '-lstdc++', '-lm']],
  'hosts-sanitized': [['-fsanitize=address'], ['-fsanitize=address']],
}
  heap_programs += executable(name, 'hosts.c', c_args: flags[0] + ['-fno-builtin'], link_args: flags[1],
    include_directories: root_inc, dependencies: gobject_dep, build_rpath: '$ORIGIN')
endforeach
test('heap-hosts', python, args: files('test-hosts.py'), suite: 'heap', protocol: 'tap', env: test_env,
  depends: [heap_programs, exporters, gprofctl, preload], timeout: 300)

if gtk_dep.found()
  test('heap-leaks', python, args: files('test-leaks.py'), suite: 'heap', protocol: 'tap', env: test_env, timeout: 300,
    depends: [
      executable('leaky-unaware', 'leaky.c', include_directories: root_inc, dependencies: gtk_dep),
      executable('leaky-linked', 'leaky.c', c_args: '-DLINKED', include_directories: root_inc,
        dependencies: [gtk_dep, libgprof_dep]),
    ])
  benchmark('heap', python, args: files('../bench/bench-heap.py'), env: test_env, timeout: 900,
    depends: executable('build-widgets', '../bench/build-widgets.c', dependencies: gtk_dep))
endif
