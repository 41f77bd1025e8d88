/* The layout is documented in docs/comparing-and-ci.md. Adding a member keeps the version. */

#include "gprof-report-json-private.h"

#include <math.h>

#include "gather/profile/gprof-select-private.h"
#include "gather/report/gprof-blockers-private.h"
#include "gather/report/gprof-verdict-private.h"

#define LAYOUT_VERSION 1
#define MAX_STACK_DEPTH 256

static void
add_function (GprofWriter *json, GprofProfile *profile, guint32 index, guint32 line)
{
  const GprofFunction *function = gprof_profile_get_function (profile, index);

  put_text (json, "name", function->name);
  put_text (json, "library",
            function->library != GPROF_NONE ? gprof_profile_get_library (profile, function->library)->name
                                            : NULL);
  put_text (json, "file", function->file);
  put_number (json, "line", line > 0 ? (double) line : NAN);
}

void
gprof_json_put_stack (GprofWriter *json, GprofProfile *profile, guint32 stack)
{
  const GprofStacks *stacks = gprof_profile_get_stacks (profile);

  put_json (json, "stack", "[");
  for (guint depth = 0; stack != GPROF_NONE && depth < MAX_STACK_DEPTH;
       stack = stacks->parents[stack], depth++)
    {
      const GprofFrame *frame = gprof_profile_get_frame (profile, stacks->frames[stack]);

      put_json (json, NULL, "{");
      add_function (json, profile, frame->function, frame->line);
      end_object (json);
    }
  end_array (json);
}

static void
add_blame (GprofWriter *json, GprofProfile *profile, const GprofBlame *blame)
{
  put_text (json, "cause", blame->time > 0 ? gprof_cause_get_id (blame->cause) : NULL);
  PUT_ARRAY (json, "culprits", i, blame->culprits->len)
    {
      const GprofCulprit *culprit = &g_array_index (blame->culprits, GprofCulprit, i);

      put_json (json, NULL, "{");
      put_text (json, "cause", gprof_cause_get_id (culprit->cause));
      put_milliseconds (json, "time_ms", culprit->time);
      put_milliseconds (json, "stack_ms", culprit->stack_time);
      gprof_json_put_stack (json, profile, culprit->stack);
      end_object (json);
    }
}

static void
add_ids (GprofWriter *json, GprofProfile *profile, guint32 index)
{
  const GprofThread *thread = gprof_profile_get_thread (profile, index);

  put_integer (json, "pid", gprof_profile_get_process (profile, thread->process)->pid);
  put_integer (json, "tid", thread->tid);
  put_text (json, "thread", thread->name);
}

static void
add_figures (GprofWriter *json, const GprofMarkerSet *set)
{
  put_integer (json, "count", set->episodes->len);
  put_integer (json, "unfinished", set->n_unfinished);
  put_integer (json, "orphans", set->n_orphans);
  put_milliseconds (json, "total_ms", set->total);
  put_milliseconds (json, "p50_ms", set->n_timed > 0 ? (double) set->p50 : NAN);
  put_milliseconds (json, "p95_ms", set->n_timed > 0 ? (double) set->p95 : NAN);
  put_milliseconds (json, "worst_ms", set->n_timed > 0 ? (double) set->worst : NAN);
}

static void
add_starvation (GprofWriter *json, GprofAnalysis *analysis, const GprofMarker *marker)
{
  const GprofValue *priority =
      gprof_profile_lookup_value (analysis->profile, marker, GPROF_KEY_PRIORITY, GPROF_FIELD_INTEGER);

  put_text (json, "source", gprof_analysis_get_text (analysis, marker, GPROF_KEY_SOURCE));
  put_text (json, "callback", gprof_analysis_get_text (analysis, marker, GPROF_KEY_CALLBACK));
  put_text (json, "waiter", gprof_analysis_get_text (analysis, marker, GPROF_KEY_WAITER));
  put_number (json, "priority", priority != NULL ? (double) priority->integer : NAN);
}

static void
add_phases (GprofWriter *json, GprofAnalysis *analysis, const GprofEpisode *startup)
{
  GprofStartupPhases found = { .first_idle = -1 };
  gboolean is_known = gprof_startup_find_phases (analysis, startup, &found);

  put_text (json, "ended_by", !is_known ? NULL : found.ends_with_frame ? "first-frame" : "first-wait");
  put_milliseconds (json, "first_idle_ms", found.first_idle >= 0 ? (double) found.first_idle : NAN);
  PUT_ARRAY (json, "phases", i, GPROF_N_STARTUP_PHASES)
    {
      if (found.phases[i].end <= found.phases[i].start)
        continue;
      put_json (json, NULL, "{");
      put_text (json, "phase", gprof_startup_phase_get_id (i));
      put_milliseconds (json, "start_ms", found.phases[i].start);
      put_milliseconds (json, "duration_ms", found.phases[i].end - found.phases[i].start);
      end_object (json);
    }
}

static void
add_loops (GprofWriter *json, GprofAnalysis *analysis)
{
  g_autoptr (GArray) loops = gprof_analysis_list_loops (analysis);

  PUT_ARRAY (json, "loops", i, loops->len)
    {
      const GprofLoopTime *loop = &g_array_index (loops, GprofLoopTime, i);

      put_json (json, NULL, "{");
      add_ids (json, analysis->profile, loop->thread);
      put_milliseconds (json, "busy_ms", loop->busy);
      put_milliseconds (json, "idle_ms", loop->idle);
      put_milliseconds (json, "other_ms", loop->other);
      PUT_ARRAY (json, "sources", j, loop->sources->len)
        {
          const GprofSourceTime *row = &g_array_index (loop->sources, GprofSourceTime, j);

          put_json (json, NULL, "{");
          put_text (json, "source", row->source);
          put_text (json, "callback", row->callback);
          put_integer (json, "count", row->count);
          put_milliseconds (json, "time_ms", row->time);
          end_object (json);
        }
      end_object (json);
    }
}

static void
add_episodes (GprofWriter *json, GprofAnalysis *analysis, const GprofMarkerSet *set)
{
  PUT_ARRAY (json, "list", i, set->episodes->len)
    {
      const GprofEpisode *episode = &g_array_index (set->episodes, GprofEpisode, i);
      g_autoptr (GprofBlame) blame = gprof_analysis_blame (analysis, episode, 1, NULL);

      put_json (json, NULL, "{");
      put_milliseconds (json, "start_ms", episode->span.start);
      put_milliseconds (
          json, "duration_ms",
          episode->marker->phase != GPROF_MARKER_ORPHAN ? (double) gprof_episode_get_length (episode) : NAN);
      put_boolean (json, "unfinished", episode->marker->phase == GPROF_MARKER_UNFINISHED);
      add_ids (json, analysis->profile, episode->thread);
      if (set == &analysis->stalls)
        {
          put_text (json, "source", gprof_analysis_get_text (analysis, episode->marker, GPROF_KEY_SOURCE));
          put_text (json, "callback", gprof_analysis_name_callback (analysis, episode->marker, blame));
        }
      else if (set == &analysis->starvations)
        add_starvation (json, analysis, episode->marker);
      else if (set == &analysis->startups)
        add_phases (json, analysis, episode);
      add_blame (json, analysis->profile, blame);
      end_object (json);
    }
}

static void
add_blocker (GprofWriter *json, const char *key, GprofProfile *profile, const GprofBlocker *blocker)
{
  guint depth = 0;

  for (; blocker != NULL; blocker = blocker->next, key = "next", depth++)
    {
      const GprofExplanation *meanwhile = blocker->meanwhile;

      put_json (json, key, "{");
      put_text (json, "kind", blocker->kind);
      put_text (json, "text", blocker->text);
      put_milliseconds (json, "time_ms", blocker->time);
      put_text (json, "target", *blocker->target != '\0' ? blocker->target : NULL);
      put_text (json, "method", *blocker->method != '\0' ? blocker->method : NULL);
      put_json (json, "holder", blocker->holder_tid != 0 ? "{" : "null");
      if (blocker->holder_tid == 0)
        continue;
      put_integer (json, "tid", blocker->holder_tid);
      put_text (json, "thread", blocker->holder_name);
      put_text (json, "function", blocker->function);
      gprof_json_put_stack (json, profile,
                            meanwhile != NULL && meanwhile->n_parts > 0 ? meanwhile->parts[0]->stack
                                                                        : GPROF_NONE);
      end_object (json);
    }
  put_text (json, key, NULL);
  while (depth-- > 0)
    end_object (json);
}

static void
add_deadlocks (GprofWriter *json, GprofAnalysis *analysis)
{
  g_autoptr (GPtrArray) cycles = gprof_analysis_list_deadlocks (analysis);

  PUT_ARRAY (json, "deadlocks", i, cycles->len)
    {
      GArray *cycle = cycles->pdata[i];

      PUT_ARRAY (json, NULL, j, cycle->len)
        {
          const GprofDeadlocked *member = &g_array_index (cycle, GprofDeadlocked, j);

          put_json (json, NULL, "{");
          add_ids (json, analysis->profile, member->wait.thread);
          put_text (json, "kind", gprof_analysis_get_text (analysis, member->wait.marker, GPROF_KEY_KIND));
          put_milliseconds (json, "time_ms", gprof_episode_get_length (&member->wait));
          gprof_json_put_stack (json, analysis->profile, member->stack);
          end_object (json);
        }
    }
}

static void
add_origin (GprofWriter *json, GprofProfile *profile, const GprofStallOrigin *origin)
{
  put_json (json, NULL, "{");
  put_integer (json, "count", origin->count);
  put_milliseconds (json, "total_ms", origin->time);
  put_json (json, "whole", origin->is_whole ? "true" : "false");
  PUT_ARRAY (json, "steps", i, origin->n_steps)
    {
      const GprofOriginStep *step = origin->steps[i];

      put_json (json, NULL, "{");
      put_text (json, "kind", step->kind);
      put_text (json, "function", step->name);
      put_text (json, "place", step->place);
      put_milliseconds (json, "time_ms", step->marker->start);
      put_integer (json, "repeats", step->n_repeats);
      put_milliseconds (json, "queued_ms", step->queued);
      put_milliseconds (json, "running_ms", step->running);
      put_milliseconds (json, "waiting_ms", step->waiting);
      gprof_json_put_stack (json, profile, step->marker->stack);
      end_object (json);
    }
  end_object (json);
}

static void
add_groups (GprofWriter *json, GprofAnalysis *analysis)
{
  GPtrArray *groups = gprof_analysis_get_groups (analysis);
  GprofText *out = gprof_text_new (&(GprofLayout){ .rows = GPROF_DEFAULT_ROWS });

  PUT_ARRAY (json, "groups", i, groups->len)
    {
      const GprofStallGroup *group =
          gprof_describe_group (out, analysis, g_ptr_array_index (groups, i), GPROF_DEFAULT_PARTS);

      put_json (json, NULL, "{");
      put_text (json, "signature", group->signature);
      put_text (json, "callback", group->callback);
      put_text (json, "source", group->source);
      put_text (json, "cause", group->cause);
      put_integer (json, "count", group->count);
      put_milliseconds (json, "total_ms", group->total);
      put_milliseconds (json, "worst_ms", group->worst);
      gprof_json_put_stack (json, analysis->profile, group->stack);
      put_json (json, "blockers", "[");
      for (GprofBlocker **blocker = group->blockers; *blocker != NULL; blocker++)
        add_blocker (json, NULL, analysis->profile, *blocker);
      end_array (json);
      PUT_ARRAY (json, "origins", j, group->n_origins)
        add_origin (json, analysis->profile, group->origins[j]);
      end_object (json);
    }
  g_free (gprof_text_finish (out));
}

static void
add_verdict (GprofWriter *json, GprofAnalysis *analysis)
{
  GprofText *out = gprof_text_new (&(GprofLayout){ .rows = GPROF_DEFAULT_ROWS });
  g_autoptr (GArray) findings = gprof_verdict_new (out, analysis);

  PUT_ARRAY (json, "verdict", i, findings->len)
    {
      const GprofFinding *finding = &g_array_index (findings, GprofFinding, i);

      put_json (json, NULL, "{");
      put_text (json, "kind", finding->kind);
      put_text (json, "text", finding->text);
      put_milliseconds (json, "time_ms", finding->time);
      put_number (json, "group", finding->group != GPROF_NONE ? (double) finding->group : NAN);
      end_object (json);
    }
  g_free (gprof_text_finish (out));
}

/* What was not watched is null, so that no script reads it as zero. */
static void
add_watched (GprofWriter *json, const char *key, GprofAnalysis *analysis, const GprofMarkerSet *set,
             gboolean is_known)
{
  if (!is_known)
    {
      put_text (json, key, NULL);
      return;
    }

  put_json (json, key, "{");
  add_figures (json, set);
  if (set == &analysis->frames)
    {
      GArray *late = analysis->late_frames.episodes;
      g_autoptr (GprofBlame) blame =
          gprof_analysis_blame (analysis, (GprofEpisode *) late->data, late->len, NULL);

      put_integer (json, "late", late->len);
      add_blame (json, analysis->profile, blame);
    }
  else
    add_episodes (json, analysis, set);
  if (set == &analysis->stalls)
    add_groups (json, analysis);
  end_object (json);
}

static void
add_functions (GprofWriter *json, GprofAnalysis *analysis)
{
  GprofProfile *profile = analysis->profile;
  g_autofree GprofTotal *totals = gprof_totals_new (profile, NULL, gprof_profile_get_n_functions (profile));
  g_autoptr (GArray) ranks = gprof_analysis_rank_functions (analysis, totals, TRUE);

  PUT_ARRAY (json, "functions", i, ranks->len)
    {
      guint32 index = g_array_index (ranks, guint32, i);

      put_json (json, NULL, "{");
      add_function (json, profile, index, gprof_profile_get_function (profile, index)->line);
      put_milliseconds (json, "self_ms", totals[index].self.time);
      put_milliseconds (json, "total_ms", totals[index].total.time);
      end_object (json);
    }
}

static void
add_markers (GprofWriter *json, GprofAnalysis *analysis)
{
  put_json (json, "markers", "{");
  for (guint i = 0; i < analysis->markers->len; i++)
    {
      const GprofMarkerSet *set = g_ptr_array_index (analysis->markers, i);

      put_text_key (json, set->name);
      put_json (json, NULL, "{");
      add_figures (json, set);
      end_object (json);
    }
  end_object (json);
}

static void
add_waits (GprofWriter *json, GprofAnalysis *analysis)
{
  g_autoptr (GArray) waits = gprof_analysis_list_waits (analysis);

  PUT_ARRAY (json, "waits", i, waits->len)
    {
      const GprofWait *wait = &g_array_index (waits, GprofWait, i);

      put_json (json, NULL, "{");
      put_text (json, "cause", gprof_cause_get_id (wait->cause));
      put_milliseconds (json, "time_ms", wait->time);
      add_ids (json, analysis->profile, wait->thread);
      gprof_json_put_stack (json, analysis->profile, wait->stack);
      end_object (json);
    }
}

static void
add_times (GprofWriter *json, const GprofTimes *times)
{
  put_milliseconds (json, "cpu_ms", times->by_state[GPROF_SAMPLE_RUNNING]);
  put_milliseconds (json, "unsampled_ms", times->unsampled);
  put_milliseconds (json, "cpu_wait_ms", times->by_state[GPROF_SAMPLE_RUNNABLE]);
  put_milliseconds (json, "blocked_ms", times->by_state[GPROF_SAMPLE_BLOCKED]);
  put_milliseconds (json, "idle_ms", times->by_state[GPROF_SAMPLE_IDLE]);
  put_milliseconds (json, "unsampled_wait_ms", times->unsampled_waits);
}

static void
add_threads (GprofWriter *json, GprofAnalysis *analysis)
{
  PUT_ARRAY (json, "threads", i, gprof_profile_get_n_threads (analysis->profile))
    {
      const GprofThread *thread = gprof_profile_get_thread (analysis->profile, i);

      put_json (json, NULL, "{");
      add_ids (json, analysis->profile, i);
      put_boolean (json, "main", thread->is_main);
      add_times (json, &analysis->thread_times[i]);
      put_text (json, "unsampled_because", thread->unsampled);
      end_object (json);
    }
}

static void
add_processes (GprofWriter *json, GprofProfile *profile)
{
  static const char *const endings[] = { "running", "unknown", "exit", "signal" };

  PUT_ARRAY (json, "processes", i, gprof_profile_get_n_processes (profile))
    {
      const GprofProcess *process = gprof_profile_get_process (profile, i);

      put_json (json, NULL, "{");
      put_integer (json, "pid", process->pid);
      put_text (json, "name", process->name);
      put_milliseconds (json, "start_ms", process->start);
      put_milliseconds (json, "end_ms", process->end);
      put_text (json, "ending", endings[process->ending]);
      put_number (json, "code", process->ending >= GPROF_ENDING_EXIT ? (double) process->ending_code : NAN);
      end_object (json);
    }
}

static void
add_growth (GprofWriter *json, GprofAnalysis *analysis)
{
  static const char *const units[] = { "number", "bytes", "percent" };
  g_autoptr (GArray) list = gprof_analysis_list_growth (analysis);

  PUT_ARRAY (json, "growth", i, list->len)
    {
      const GprofGrowth *growth = &g_array_index (list, GprofGrowth, i);
      const GprofSeries *series = growth->series;

      put_json (json, NULL, "{");
      put_text (json, "name", series->name);
      put_integer (json, "pid", gprof_profile_get_process (analysis->profile, series->process)->pid);
      put_text (json, "unit", units[series->unit]);
      put_number (json, "per_second", growth->per_second);
      put_milliseconds (json, "over_ms", growth->length);
      put_number (json, "last", series->values[series->length - 1]);
      end_object (json);
    }
}

static void
add_notes (GprofWriter *json, const char *key, GprofProfile *profile, GprofNoteKind kind)
{
  PUT_ARRAY (json, key, i, gprof_profile_get_n_notes (profile))
    {
      const GprofNote *note = gprof_profile_get_note (profile, i);

      if (note->kind != kind)
        continue;
      put_json (json, NULL, "{");
      put_text (json, "key", note->key);
      put_text (json, "text", note->text);
      put_number (json, "pid",
                  note->process != GPROF_NONE
                      ? (double) gprof_profile_get_process (profile, note->process)->pid
                      : NAN);
      if (kind == GPROF_NOTE_LOST_RECORDS || kind == GPROF_NOTE_LOST_DETAIL)
        put_number (json, "count", note->count);
      end_object (json);
    }
}

char *
gprof_report_json (GprofProfile *profile)
{
  g_autoptr (GprofAnalysis) analysis = gprof_analysis_new (profile);
  const GprofProfileInfo *info = gprof_profile_get_info (profile);
  GprofWriter *json = gprof_json_new ("gprofctl-report", LAYOUT_VERSION);

  put_milliseconds (json, "start_ms", info->start);
  put_milliseconds (json, "end_ms", info->end);
  put_milliseconds (json, "interval_ms", info->interval);
  put_text (json, "selection", gprof_profile_lookup_metadata (profile, GPROF_NONE, GPROF_SELECTION_KEY));
  add_times (json, &analysis->times);
  put_milliseconds (json, "paused_ms", analysis->pauses.total);
  add_verdict (json, analysis);
  add_deadlocks (json, analysis);
  add_watched (json, "stalls", analysis, &analysis->stalls, analysis->watches_loop);
  add_watched (json, "starvation", analysis, &analysis->starvations,
               gprof_analysis_watches_sources (analysis));
  add_loops (json, analysis);
  add_watched (json, "frames", analysis, &analysis->frames, analysis->frames.episodes->len > 0);
  add_watched (json, "startup", analysis, &analysis->startups, analysis->startups.episodes->len > 0);
  add_functions (json, analysis);
  add_markers (json, analysis);
  add_waits (json, analysis);
  add_threads (json, analysis);
  add_processes (json, profile);
  add_growth (json, analysis);
  gprof_json_put_heap (json, analysis);
  add_notes (json, "lost_records", profile, GPROF_NOTE_LOST_RECORDS);
  add_notes (json, "lost_detail", profile, GPROF_NOTE_LOST_DETAIL);
  add_notes (json, "warnings", profile, GPROF_NOTE_WARNING);
  add_notes (json, "metadata", profile, GPROF_NOTE_METADATA);
  return gprof_json_finish (json);
}
