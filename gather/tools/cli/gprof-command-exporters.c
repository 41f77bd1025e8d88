/* gprofctl exporters: lists the formats and their options. */

#include "gather/export/gprof-export-private.h"
#include "gather/export/gprof-plugins-private.h"
#include "gprof-commands.h"

static void
print_option (const GprofExporterOption *option, const char *domain)
{
  g_autofree char *description =
      gprof_cli_escape (domain != NULL ? g_dgettext (domain, option->description) : option->description);
  g_autofree char *assignment = g_strdup_printf ("%s=%s", option->name, option->default_value);

  g_print ("    -O %-21s %s", assignment, description);
  if (option->choices != NULL)
    g_print (" (%s)", option->choices);
  g_print ("\n");
}

static int
run (const GprofCommand *self, int argc, char **argv)
{
  if (!gprof_cli_parse (self, NULL, 0, 0, &argc, &argv))
    return GPROF_CLI_EXIT_USAGE;

  g_auto (GStrv) names = gprof_list_exporters ();
  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autoptr (GError) error = NULL;
      const GprofExporterInfo *info = gprof_load_exporter (names[i], &error);

      if (info == NULL)
        {
          gprof_cli_say (_ ("Warning: %s"), error->message);
          continue;
        }

      g_autofree char *title = gprof_cli_escape (gprof_exporter_get_title (info));
      g_print ("%-14s %-13s %s\n", info->name, info->suffix, title);
      for (const GprofExporterOption *option = info->options; option != NULL && option->name != NULL;
           option++)
        print_option (option, info->gettext_domain);
    }

  g_print ("\n%s\n", _ ("For every exporter:"));
  for (const GprofExporterOption *option = gprof_get_common_options (); option->name != NULL; option++)
    print_option (option, GETTEXT_PACKAGE);

  g_print ("\n%s\n", _ ("Options are shown with their defaults. A further .gz compresses any format."));
  return 0;
}

const GprofCommand gprof_command_exporters = {
  .name = "exporters",
  .summary = N_ ("List the formats, with their suffixes and options"),
  .examples = "  gprofctl exporters",
  .run = run,
};
