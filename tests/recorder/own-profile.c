#include "own-profile.h"

#include "gather/capture/gprof-build-profile-private.h"

void
start_recording (guint64 buffer_size)
{
  g_autoptr (GError) error = NULL;

  g_object_set (gprof_profiler_get_default (), "buffer-size", buffer_size ?: 16 << 20, NULL);
  gprof_profiler_start (gprof_profiler_get_default (), &error);
  g_assert_no_error (error);
}

GprofProfile *
stop_recording (void)
{
  g_autoptr (GError) error = NULL;

  gprof_profiler_stop (gprof_profiler_get_default (), &error);
  g_assert_no_error (error);

  GprofRecording *recording = gprof_recording_copy_own (gprof_now (), &error);
  g_assert_no_error (error);

  GprofProfile *profile = gprof_build_profile (recording, &(GprofBuildOptions){ 0 }, NULL, &error);
  g_assert_no_error (error);
  return profile;
}

GPtrArray *
find_markers (GprofProfile *profile, const char *name)
{
  GPtrArray *found = g_ptr_array_new ();

  for (guint32 thread = 0; thread < gprof_profile_get_n_threads (profile); thread++)
    for (guint32 i = 0; i < gprof_profile_get_thread (profile, thread)->n_markers; i++)
      if (name == NULL || g_str_equal (gprof_profile_get_marker (profile, thread, i)->name, name))
        g_ptr_array_add (found, (gpointer) gprof_profile_get_marker (profile, thread, i));
  return found;
}

const GprofMarker *
find_only_marker (GprofProfile *profile, const char *name)
{
  g_autoptr (GPtrArray) found = find_markers (profile, name);

  g_assert_cmpuint (found->len, ==, 1);
  return g_ptr_array_index (found, 0);
}

char *
describe_stack (GprofProfile *profile, guint32 stack)
{
  const GprofStacks *stacks = gprof_profile_get_stacks (profile);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  GString *text = g_string_new (NULL);

  for (; stack != GPROF_NONE; stack = stacks->parents[stack])
    {
      const GprofFrame *frame = gprof_profile_get_frame (profile, stacks->frames[stack]);

      if (frame->inline_depth == 0)
        g_ptr_array_add (names, (gpointer) gprof_profile_get_function (profile, frame->function)->name);
    }
  for (guint i = names->len; i-- > 0;)
    g_string_append_c (g_string_append (text, g_ptr_array_index (names, i)), ';');
  return g_string_free (text, FALSE);
}

guint
count_occurrences (const char *text, const char *part)
{
  guint count = 0;

  for (; *text != '\0'; text++)
    count += *text == *part && strncmp (text, part, strlen (part)) == 0;
  return count;
}

double
sum_cpu_ms (GprofProfile *profile, const char *part)
{
  const GprofSamples *samples = gprof_profile_get_thread (profile, 0)->samples;
  double total = 0;

  for (guint32 i = 0; i < samples->length; i++)
    {
      g_autofree char *stack = describe_stack (profile, samples->stacks[i]);

      if (samples->states[i] == GPROF_SAMPLE_RUNNING && strstr (stack, part) != NULL)
        total += samples->durations[i] / 1e6;
    }
  return total;
}

guint64
count_loss (GprofProfile *profile, const char *cause)
{
  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    if (g_str_equal (gprof_profile_get_note (profile, i)->key, cause))
      return gprof_profile_get_note (profile, i)->count;
  return 0;
}
