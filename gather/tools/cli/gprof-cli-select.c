/* The options that select a part of a profile. */

#include "gprof-cli-select.h"

void
gprof_cli_select_init (GprofCliSelect *self)
{
  /* Taken as bytes, since GOption refuses a name that is not ASCII in the C locale. */
  *self = (GprofCliSelect){
    .entries = {
        { "during", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->selection.markers,
          N_("Keep the time inside the markers of this name"), N_("MARKER") },
          { "range", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->ranges,
            N_("Keep this time: 2s..5s, 2s.., ..5s, or -10s.. for the last 10 s"), N_("FROM..TO") },
            { "thread", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->selection.threads,
              N_("Keep the threads of this name, pattern or id, or “main”"), N_("THREAD") },
              { "process", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->selection.processes,
                N_("Keep the processes of this name, pattern or id"), N_("PROCESS") },
              },
            };
}

gboolean
gprof_cli_select_check (GprofCliSelect *self, GError **error)
{
  if (self->ranges == NULL)
    return TRUE;
  if (self->ranges[1] == NULL)
    return gprof_selection_parse_range (&self->selection, self->ranges[0], error);

  g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION, _ ("--range can be given only once"));
  return FALSE;
}

void
gprof_cli_select_clear (GprofCliSelect *self)
{
  g_strfreev (self->ranges);
  g_strfreev (self->selection.markers);
  g_strfreev (self->selection.threads);
  g_strfreev (self->selection.processes);
}
