/* What it costs to name the addresses of real libraries, and how that grows with their number. */

#include <dlfcn.h>
#include <link.h>

#include "bench.h"
#include "gather/profile/gprof-builder-private.h"
#include "gather/symbols/gprof-symbolicate-private.h"

typedef struct
{
  GprofLibrary library;
  char build_id[129];
  guint64 code_start;
  guint64 code_size;
} Module;

static void
read_build_id (Module *module, const char *notes, gsize size)
{
  for (gsize at = 0; at < size;)
    {
      const Elf64_Nhdr *note = (const Elf64_Nhdr *) (notes + at);
      const guint8 *value = (const guint8 *) (note + 1) + (note->n_namesz + 3) / 4 * 4;

      for (gsize i = 0; note->n_type == NT_GNU_BUILD_ID && i < MIN (note->n_descsz, 64); i++)
        g_snprintf (module->build_id + 2 * i, 3, "%02x", value[i]);
      at = (const char *) value - notes + (note->n_descsz + 3) / 4 * 4;
    }
}

static int
describe_module (struct dl_phdr_info *info, size_t size, void *data)
{
  Module *module = data;

  if (!g_str_equal (basename (info->dlpi_name), module->library.name))
    return FALSE;

  module->library.path = info->dlpi_name;
  module->library.build_id = module->build_id;
  for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++)
    if (segment->p_type == PT_NOTE)
      read_build_id (module, (const char *) info->dlpi_addr + segment->p_vaddr, segment->p_memsz);
    else if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) != 0)
      {
        module->code_start = segment->p_vaddr;
        module->code_size = segment->p_memsz;
      }
  return TRUE;
}

/* N_ADDRESSES, spread evenly over the library's code: the worst case, as no part can be left unread. */
static GprofProfile *
build_profile (const char *name, guint n_addresses)
{
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  Module module = { .library.name = name };

  if (dlopen (name, RTLD_LAZY) == NULL || !dl_iterate_phdr (describe_module, &module))
    g_error ("%s is not installed", name);

  guint32 library = gprof_builder_add_library (builder, &module.library);
  guint32 process = gprof_builder_add_process (builder, &(GprofProcess){ 0 });
  guint32 thread = gprof_builder_add_thread (builder, &(GprofThread){ .process = process });
  for (guint i = 0; i < n_addresses; i++)
    {
      guint32 frame = gprof_builder_add_address_frame (
          builder, library, module.code_start + module.code_size * i / n_addresses);
      GprofSample sample = { i, 1, gprof_builder_add_stack (builder, GPROF_NONE, frame), GPROF_NONE };

      gprof_builder_add_sample (builder, thread, &sample);
    }
  return gprof_builder_finish (builder, &(GprofProfileInfo){ .interval = 1 });
}

static double
measure (gpointer profile)
{
  double start = bench_now ();
  g_autoptr (GprofProfile) named = gprof_symbolicate (profile, NULL, NULL, NULL);

  g_assert_cmpint (gprof_profile_get_library (named, 0)->symbols, !=, GPROF_SYMBOLS_NONE);
  return (bench_now () - start) / 1e6;
}

int
main (int argc, char **argv)
{
  static const char *const libraries[] = { "libgtk-4.so.1", "libc.so.6" };

  bench_init (&argc, argv, "Finding names (libc has lines where libc6-dbg is installed)");
  for (gsize i = 0; i < G_N_ELEMENTS (libraries); i++)
    {
      g_autoptr (GprofProfile) small = build_profile (libraries[i], 5000);
      g_autoptr (GprofProfile) large = build_profile (libraries[i], 50000);
      g_autofree char *name = g_strdup_printf ("%s, 5,000 addresses", libraries[i]);
      BenchCase cases[] = { { name, measure, small }, { "  ten times as many", measure, large } };

      bench_run (cases, G_N_ELEMENTS (cases), 7);
      bench_print (cases[0].name, cases[0].result, "ms");
      bench_print_ratio (cases[1].name, cases[1].result, "ms", cases[0].result, 10);
    }
  return 0;
}
