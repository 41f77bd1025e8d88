/* The CPU time that recording adds to GTK's work: styling, layout, text and drawing. The demos fit their work
 * to the frame rate, so they cannot show it. The machine's speed drifts by more than the cost, so one process
 * draws a few frames in each way in turn, and each is compared with its unprofiled neighbour. */

#include <gprof.h>
#include <gtk/gtk.h>
#include <stdio.h>

#include "bare-tick.h"
#include "bench.h"
#include "tests/support/work.h"

#define N_BUTTONS 60
#define N_WARM_UP_FRAMES 120
/* After a start, the watcher looks more often for a while. */
#define N_SETTLING_FRAMES 8
#define N_FRAMES 8
#define N_PAIRS 15
#define ROUNDS 5

/* Milliseconds of CPU time. */
typedef struct
{
  double process;
  double main_thread;
} Spent;

typedef struct
{
  const char *tick;
  gboolean is_bare;
  const char *probes;
  double added_to_other_threads; /* in the last round, in percent */
} Way;

static GtkWidget *buttons[N_BUTTONS];
static guint n_frames;

static gboolean
change_everything (GtkWidget *window, GdkFrameClock *clock, gpointer unused)
{
  for (guint i = 0; i < N_BUTTONS; i++)
    {
      g_autofree char *label = g_strdup_printf ("%u", (n_frames + 1) * (i + 7) * 7919 % 100000);

      gtk_button_set_label (GTK_BUTTON (buttons[i]), label);
      gtk_widget_set_css_classes (
          buttons[i],
          (const char *[]){ "text-button", (n_frames + i) % 2 ? "flat" : "suggested-action", NULL });
    }
  n_frames++;
  return G_SOURCE_CONTINUE;
}

static void
show_buttons (void)
{
  GtkWidget *grid = g_object_new (GTK_TYPE_GRID, "column-homogeneous", TRUE, NULL);
  GtkWidget *window =
      g_object_new (GTK_TYPE_WINDOW, "default-width", 1000, "default-height", 700, "child", grid, NULL);

  g_object_set (gtk_settings_get_default (), "gtk-enable-animations", FALSE, NULL);
  for (guint i = 0; i < N_BUTTONS; i++)
    gtk_grid_attach (GTK_GRID (grid), buttons[i] = gtk_button_new (), i % 6, i / 6, 1, 1);
  gtk_widget_add_tick_callback (window, change_everything, NULL, NULL);
  gtk_window_present (GTK_WINDOW (window));
}

static void
draw_frames (guint count)
{
  for (count += n_frames; n_frames < count;)
    g_main_context_iteration (NULL, TRUE);
}

static gboolean
start (const Way *way)
{
  if (way->is_bare)
    return bare_tick_start (way->tick);
  g_object_set (gprof_profiler_get_default (), "tick", way->tick, "probes", way->probes, NULL);
  return gprof_profiler_start (gprof_profiler_get_default (), NULL);
}

static void
stop (const Way *way)
{
  if (way->is_bare)
    bare_tick_stop ();
  else
    gprof_profiler_stop (gprof_profiler_get_default (), NULL);
}

static Spent
measure_frames (void)
{
  draw_frames (bench_quick ? 1 : N_SETTLING_FRAMES);

  Spent before = { work_clock_ms (CLOCK_PROCESS_CPUTIME_ID), work_cpu_ms () };
  draw_frames (N_FRAMES);
  return (Spent){ work_clock_ms (CLOCK_PROCESS_CPUTIME_ID) - before.process,
                  work_cpu_ms () - before.main_thread };
}

static double
measure_added_percent (gpointer data)
{
  Way *way = data;
  double added[N_PAIRS], elsewhere[N_PAIRS];
  guint n_pairs = bench_quick ? 1 : N_PAIRS;

  for (guint i = 0; i < n_pairs; i++)
    {
      Spent alone = measure_frames ();

      g_assert_true (start (way));
      Spent ticked = measure_frames ();
      stop (way);
      added[i] = 100 * (ticked.process - alone.process) / alone.process;
      elsewhere[i] = added[i] - 100 * (ticked.main_thread - alone.main_thread) / alone.process;
    }
  way->added_to_other_threads = bench_summarize (elsewhere, n_pairs).median;
  return bench_summarize (added, n_pairs).median;
}

static double
get_watcher_percent (gpointer way)
{
  return ((Way *) way)->added_to_other_threads;
}

static void
compare (const char *tick)
{
  Way bare = { tick, TRUE }, ours = { tick, FALSE }, frameless = { tick, FALSE, "-frames" };
  Way originless = { tick, FALSE, "-origins" };
  BenchCase cases[] = {
    { "the tick with an empty handler", measure_added_percent, &bare },
    { "recording, our threads included", measure_added_percent, &ours },
    { "the watcher thread's part of that", get_watcher_percent, &ours },
    { "recording without the probe frames", measure_added_percent, &frameless },
    { "recording without the probe origins", measure_added_percent, &originless },
  };

  printf (" With %s ticks\n", tick);
  if (!start (&ours))
    {
      printf ("  This kernel refuses them.\n");
      return;
    }
  /* To learn the rules, as a program that has run for a while has. */
  draw_frames (bench_quick ? 1 : N_WARM_UP_FRAMES);
  stop (&ours);

  bench_run (cases, G_N_ELEMENTS (cases), ROUNDS);
  bench_print (cases[0].name, cases[0].result, "%");
  bench_print_aim (cases[1].name, cases[1].result, "%", 3);
  bench_print (cases[2].name, cases[2].result, "%");
  for (gsize i = 3; i < G_N_ELEMENTS (cases); i++)
    bench_print (cases[i].name, cases[i].result, "%");
}

int
main (int argc, char **argv)
{
  bench_init (&argc, argv, "CPU added to a busy GTK application");
  gtk_init ();
  show_buttons ();
  compare ("perf");
  compare ("timer");
  return 0;
}
