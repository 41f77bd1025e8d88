gather_sources += files(
  'gprof-debug-index.c',
  'gprof-debuginfod.c',
  'gprof-demangle.c',
  'gprof-dwarf-names.c',
  'gprof-dwarf.c',
  'gprof-elf.c',
  'gprof-library-files.c',
  'gprof-names.c',
  'gprof-plt.c',
  'gprof-resolve.c',
  'gprof-symbol-advice.c',
  'gprof-symbol-table.c',
  'gprof-symbolicate.c',
  'gprof-unwind-table.c',
)
gather_deps += [dependency('libdw'), dependency('libelf'), dependency('liblzma')]

# libiberty is a static library, so demangling brings no libstdc++ into a C program.
demangle_header = cc.has_header('libiberty/demangle.h') ? 'libiberty/demangle.h' : 'demangle.h'
iberty_dep = cc.find_library('iberty', has_headers: demangle_header, required: get_option('demangle'))
if iberty_dep.found()
  gather_deps += declare_dependency(
    dependencies: iberty_dep,
    compile_args: '-DDEMANGLE_HEADER="@0@"'.format(demangle_header),
    link_args: '-Wl,--exclude-libs,libiberty.a',
  )
endif
