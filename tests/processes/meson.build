actor_sources = files('programs/actor.c', 'programs/actor-plain.c')
gio_actor_sources = files('programs/actor.c', 'programs/actor-gio.c')
unsanitized = ['b_sanitize=none', 'b_coverage=false']

actor = executable('actor', actor_sources, include_directories: root_inc)
process_programs = [
  actor,
  executable('actor-gio', gio_actor_sources, include_directories: root_inc, dependencies: gio_dep),
  executable('actor-linked', gio_actor_sources, c_args: '-DLINKED', dependencies: libgprof_private_dep),
  executable('sender', 'programs/sender.c', include_directories: root_inc),
  shared_module('first-preload', 'programs/first-preload.c', override_options: unsanitized),
]

foreach name : ['record', 'advice', 'children', 'limits', 'shutdown', 'hosts']
  test(name, python, args: files('test-@0@.py'.format(name)), suite: 'processes', protocol: 'tap', env: test_env,
    depends: [process_programs, exporters, gprofctl, collect, preload], timeout: 600)
endforeach
