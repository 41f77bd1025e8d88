hazard_plugins = [
  shared_module('marking', 'marking.c', dependencies: libgprof_dep),
  custom_target(input: 'thrower.cc', output: 'libthrower.so',
    command: [find_program('g++'), '-shared', '-fPIC', '-o', '@OUTPUT@', '@INPUT@'], build_by_default: true),
]
foreach name, frame_size : {'alpha': 256, 'omega': 1024}
  foreach build_id : ['sha1', 'none']
    hazard_plugins += shared_module('@0@-@1@'.format(name, build_id), 'twin.c',
      c_args: ['-DSPIN=spin_in_' + name, '-DFRAME_SIZE=@0@'.format(frame_size), '-fomit-frame-pointer', '-g0'],
      link_args: '-Wl,--build-id=' + build_id,
      include_directories: hazard_inc,
    )
  endforeach
endforeach
