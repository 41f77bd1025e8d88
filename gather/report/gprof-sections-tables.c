/* The sections that are tables: functions, waits, threads, processes, markers and growth. */

#include <glib/gi18n-lib.h>

#include "gprof-heap-words-private.h"
#include "gprof-scripts-private.h"
#include "gprof-sections-private.h"

/* That table comes before the stalls, and must leave room for them. */
#define SCRIPT_ROWS 3

/* Code that only passes control on, or has no name and does little itself, has a total that says nothing. */
static gboolean
has_telling_total (GprofFrameClass flags, const GprofTotal *total)
{
  return gprof_frame_class_is_informative (flags) &&
         (!(flags & GPROF_CLASS_NAMELESS) || total->self.time > total->total.time / 10);
}

static const char *
describe_function (GprofText *out, GprofAnalysis *analysis, guint32 index, GprofCpuTime cpu)
{
  const char *place = gprof_describe_place (out, analysis, index,
                                            gprof_profile_get_function (analysis->profile, index)->line);

  if (cpu.n_samples == 0 || cpu.n_samples >= GPROF_FEW_SAMPLES)
    return place;
  return gprof_text_format (out, "%s%s(%s)", place, *place != '\0' ? " " : "",
                            gprof_describe_few_samples (out, cpu.n_samples));
}

static void
add_functions (GprofText *out, GprofAnalysis *analysis, const GprofTotal *totals, gboolean by_total)
{
  g_autoptr (GArray) ranks = gprof_analysis_rank_functions (analysis, totals, by_total);
  gint64 cpu = analysis->times.by_state[GPROF_SAMPLE_RUNNING], unsampled = analysis->times.unsampled;
  guint n_rows = 0;

  if (ranks->len == 0 && (by_total || unsampled == 0))
    return;

  gprof_text_add_heading (
      out, by_total ? _ ("Functions by total CPU time") : _ ("Functions by self CPU time"), NULL);
  gprof_text_begin_table (out, "rrrlf");
  gprof_text_add_row (out, GPROF_STYLE_FAINT, by_total ? _ ("total") : _ ("self"), "",
                      by_total ? _ ("self") : _ ("total"), "", "");
  for (guint i = 0; i < ranks->len && n_rows < gprof_text_limit (out, ranks->len); i++)
    {
      guint32 index = g_array_index (ranks, guint32, i);
      const GprofFunction *function = gprof_profile_get_function (analysis->profile, index);
      gint64 self = totals[index].self.time, total = totals[index].total.time;

      if (by_total && out->layout.rows > 0 &&
          !has_telling_total (analysis->classes.flags[index], &totals[index]))
        continue;
      gprof_text_add_row (
          out, GPROF_STYLE_PLAIN, gprof_text_format_duration (out, by_total ? total : self),
          gprof_text_format_share (out, by_total ? total : self, cpu),
          gprof_text_format_duration (out, by_total ? self : total), function->name,
          describe_function (out, analysis, index, by_total ? totals[index].total : totals[index].self));
      n_rows++;
    }
  if (!by_total && unsampled > 0)
    gprof_text_add_row (out, GPROF_STYLE_FAINT, gprof_text_format_duration (out, unsampled),
                        gprof_text_format_share (out, unsampled, cpu), "", _ ("(not sampled)"), "");
  gprof_text_end_table (out, 2);
}

void
gprof_section_functions (GprofText *out, GprofAnalysis *analysis)
{
  g_autofree GprofTotal *totals =
      gprof_totals_new (analysis->profile, NULL, gprof_profile_get_n_functions (analysis->profile));

  add_functions (out, analysis, totals, FALSE);
  add_functions (out, analysis, totals, TRUE);
}

void
gprof_section_scripts (GprofText *out, GprofAnalysis *analysis)
{
  g_autoptr (GArray) rows = gprof_analysis_list_script_times (analysis);
  gint64 cpu = analysis->times.by_state[GPROF_SAMPLE_RUNNING], total = 0;

  if (rows->len == 0)
    return;
  for (guint i = 0; i < rows->len; i++)
    total += g_array_index (rows, GprofScriptTime, i).cpu.time;

  gprof_text_add_heading (
      out, _ ("Script"),
      gprof_text_format (out, _ ("%s of the CPU time (%s), with the libraries that it called"),
                         gprof_text_format_duration (out, total), gprof_text_format_share (out, total, cpu)));
  gprof_text_begin_table (out, "rlf");
  for (guint i = 0; i < rows->len && (out->layout.rows == 0 || i < SCRIPT_ROWS); i++)
    {
      const GprofScriptTime *row = &g_array_index (rows, GprofScriptTime, i);

      gprof_text_add_row (out, GPROF_STYLE_PLAIN, gprof_text_format_duration (out, row->cpu.time),
                          gprof_profile_get_function (analysis->profile, row->function)->name,
                          describe_function (out, analysis, row->function, row->cpu));
    }
  gprof_text_end_table (out, 2);
}

/* A thread with no watched loop waits for work on a condition, in a queue or in a poll. */
static gboolean
is_idle_worker (GprofAnalysis *analysis, const GprofWait *wait)
{
  const GprofThread *thread = gprof_profile_get_thread (analysis->profile, wait->thread);

  return !thread->is_main && analysis->thread_times[wait->thread].by_state[GPROF_SAMPLE_IDLE] == 0 &&
         (wait->cause == GPROF_CAUSE_THREAD || wait->cause == GPROF_CAUSE_FUTEX ||
          wait->cause == GPROF_CAUSE_POLL);
}

static GArray *
list_waits (GprofText *out, GprofAnalysis *analysis)
{
  GArray *waits = gprof_analysis_list_waits (analysis);
  GprofWait *all = (GprofWait *) waits->data;
  guint length = 0;

  for (guint i = 0; i < waits->len; i++)
    if (out->layout.rows == 0 || !is_idle_worker (analysis, &all[i]))
      all[length++] = all[i];
  return g_array_set_size (waits, length);
}

void
gprof_section_waits (GprofText *out, GprofAnalysis *analysis)
{
  g_autoptr (GArray) waits = list_waits (out, analysis);
  guint n_rows = gprof_text_limit (out, waits->len);

  if (waits->len == 0)
    return;

  gprof_text_add_heading (out, _ ("Waits"), NULL);
  gprof_text_begin_table (out, "rlllf");
  for (guint i = 0; i < n_rows; i++)
    {
      const GprofWait *wait = &g_array_index (waits, GprofWait, i);
      const char *name = "", *place = "";

      if (wait->caller != GPROF_NONE)
        {
          const GprofFrame *frame =
              gprof_profile_get_frame (analysis->profile, analysis->classes.stacks->frames[wait->caller]);

          name = gprof_profile_get_function (analysis->profile, frame->function)->name;
          place = gprof_describe_place (out, analysis, frame->function, frame->line);
        }
      gprof_text_add_row (out, GPROF_STYLE_PLAIN, gprof_text_format_duration (out, wait->time),
                          gprof_profile_get_thread (analysis->profile, wait->thread)->name,
                          gprof_describe_cause (out, analysis, wait->cause, wait->stack), name, place);
    }
  gprof_text_end_table (out, 2);
  gprof_text_add_rest (out, waits->len - n_rows);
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
format_unless_zero (GprofText *out, gint64 time)
{
  return time > 0 ? gprof_text_format_duration (out, time) : "-";
}

void
gprof_section_threads (GprofText *out, GprofAnalysis *analysis)
{
  g_autoptr (GArray) ranks =
      rank_by_cpu_time (analysis->thread_times, gprof_profile_get_n_threads (analysis->profile));
  guint n_rows = 0;

  if (ranks->len == 0)
    return;

  gprof_text_add_heading (out, _ ("Threads"), NULL);
  gprof_text_begin_table (out, "rrrrrlt");
  gprof_text_add_row (out, GPROF_STYLE_FAINT, _ ("running"), _ ("no CPU"), _ ("blocked"), _ ("idle"),
                      _ ("id"), "", "");
  for (guint i = 0; i < ranks->len && n_rows < gprof_text_limit (out, ranks->len); i++)
    {
      guint32 index = g_array_index (ranks, guint32, i);
      const GprofThread *thread = gprof_profile_get_thread (analysis->profile, index);
      const gint64 *times = analysis->thread_times[index].by_state;

      if (times[GPROF_SAMPLE_RUNNING] == 0 && !thread->is_main && i > 0 && out->layout.rows > 0)
        continue;
      gprof_text_add_row (
          out, GPROF_STYLE_PLAIN, format_unless_zero (out, times[GPROF_SAMPLE_RUNNING]),
          format_unless_zero (out, times[GPROF_SAMPLE_RUNNABLE]),
          format_unless_zero (out, times[GPROF_SAMPLE_BLOCKED]),
          format_unless_zero (out, times[GPROF_SAMPLE_IDLE]), gprof_text_format (out, "%d", thread->tid),
          thread->name,
          thread->unsampled != NULL ? gprof_text_format (out, _ ("not sampled: %s"), thread->unsampled) : "");
      n_rows++;
    }
  gprof_text_end_table (out, 2);
  gprof_text_add_rest (out, ranks->len - n_rows);
}

const char *
gprof_describe_ending (GprofText *out, const GprofProcess *process)
{
  switch (process->ending)
    {
    case GPROF_ENDING_NONE:
      return _ ("still running");
    case GPROF_ENDING_EXIT:
      return gprof_text_format (out, _ ("exited with status %d"), process->ending_code);
    case GPROF_ENDING_SIGNAL:
      return sigabbrev_np (process->ending_code) != NULL
                 ? gprof_text_format (out, _ ("killed by SIG%s"), sigabbrev_np (process->ending_code))
                 : gprof_text_format (out, _ ("killed by signal %d"), process->ending_code);
    default:
      return _ ("ended");
    }
}

void
gprof_section_processes (GprofText *out, GprofAnalysis *analysis)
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
  gprof_text_add_heading (out, _ ("Processes"), NULL);
  gprof_text_begin_table (out, "rrrll");
  gprof_text_add_row (out, GPROF_STYLE_FAINT, _ ("running"), _ ("recorded"), _ ("id"), "", "");
  for (guint i = 0; i < length; i++)
    {
      guint32 index = g_array_index (ranks, guint32, i);
      const GprofProcess *process = gprof_profile_get_process (analysis->profile, index);

      /* A crash is worth a row, however little the process ran. */
      if ((i >= gprof_text_limit (out, length) ||
           (out->layout.rows > 0 && index > 0 && times[index].by_state[GPROF_SAMPLE_RUNNING] == 0)) &&
          (process->ending != GPROF_ENDING_SIGNAL || n_rows / 2 >= out->layout.rows))
        continue;
      gprof_text_add_row (
          out, GPROF_STYLE_PLAIN, format_unless_zero (out, times[index].by_state[GPROF_SAMPLE_RUNNING]),
          gprof_text_format_duration (out, process->end - process->start),
          gprof_text_format (out, "%d", process->pid), process->name, gprof_describe_ending (out, process));
      n_rows++;
    }
  gprof_text_end_table (out, 2);
  gprof_text_add_rest (out, length - n_rows);
}

static const char *
describe_open_markers (GprofText *out, const GprofMarkerSet *set)
{
  return gprof_text_format (
      out, "%s%s%s",
      set->n_unfinished > 0 ? gprof_text_format (out, _ ("%u not over"), set->n_unfinished) : "",
      set->n_unfinished > 0 && set->n_orphans > 0 ? ", " : "",
      set->n_orphans > 0 ? gprof_text_format (out, _ ("%u without a start"), set->n_orphans) : "");
}

static const char *
format_figure (GprofText *out, const GprofMarkerSet *set, gint64 time)
{
  return set->n_timed > 0 ? gprof_text_format_duration (out, time) : "-";
}

void
gprof_section_markers (GprofText *out, GprofAnalysis *analysis)
{
  g_autoptr (GPtrArray) sets = g_ptr_array_new ();

  for (guint i = 0; i < analysis->markers->len; i++)
    if (!gprof_analysis_sums_up (analysis, g_ptr_array_index (analysis->markers, i)))
      g_ptr_array_add (sets, g_ptr_array_index (analysis->markers, i));
  if (sets->len == 0)
    return;

  guint n_rows = gprof_text_limit (out, sets->len);
  gprof_text_add_heading (out, _ ("Markers"), NULL);
  gprof_text_begin_table (out, "rrrrrlf");
  gprof_text_add_row (out, GPROF_STYLE_FAINT, _ ("count"), _ ("total"), "p50", "p95", _ ("worst"), "", "");
  for (guint i = 0; i < n_rows; i++)
    {
      const GprofMarkerSet *set = g_ptr_array_index (sets, i);

      gprof_text_add_row (out, GPROF_STYLE_PLAIN, gprof_text_format (out, "%u", set->episodes->len),
                          format_figure (out, set, set->total), format_figure (out, set, set->p50),
                          format_figure (out, set, set->p95), format_figure (out, set, set->worst), set->name,
                          describe_open_markers (out, set));
    }
  gprof_text_end_table (out, 2);
  gprof_text_add_rest (out, sets->len - n_rows);
}

const char *
gprof_describe_rate (GprofText *out, double per_second, gint64 length, GprofUnit unit)
{
  double seconds = length / 1e9;

  if (seconds >= 1800)
    return gprof_text_format (out, _ ("+%s an hour"),
                              gprof_text_format_amount (out, per_second * 3600, unit));
  if (seconds >= 60)
    return gprof_text_format (out, _ ("+%s a minute"), gprof_text_format_amount (out, per_second * 60, unit));
  return gprof_text_format (out, _ ("+%s a second"), gprof_text_format_amount (out, per_second, unit));
}

static const char *
describe_rate (GprofText *out, const GprofGrowth *growth)
{
  return gprof_describe_rate (out, growth->per_second, growth->length, growth->series->unit);
}

/* Empty where there is only one. */
static const char *
name_owner (GprofText *out, GprofAnalysis *analysis, const GprofSeries *series)
{
  const GprofProcess *process = gprof_profile_get_process (analysis->profile, series->process);

  return gprof_profile_get_n_processes (analysis->profile) > 1
             ? gprof_text_format (out, "%s (%d)", process->name, process->pid)
             : "";
}

const char *
gprof_describe_growth (GprofText *out, GprofAnalysis *analysis, const GprofGrowth *growth)
{
  const char *owner = name_owner (out, analysis, growth->series);

  return gprof_text_format (out, "%s %s%s%s", growth->series->name, describe_rate (out, growth),
                            *owner != '\0' ? ", " : "", owner);
}

void
gprof_section_growth (GprofText *out, GprofAnalysis *analysis)
{
  g_autoptr (GArray) list = gprof_analysis_list_growth (analysis);

  if (list->len == 0)
    return;

  gprof_text_add_heading (out, _ ("Growth"), NULL);
  gprof_text_begin_table (out, "lllf");
  for (guint i = 0; i < list->len; i++)
    {
      const GprofGrowth *growth = &g_array_index (list, GprofGrowth, i);
      const GprofSeries *series = growth->series;

      gprof_text_add_row (
          out, GPROF_STYLE_PLAIN, series->name, describe_rate (out, growth),
          gprof_text_format (
              out, _ ("over the last %s, to %s"), gprof_text_format_duration (out, growth->length),
              gprof_text_format_amount (out, series->values[series->length - 1], series->unit)),
          name_owner (out, analysis, series));
    }
  gprof_text_end_table (out, 2);

  const char *last = "";
  for (guint i = 0; i < list->len; i++)
    {
      const char *text = gprof_explain_growth (out, analysis, &g_array_index (list, GprofGrowth, i));

      if (text != NULL && !g_str_equal (text, last))
        gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, 2, last = text);
    }
}
