actor_sources = files('programs/actor.c', 'programs/actor-plain.c')
gio_actor_sources = files('programs/actor.c', 'programs/actor-gio.c')
unsanitized = ['b_sanitize=none', 'b_coverage=false']

# GCC 12's AddressSanitizer can deadlock in the child of a process with threads. In a host that is built
# without it, our libraries are still checked, but its allocator is not used.
forking = ['b_sanitize=none']

actor = executable('actor', actor_sources, include_directories: root_inc, override_options: forking)
process_programs = [
  actor,
  executable('actor-gio', gio_actor_sources, include_directories: root_inc, dependencies: gio_dep,
    override_options: forking),
  executable('actor-linked', gio_actor_sources, c_args: '-DLINKED', dependencies: libgprof_private_dep,
    override_options: forking),
  executable('sender', 'programs/sender.c', include_directories: root_inc),
  shared_module('probe', '../gather/plugins/probe.c', 'programs/meddler.c', name_prefix: '',
    dependencies: libgprof_dep),
  shared_module('first-preload', 'programs/first-preload.c', override_options: unsanitized),
  shared_module('suspend', 'programs/suspend.c', '../support/own-clock.c', override_options: unsanitized),
]

foreach name : ['record', 'desktop', 'advice', 'children', 'limits', 'shutdown', 'time', 'hosts']
  test(name, python, args: files('test-@0@.py'.format(name)), suite: 'processes', protocol: 'tap', env: test_env,
    depends: [process_programs, exporters, gprofctl, collect, preload], timeout: 600)
endforeach
