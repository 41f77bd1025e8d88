/* Finds what the functions of an application's scripts cost, and which of them a source calls. */

#include "gprof-scripts-private.h"

#include "gather/profile/gprof-kinds-private.h"

const char gprof_unknown_script_callback[] = "[script function]";

static guint32
find_script_function (const GprofFrameClasses *classes, guint32 stack)
{
  for (guint depth = 0; stack != GPROF_NONE && depth < GPROF_MAX_SEARCH_DEPTH;
       stack = classes->stacks->parents[stack], depth++)
    {
      guint32 function = gprof_stack_get_leaf (classes, stack);

      if (classes->flags[function] & GPROF_CLASS_LOOP ||
          gprof_stack_find_hidden_loop (classes, stack) != GPROF_NONE)
        break;
      if (classes->flags[function] & GPROF_CLASS_APPLICATION &&
          gprof_profile_get_function (classes->profile, function)->kind == GPROF_FUNCTION_SCRIPT)
        return function;
    }
  return GPROF_NONE;
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE (((const GprofScriptTime *) b)->cpu.time, ((const GprofScriptTime *) a)->cpu.time);
}

GArray *
gprof_analysis_list_script_times (GprofAnalysis *self)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (GprofScriptTime));

  if (!self->classes.has_scripts)
    return rows;

  guint32 n_functions = gprof_profile_get_n_functions (self->profile);
  g_autofree GprofCpuTime *times = g_new0 (GprofCpuTime, n_functions);
  for (guint32 t = 0; t < gprof_profile_get_n_threads (self->profile); t++)
    {
      const GprofSamples *samples = gprof_profile_get_thread (self->profile, t)->samples;

      for (guint32 i = 0, function; i < samples->length; i++)
        if (samples->states[i] == GPROF_SAMPLE_RUNNING &&
            (function = find_script_function (&self->classes, samples->stacks[i])) != GPROF_NONE)
          {
            times[function].time += samples->durations[i];
            times[function].n_samples++;
          }
    }
  for (guint32 i = 0; i < n_functions; i++)
    if (times[i].time > 0)
      g_array_append_vals (rows, &(GprofScriptTime){ i, times[i] }, 1);
  g_array_sort (rows, compare_times);
  return rows;
}

gboolean
gprof_analysis_calls_script (GprofAnalysis *self, const GprofMarker *marker)
{
  return self->classes.has_scripts &&
         g_str_has_prefix (gprof_analysis_get_text (self, marker, GPROF_KEY_CALLBACK), "0x");
}

const char *
gprof_analysis_name_script_callback (GprofAnalysis *self, const GprofEpisode *episode)
{
  if (!gprof_analysis_calls_script (self, episode->marker))
    return gprof_analysis_get_text (self, episode->marker, GPROF_KEY_CALLBACK);

  g_autoptr (GprofBlame) blame = gprof_analysis_blame (self, episode, 1, NULL);
  /* A loop that it ran has callbacks of its own. */
  return blame->callback != GPROF_NONE && blame->by_cause[GPROF_CAUSE_IDLE] < blame->time / 10
             ? gprof_profile_get_function (self->profile, blame->callback)->name
             : gprof_unknown_script_callback;
}
