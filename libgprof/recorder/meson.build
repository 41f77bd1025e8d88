# The library itself is loaded at run time.
unwind_headers_dep = dependency('libunwind-generic').partial_dependency(compile_args: true)

subdir('signal')

# Relocations are resident in every application, however dormant.
small_library_link_args = cc.get_supported_link_arguments('-Wl,-z,pack-relative-relocs')
# The kernel maps in code by aligned blocks of 64 KB, and what a dormant application runs comes first.
small_library_link_args += '-Wl,-z,max-page-size=0x10000'

# A shared object of its own, so that a process has one recorder whether it was linked, preloaded or both.
recorder = shared_library('gprof-recorder',
  # All that a dormant application runs.
  'gprof-handoff.c',
  'gprof-own-threads.c',
  'gprof-probes.c',
  'gprof-proc.c',
  'gprof-recorder.c',
  'gprof-settings.c',
  'gprof-shutdown.c',
  'gprof-sources.c',
  'gprof-startup.c',
  'gprof-threads.c',
  'gprof-time.c',

  'gprof-account.c',
  'gprof-events.c',
  'gprof-gaps.c',
  'gprof-learned.c',
  'gprof-loop.c',
  'gprof-loop-sums.c',
  'gprof-lru.c',
  'gprof-masks.c',
  'gprof-observe.c',
  'gprof-origins.c',
  'gprof-ring.c',
  'gprof-sleep.c',
  'gprof-current-dispatch.c',
  'gprof-stalls.c',
  'gprof-standby.c',
  'gprof-starvation.c',
  'gprof-ticks.c',
  'gprof-units.c',
  'gprof-unwind-pipe.c',
  'gprof-usage.c',
  'gprof-waits.c',
  'gprof-walk-setup.c',
  'gprof-watcher.c',
  recorder_probe_sources,
  include_directories: root_inc,
  dependencies: [threads_dep, unwind_headers_dep],
  link_whole: [signal_lib, recorder_hooks_lib],
  # No symbol is resolved inside the handler, and the handler is never unloaded.
  link_args: ['-Wl,-z,now,-z,nodelete,-Bsymbolic-functions', small_library_link_args],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: private_libdir,
)
