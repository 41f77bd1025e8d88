/* The sections that are tables: functions, waits, threads, processes, markers and growth. */

#include <glib/gi18n-lib.h>

#include "gprof-sections-private.h"

static void
add_functions (GprofPage *page, GprofAnalysis *analysis, const GprofTotal *totals, gboolean by_total)
{
  g_autoptr (GArray) ranks = gprof_analysis_rank_functions (analysis, totals, by_total);
  gint64 cpu = analysis->times.by_state[GPROF_SAMPLE_RUNNING], unsampled = analysis->times.unsampled;
  guint n_rows = 0;

  if (ranks->len == 0 && (by_total || unsampled == 0))
    return;

  gprof_page_add_heading (
      page, by_total ? _ ("Functions by total CPU time") : _ ("Functions by self CPU time"), NULL);
  gprof_page_begin_table (page, "rrrlf");
  gprof_page_add_row (page, GPROF_STYLE_FAINT, by_total ? _ ("total") : _ ("self"), "",
                      by_total ? _ ("self") : _ ("total"), "", "");
  for (guint i = 0; i < ranks->len && n_rows < gprof_page_limit (page, ranks->len); i++)
    {
      guint32 index = g_array_index (ranks, guint32, i);
      const GprofFunction *function = gprof_profile_get_function (analysis->profile, index);
      gint64 self = totals[index].self.time, total = totals[index].total.time;

      if (by_total && page->layout.rows > 0 && !gprof_code_is_telling (analysis->code.flags[index]))
        continue;
      gprof_page_add_row (page, GPROF_STYLE_PLAIN, gprof_page_format_duration (page, by_total ? total : self),
                          gprof_page_format_share (page, by_total ? total : self, cpu),
                          gprof_page_format_duration (page, by_total ? self : total), function->name,
                          gprof_describe_place (page, analysis, index, function->line));
      n_rows++;
    }
  if (!by_total && unsampled > 0)
    gprof_page_add_row (page, GPROF_STYLE_FAINT, gprof_page_format_duration (page, unsampled),
                        gprof_page_format_share (page, unsampled, cpu), "", _ ("(not sampled)"), "");
  gprof_page_end_table (page, 2);
}

void
gprof_section_functions (GprofPage *page, GprofAnalysis *analysis)
{
  g_autofree GprofTotal *totals =
      gprof_totals_new (analysis->profile, NULL, gprof_profile_get_n_functions (analysis->profile));

  add_functions (page, analysis, totals, FALSE);
  add_functions (page, analysis, totals, TRUE);
}

void
gprof_section_waits (GprofPage *page, GprofAnalysis *analysis)
{
  g_autoptr (GArray) waits = gprof_analysis_list_waits (analysis);
  guint n_rows = gprof_page_limit (page, waits->len);

  if (waits->len == 0)
    return;

  gprof_page_add_heading (page, _ ("Waits"), NULL);
  gprof_page_begin_table (page, "rlllf");
  for (guint i = 0; i < n_rows; i++)
    {
      const GprofWait *wait = &g_array_index (waits, GprofWait, i);
      const char *name = "", *place = "";

      if (wait->caller != GPROF_NONE)
        {
          const GprofFrame *frame =
              gprof_profile_get_frame (analysis->profile, analysis->code.stacks->frames[wait->caller]);

          name = gprof_profile_get_function (analysis->profile, frame->function)->name;
          place = gprof_describe_place (page, analysis, frame->function, frame->line);
        }
      gprof_page_add_row (page, GPROF_STYLE_PLAIN, gprof_page_format_duration (page, wait->time),
                          gprof_profile_get_thread (analysis->profile, wait->thread)->name,
                          gprof_describe_cause (page, analysis, wait->cause, wait->stack), name, place);
    }
  gprof_page_end_table (page, 2);
  gprof_page_add_rest (page, waits->len - n_rows);
}

static int
compare_cpu_times (gconstpointer a, gconstpointer b, gpointer data)
{
  const GprofTimes *times = data;

  return GPROF_COMPARE (times[*(const guint32 *) b].by_state[GPROF_SAMPLE_RUNNING],
                        times[*(const guint32 *) a].by_state[GPROF_SAMPLE_RUNNING]);
}

static GArray *
rank_by_cpu_time (GprofTimes *times, guint32 length)
{
  GArray *ranks = g_array_sized_new (FALSE, FALSE, sizeof (guint32), length);

  for (guint32 i = 0; i < length; i++)
    g_array_append_val (ranks, i);
  g_array_sort_with_data (ranks, compare_cpu_times, times);
  return ranks;
}

static const char *
format_unless_zero (GprofPage *page, gint64 time)
{
  return time > 0 ? gprof_page_format_duration (page, time) : "-";
}

void
gprof_section_threads (GprofPage *page, GprofAnalysis *analysis)
{
  g_autoptr (GArray) ranks =
      rank_by_cpu_time (analysis->thread_times, gprof_profile_get_n_threads (analysis->profile));
  guint n_rows = 0;

  if (ranks->len == 0)
    return;

  gprof_page_add_heading (page, _ ("Threads"), NULL);
  gprof_page_begin_table (page, "rrrrrlt");
  gprof_page_add_row (page, GPROF_STYLE_FAINT, _ ("running"), _ ("no CPU"), _ ("blocked"), _ ("idle"),
                      _ ("id"), "", "");
  for (guint i = 0; i < ranks->len && n_rows < gprof_page_limit (page, ranks->len); i++)
    {
      guint32 index = g_array_index (ranks, guint32, i);
      const GprofThread *thread = gprof_profile_get_thread (analysis->profile, index);
      const gint64 *times = analysis->thread_times[index].by_state;

      if (times[GPROF_SAMPLE_RUNNING] == 0 && !thread->is_main && i > 0 && page->layout.rows > 0)
        continue;
      gprof_page_add_row (page, GPROF_STYLE_PLAIN, format_unless_zero (page, times[GPROF_SAMPLE_RUNNING]),
                          format_unless_zero (page, times[GPROF_SAMPLE_RUNNABLE]),
                          format_unless_zero (page, times[GPROF_SAMPLE_BLOCKED]),
                          format_unless_zero (page, times[GPROF_SAMPLE_IDLE]),
                          gprof_page_format (page, "%d", thread->tid), thread->name,
                          thread->unsampled != NULL
                              ? gprof_page_format (page, _ ("not sampled: %s"), thread->unsampled)
                              : "");
      n_rows++;
    }
  gprof_page_end_table (page, 2);
  gprof_page_add_rest (page, ranks->len - n_rows);
}

const char *
gprof_describe_ending (GprofPage *page, const GprofProcess *process)
{
  switch (process->ending)
    {
    case GPROF_ENDING_NONE:
      return _ ("still running");
    case GPROF_ENDING_EXIT:
      return gprof_page_format (page, _ ("exited with status %d"), process->ending_code);
    case GPROF_ENDING_SIGNAL:
      return sigabbrev_np (process->ending_code) != NULL
                 ? gprof_page_format (page, _ ("killed by SIG%s"), sigabbrev_np (process->ending_code))
                 : gprof_page_format (page, _ ("killed by signal %d"), process->ending_code);
    default:
      return _ ("ended");
    }
}

void
gprof_section_processes (GprofPage *page, GprofAnalysis *analysis)
{
  guint32 length = gprof_profile_get_n_processes (analysis->profile);
  guint n_rows = 0;

  /* The report's first line describes a lone process. */
  if (length < 2)
    return;

  g_autofree GprofTimes *times = g_new0 (GprofTimes, length);
  for (guint32 i = 0; i < gprof_profile_get_n_threads (analysis->profile); i++)
    times[gprof_profile_get_thread (analysis->profile, i)->process].by_state[GPROF_SAMPLE_RUNNING] +=
        analysis->thread_times[i].by_state[GPROF_SAMPLE_RUNNING];

  g_autoptr (GArray) ranks = rank_by_cpu_time (times, length);
  gprof_page_add_heading (page, _ ("Processes"), NULL);
  gprof_page_begin_table (page, "rrrll");
  gprof_page_add_row (page, GPROF_STYLE_FAINT, _ ("running"), _ ("recorded"), _ ("id"), "", "");
  for (guint i = 0; i < length; i++)
    {
      guint32 index = g_array_index (ranks, guint32, i);
      const GprofProcess *process = gprof_profile_get_process (analysis->profile, index);

      /* A crash is worth a row, however little the process ran. */
      if ((i >= gprof_page_limit (page, length) ||
           (page->layout.rows > 0 && index > 0 && times[index].by_state[GPROF_SAMPLE_RUNNING] == 0)) &&
          (process->ending != GPROF_ENDING_SIGNAL || n_rows / 2 >= page->layout.rows))
        continue;
      gprof_page_add_row (
          page, GPROF_STYLE_PLAIN, format_unless_zero (page, times[index].by_state[GPROF_SAMPLE_RUNNING]),
          gprof_page_format_duration (page, process->end - process->start),
          gprof_page_format (page, "%d", process->pid), process->name, gprof_describe_ending (page, process));
      n_rows++;
    }
  gprof_page_end_table (page, 2);
  gprof_page_add_rest (page, length - n_rows);
}

static const char *
describe_open_markers (GprofPage *page, const GprofMarkerSet *set)
{
  return gprof_page_format (
      page, "%s%s%s",
      set->n_unfinished > 0 ? gprof_page_format (page, _ ("%u not over"), set->n_unfinished) : "",
      set->n_unfinished > 0 && set->n_orphans > 0 ? ", " : "",
      set->n_orphans > 0 ? gprof_page_format (page, _ ("%u without a start"), set->n_orphans) : "");
}

static const char *
format_figure (GprofPage *page, const GprofMarkerSet *set, gint64 time)
{
  return set->n_timed > 0 ? gprof_page_format_duration (page, time) : "-";
}

void
gprof_section_markers (GprofPage *page, GprofAnalysis *analysis)
{
  g_autoptr (GPtrArray) sets = g_ptr_array_new ();

  for (guint i = 0; i < analysis->markers->len; i++)
    if (!gprof_analysis_sums_up (analysis, g_ptr_array_index (analysis->markers, i)))
      g_ptr_array_add (sets, g_ptr_array_index (analysis->markers, i));
  if (sets->len == 0)
    return;

  guint n_rows = gprof_page_limit (page, sets->len);
  gprof_page_add_heading (page, _ ("Markers"), NULL);
  gprof_page_begin_table (page, "rrrrrlf");
  gprof_page_add_row (page, GPROF_STYLE_FAINT, _ ("count"), _ ("total"), "p50", "p95", _ ("worst"), "", "");
  for (guint i = 0; i < n_rows; i++)
    {
      const GprofMarkerSet *set = g_ptr_array_index (sets, i);

      gprof_page_add_row (page, GPROF_STYLE_PLAIN, gprof_page_format (page, "%u", set->episodes->len),
                          format_figure (page, set, set->total), format_figure (page, set, set->p50),
                          format_figure (page, set, set->p95), format_figure (page, set, set->worst),
                          set->name, describe_open_markers (page, set));
    }
  gprof_page_end_table (page, 2);
  gprof_page_add_rest (page, sets->len - n_rows);
}

/* In the longest unit of time that the measurement is not much shorter than. */
static const char *
describe_rate (GprofPage *page, const GprofGrowth *growth)
{
  double seconds = growth->length / 1e9;
  GprofUnit unit = growth->series->unit;

  if (seconds >= 1800)
    return gprof_page_format (page, _ ("+%s an hour"),
                              gprof_page_format_amount (page, growth->per_second * 3600, unit));
  if (seconds >= 60)
    return gprof_page_format (page, _ ("+%s a minute"),
                              gprof_page_format_amount (page, growth->per_second * 60, unit));
  return gprof_page_format (page, _ ("+%s a second"),
                            gprof_page_format_amount (page, growth->per_second, unit));
}

/* Empty where there is only one. */
static const char *
name_owner (GprofPage *page, GprofAnalysis *analysis, const GprofSeries *series)
{
  const GprofProcess *process = gprof_profile_get_process (analysis->profile, series->process);

  return gprof_profile_get_n_processes (analysis->profile) > 1
             ? gprof_page_format (page, "%s (%d)", process->name, process->pid)
             : "";
}

const char *
gprof_describe_growth (GprofPage *page, GprofAnalysis *analysis, const GprofGrowth *growth)
{
  const char *owner = name_owner (page, analysis, growth->series);

  return gprof_page_format (page, "%s %s%s%s", growth->series->name, describe_rate (page, growth),
                            *owner != '\0' ? ", " : "", owner);
}

void
gprof_section_growth (GprofPage *page, GprofAnalysis *analysis)
{
  g_autoptr (GArray) list = gprof_analysis_list_growth (analysis);

  if (list->len == 0)
    return;

  gprof_page_add_heading (page, _ ("Growth"), NULL);
  gprof_page_begin_table (page, "lllf");
  for (guint i = 0; i < list->len; i++)
    {
      const GprofGrowth *growth = &g_array_index (list, GprofGrowth, i);
      const GprofSeries *series = growth->series;

      gprof_page_add_row (
          page, GPROF_STYLE_PLAIN, series->name, describe_rate (page, growth),
          gprof_page_format (
              page, _ ("over the last %s, to %s"), gprof_page_format_duration (page, growth->length),
              gprof_page_format_amount (page, series->values[series->length - 1], series->unit)),
          name_owner (page, analysis, series));
    }
  gprof_page_end_table (page, 2);
}
