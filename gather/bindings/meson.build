# The scanner runs a program that it has linked with the library.
introspection = get_option('introspection').disable_auto_if(meson.is_subproject() or meson.is_cross_build())
has_gir = dependency('gobject-introspection-1.0', required: introspection).found()
has_vapi = find_program('vapigen',
  required: get_option('vapi').require(has_gir, error_message: 'the Vala API needs introspection'),
).found()

if has_gir
  gir = import('gnome').generate_gir(libgprof,
    sources: [public_headers, core_sources, common_sources, library_sources],
    namespace: 'Gprof',
    nsversion: '1',
    header: 'gprof.h',
    includes: 'Gio-2.0',
    export_packages: api_name,
    fatal_warnings: true,
    install: true,
  )
endif

if has_vapi
  vapi_dep = import('gnome').generate_vapi(api_name,
    sources: [gir[0], 'Gprof-1-custom.vala'],
    metadata_dirs: meson.current_source_dir(),
    packages: 'gio-2.0',
    install: true,
  )
endif
