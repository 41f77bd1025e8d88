# A sanitizer's runtime would be the host here: it replaces the allocator, the handlers and the stacks that
# these tests are about. Some of the programs are in assembly.
if get_option('b_sanitize') != 'none' or host_machine.cpu_family() != 'x86_64'
  subdir_done()
endif

hazard_inc = include_directories('.', '../support')
subdir('plugins')

scenario_lib = static_library('scenario', 'scenario.c', include_directories: hazard_inc)
scenarios_lib = static_library('scenarios',
  'scenarios/loader.c',
  'scenarios/process.c',
  'scenarios/shares.c',
  'scenarios/signals.c',
  'scenarios/stacks.c',
  include_directories: hazard_inc,
  dependencies: gobject_dep,
)
host_options = {
  'include_directories': hazard_inc,
  'link_whole': [scenario_lib, scenarios_lib],
  # Resolving a symbol takes more stack than some scenarios leave.
  'link_args': '-Wl,-z,now',
  'build_rpath': '$ORIGIN/plugins',
}
hazard_programs = [
  executable('guest', 'guest.c', 'as-stall.c', dependencies: [gobject_dep, threads_dep], kwargs: host_options),
  executable('linked', 'linked.c', 'as-stall.c', 'scenarios/markers.c', dependencies: libgprof_dep, kwargs: host_options),
  # valgrind cannot read the wrong unwind data that the others have.
  executable('plain-linked', 'linked.c', 'as-stall.c', 'scenarios/process.c', include_directories: hazard_inc,
    link_whole: scenario_lib, dependencies: libgprof_dep),
  executable('confine', 'confine.c', include_directories: hazard_inc, link_with: scenario_lib),
  shared_module('signal-guard', 'signal-guard.c'),
  # That this links at all shows that libgprof/ needs nothing of gather/.
  shared_library('gprof-alone', link_whole: [core_lib, library_hooks_lib], link_with: recorder, dependencies: gobject_dep,
    link_args: '-Wl,--no-undefined'),
]

foreach name : ['accuracy', 'confinement', 'loader', 'markers', 'process', 'signal-safety', 'signals', 'stacks']
  test(name, python, args: files('test-@0@.py'.format(name)), suite: 'hazards', protocol: 'tap', env: test_env,
    depends: [hazard_programs, hazard_plugins, exporters, gprofctl, preload], timeout: 600)
endforeach

foreach name : ['confinement', 'loader', 'process', 'signals']
  test(name + '-in-stalls-mode', find_program('env'), args: ['GPROF_MODE=stalls', python.full_path(), files('test-@0@.py'.format(name))],
    suite: 'hazards', protocol: 'tap', env: test_env, depends: [hazard_programs, hazard_plugins, exporters, gprofctl, preload],
    timeout: 600)
endforeach
