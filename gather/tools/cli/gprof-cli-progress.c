/* Prints warnings and a progress bar on stderr. */

#include "gprof-cli-progress.h"

#include <stdio.h>
#include <unistd.h>

#include "gprof-cli.h"

#define BAR_WIDTH 24
#define REDRAW_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)
#define ERASE_LINE "\r\033[K"

static gboolean is_shown;
static gint64 next_redraw;

static const char *
describe_stage (const char *stage)
{
  static const char *const titles[][2] = {
    { "record", N_ ("Recording") },
    { "decode", N_ ("Reading") },
    { "symbolicate", N_ ("Finding names") },
    { "download", N_ ("Downloading symbols") },
    { "export", N_ ("Writing") },
  };

  for (guint i = 0; i < G_N_ELEMENTS (titles); i++)
    if (g_str_equal (stage, titles[i][0]))
      return _ (titles[i][1]);
  return _ ("Working");
}

static void
draw_progress (const char *stage, double fraction, gpointer unused)
{
  gint64 now = g_get_monotonic_time ();
  gboolean is_first = next_redraw == 0;
  char bar[BAR_WIDTH + 1] = "";

  if (now < next_redraw)
    return;
  next_redraw = now + REDRAW_INTERVAL;
  if (is_first || !isatty (STDERR_FILENO) || g_strcmp0 (g_getenv ("TERM"), "dumb") == 0)
    return;

  fraction = fraction > 0 ? MIN (fraction, 1) : 0;
  memset (bar, '#', (gsize) (fraction * BAR_WIDTH));
  g_printerr (ERASE_LINE "[%-*s] %3.0f%% %s", BAR_WIDTH, bar, fraction * 100, describe_stage (stage));
  is_shown = TRUE;
}

static void
print_warning (const char *message, gpointer unused)
{
  gprof_cli_say (_ ("Warning: %s"), message);
}

const GprofMonitor *
gprof_cli_get_monitor (void)
{
  static const GprofMonitor monitor = { .progress = draw_progress, .warn = print_warning };

  return &monitor;
}

void
gprof_cli_clear_progress (void)
{
  if (is_shown)
    fputs (ERASE_LINE, stderr);
  is_shown = FALSE;
}
