executable('scenes', 'scenes.c', dependencies: [gio_dep, threads_dep])
if gtk_dep.found()
  executable('gtk-scenes', 'scenes.c', c_args: '-DWITH_GTK', dependencies: [gtk_dep, threads_dep])
endif
