common_sources += files('gprof-learned-names.c', 'gprof-symbolicate.c', 'gprof-symbol-advice.c', 'gprof-symbol-cache.c')

symbol_deps = [gio_dep, dependency('libdw'), dependency('libelf'), dependency('liblzma')]

# libiberty is a static library, so demangling brings no libstdc++ into a C program.
demangle_header = cc.has_header('libiberty/demangle.h') ? 'libiberty/demangle.h' : 'demangle.h'
iberty_dep = cc.find_library('iberty', has_headers: demangle_header, required: get_option('demangle'))
if iberty_dep.found()
  symbol_deps += declare_dependency(
    dependencies: iberty_dep,
    compile_args: '-DDEMANGLE_HEADER="@0@"'.format(demangle_header),
    link_args: '-Wl,--exclude-libs,libiberty.a',
  )
endif

# A module, so that libdw and the others are loaded only by a capture.
symbol_reader = shared_module('gprof-symbols',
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
  'gprof-symbol-reader.c',
  'gprof-symbol-table.c',
  'gprof-unwind-table.c',
  c_args: '-DG_LOG_DOMAIN="Gprof"',
  include_directories: [root_inc, public_inc],
  dependencies: symbol_deps,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: private_libdir,
)
run_command(link_in_build_tree, symbol_reader.full_path(), built_private_libdir / 'libgprof-symbols.so', check: true)
