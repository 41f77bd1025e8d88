/* Finds what makes runs unfit to compare. */

#include <glib/gi18n-lib.h>

#include "gather/report/gprof-analysis-private.h"
#include "gprof-diff-private.h"

#define MAX_WARNINGS 32

void
gprof_diff_warn (GprofDiff *self, const char *format, const char *detail)
{
  detail = g_string_chunk_insert_const (self->strings, detail);
  for (guint i = 0; i < self->warnings->len; i += 2)
    if (self->warnings->pdata[i] == format && self->warnings->pdata[i + 1] == detail)
      return;
  if (self->warnings->len < 2 * MAX_WARNINGS)
    {
      g_ptr_array_add (self->warnings, (gpointer) format);
      g_ptr_array_add (self->warnings, (gpointer) detail);
    }
}

static void
warn_of_difference (GprofDiff *self, const char *format, const char *first, const char *second)
{
  if (first != NULL && second != NULL && !g_str_equal (first, second))
    {
      g_autofree char *detail = g_strconcat (first, ", ", second, NULL);

      gprof_diff_warn (self, format, detail);
    }
}

static char *
describe_interval (GprofProfile *run)
{
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  return g_strconcat (
      g_ascii_formatd (number, sizeof number, "%g", gprof_profile_get_info (run)->interval / 1e6), " ms",
      NULL);
}

static void
compare_settings (GprofDiff *self, GprofProfile *first, GprofProfile *run)
{
  static const char *const settings[][2] = {
    { "tick-source",
      N_ ("The runs have different tick sources (%s), which see time in the kernel differently.") },
    { "stall-threshold", N_ ("The runs have different stall thresholds (%s).") },
    { "mode", N_ ("The runs have different modes (%s), and so different overheads.") },
    { "cpu", N_ ("The runs were recorded on different processors (%s).") },
  };
  g_autofree char *first_interval = describe_interval (first);
  g_autofree char *interval = describe_interval (run);

  warn_of_difference (self, N_ ("The runs have different intervals (%s), and so different overheads."),
                      first_interval, interval);
  for (guint i = 0; i < G_N_ELEMENTS (settings); i++)
    warn_of_difference (self, settings[i][1],
                        gprof_profile_lookup_metadata (first, GPROF_NONE, settings[i][0]),
                        gprof_profile_lookup_metadata (run, GPROF_NONE, settings[i][0]));
}

static void
check_losses (GprofDiff *self, GprofProfile *run, const char *side)
{
  if (gprof_profile_get_n_threads (run) == 0)
    gprof_diff_warn (self, N_ ("A run (%s) is empty."), side);

  for (guint32 i = 0; i < gprof_profile_get_n_notes (run); i++)
    {
      const GprofNote *note = gprof_profile_get_note (run, i);

      if (gprof_note_tells_of_gap (note, TRUE))
        gprof_diff_warn (self,
                         g_str_equal (note->key, "recycled")
                             ? N_ ("The ring wrapped in a run (%s), so only the end of that run is compared. "
                                   "Record with a larger --buffer-size.")
                         : g_str_equal (note->key, "uncounted-end")
                             ? N_ ("A run (%s) lacks the CPU time of its last moments.")
                             : N_ ("Records were lost in a run (%s), so that run's sums are too low."),
                         side);
    }
}

static gboolean
is_same_run (GprofProfile *first, GprofProfile *second)
{
  return gprof_profile_get_n_processes (first) > 0 && gprof_profile_get_n_processes (second) > 0 &&
         gprof_profile_get_info (first)->end == gprof_profile_get_info (second)->end &&
         g_str_equal (gprof_profile_get_process (first, 0)->id, gprof_profile_get_process (second, 0)->id);
}

void
gprof_diff_find_warnings (GprofDiff *self)
{
  for (GprofSide side = 0; side < GPROF_N_SIDES; side++)
    for (guint i = 0; i < self->runs[side]->len; i++)
      {
        GprofProfile *run = g_ptr_array_index (self->runs[side], i);

        compare_settings (self, g_ptr_array_index (self->runs[GPROF_SIDE_BEFORE], 0), run);
        check_losses (self, run, gprof_side_get_id (side));
        for (guint j = 0; j < i; j++)
          if (is_same_run (run, g_ptr_array_index (self->runs[side], j)))
            gprof_diff_warn (self,
                             N_ ("A run (%s) is given twice, which makes the noise seem smaller than it is."),
                             gprof_side_get_id (side));
      }
}
