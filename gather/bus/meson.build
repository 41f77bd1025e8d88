library_sources += files('gprof-bus-access.c', 'gprof-bus-object.c', 'gprof-bus.c')
# First, beside the rest of what gprof_attach() runs: the kernel maps in 64 KB around any code that is used.
common_sources = [files('gprof-session-bus.c'), common_sources]
interface_xml = files('org.libgprof.Profiler1.xml')
install_data(interface_xml, install_dir: get_option('datadir') / 'dbus-1' / 'interfaces')

# As the bytes of an array. A GResource would be registered in the host's own name space.
interface_bytes = custom_target(
  input: interface_xml,
  output: 'gprof-interface-xml.h',
  command: [find_program('sh'), '-c', 'od -An -v -tu1 "$0" | sed "s/[0-9][0-9]*/&,/g"', '@INPUT@'],
  capture: true,
)
library_deps += declare_dependency(sources: interface_bytes)
