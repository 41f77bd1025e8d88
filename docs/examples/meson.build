gtk_dep = dependency('gtk4', required: get_option('gtk').disable_auto_if(meson.is_subproject()))
if gtk_dep.found()
  example = executable('stutter', 'stutter.c', 'stutter-stalls.c', dependencies: [gtk_dep, libgprof_dep])
endif
