# The library itself is loaded at run time.
unwind_headers_dep = dependency('libunwind-generic').partial_dependency(compile_args: true)

subdir('signal')

# A shared object of its own, so that a process has one recorder whether it was linked, preloaded or both.
recorder = shared_library('gprof-recorder',
  'gprof-account.c',
  'gprof-events.c',
  'gprof-gaps.c',
  'gprof-handoff.c',
  'gprof-loop.c',
  'gprof-masks.c',
  'gprof-observe.c',
  'gprof-own-threads.c',
  'gprof-probes.c',
  'gprof-proc.c',
  'gprof-recorder.c',
  'gprof-ring.c',
  'gprof-settings.c',
  'gprof-shutdown.c',
  'gprof-current-dispatch.c',
  'gprof-sources.c',
  'gprof-stalls.c',
  'gprof-startup.c',
  'gprof-threads.c',
  'gprof-ticks.c',
  'gprof-time.c',
  'gprof-units.c',
  'gprof-unwind-pipe.c',
  'gprof-usage.c',
  'gprof-waits.c',
  'gprof-walk-setup.c',
  'gprof-watcher.c',
  recorder_probe_sources,
  dependencies: [threads_dep, unwind_headers_dep],
  link_whole: signal_lib,
  # No symbol is resolved inside the handler, and the handler is never unloaded.
  link_args: '-Wl,-z,now,-z,nodelete,-Bsymbolic-functions',
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: private_libdir,
)
