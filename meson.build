project('libgprof', 'c',
  version: '1.1.0',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

if host_machine.system() != 'linux' or host_machine.cpu_family() not in ['x86_64', 'aarch64']
  error(('libgprof runs on Linux on x86-64 and aarch64; it has no stack walker for @0@ on @1@. ' +
    'docs/integrating.md shows how to make it optional in an application.').format(
    host_machine.system(), host_machine.cpu_family()))
endif

cc = meson.get_compiler('c')
if host_machine.cpu_family() == 'aarch64' and cc.get_id() != 'gcc'
  error('On aarch64, build libgprof with GCC: Clang’s __builtin_dwarf_cfa would give markers wrong stacks.')
endif

fs = import('fs')

api_name = 'libgprof-1'
private_libdir = get_option('libdir') / api_name
exporter_dir = private_libdir / 'exporters'

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGETTEXT_PACKAGE="@0@"'.format(api_name),
  '-DPACKAGE_VERSION="@0@"'.format(meson.project_version()),
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  # Callbacks ignore arguments, and tables leave trailing members zero.
  '-Wno-unused-parameter',
  '-Wno-missing-field-initializers',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wvla',
  language: 'c',
)

# It takes a lock that is held by its cleanup attribute for an unused variable.
if cc.get_id() == 'clang'
  add_project_arguments('-Wno-unused-variable', language: 'c')
endif

gobject_dep = dependency('gobject-2.0', version: '>= 2.74')
gio_dep = dependency('gio-2.0', version: '>= 2.74')
gio_unix_dep = dependency('gio-unix-2.0')
gmodule_dep = dependency('gmodule-no-export-2.0')
json_dep = dependency('json-glib-1.0', version: '>= 1.6')
math_dep = cc.find_library('m')
threads_dep = dependency('threads')

# Private headers are included by their path from here; public ones by their name alone, as when installed.
root_inc = include_directories('.')
public_inc = include_directories('libgprof', 'libgprof/recorder/public',
  'gather', 'gather/app', 'gather/capture', 'gather/report', 'gather/export', 'gather/profile')

# The parts find each other by their installed positions. These links give the build tree the same shape.
link_in_build_tree = find_program('build-aux/link-in-build-tree')
built_private_libdir = meson.project_build_root() / 'gather' / api_name

subdir('libgprof')
subdir('gather')
subdir('exporters')
subdir('gather/tools')
subdir('po')
subdir('docs/examples')
subdir('docs/reference')
if get_option('tests').disable_auto_if(meson.is_subproject()).allowed()
  subdir('tests')
endif
