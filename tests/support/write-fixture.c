/* Lets tests in other languages export a fixture. */

#include <locale.h>
#include <stdio.h>

#include "gprof-fixtures.h"

/* About twice what 20 s of GNOME Files give. */
static GprofProfile *
generate_application (void)
{
  return gprof_fixture_generate (10000, 36, 10000);
}

/* The default ring holds about this many samples of gtk4-demo. */
static GprofProfile *
generate_ring (void)
{
  return gprof_fixture_generate (330000, 8, 100000);
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    GprofProfile *(*build) (void);
  } fixtures[] = {
    { "full", gprof_fixture_full },
    { "empty", gprof_fixture_empty },
    { "hostile", gprof_fixture_hostile },
    { "long", gprof_fixture_long },
    { "comparison", gprof_fixture_comparison },
    { "million", gprof_fixture_million },
    { "application", generate_application },
    { "ring", generate_ring },
  };

  setlocale (LC_ALL, "");
  for (gsize i = 0; argc >= 3 && i < G_N_ELEMENTS (fixtures); i++)
    if (g_str_equal (argv[1], fixtures[i].name))
      {
        g_autoptr (GprofProfile) profile = fixtures[i].build ();
        g_autoptr (GBytes) bytes = gprof_fixture_export (profile, argv[2], argv[3]);

        return fwrite (g_bytes_get_data (bytes, NULL), 1, g_bytes_get_size (bytes), stdout) !=
               g_bytes_get_size (bytes);
      }
  g_printerr ("Usage: write-fixture FIXTURE EXPORTER [OPTIONS] >FILE\n");
  return 2;
}
