/* Says so when “gprofctl record” ran a program that did not do the work itself. */

#include "gprof-cli-advice.h"

#include "gather/rings/gprof-recording-private.h"
#include "libgprof/gprof-parse-private.h"

/* Less may be only the cost of starting and ending processes. */
#define NOTABLE_CPU_TIME (250 * GPROF_MS)

void
gprof_cli_advise_on_handover (char **argv, GprofProfile *profile)
{
  for (guint32 i = 0; i < gprof_profile_get_n_processes (profile); i++)
    {
      const char *id = gprof_profile_lookup_metadata (profile, i, "handed-over-to");

      if (id == NULL)
        continue;

      g_autofree char *command = gprof_quote_arguments (argv);
      gprof_cli_say (_ ("%s only handed over to an instance of %s that was already running."),
                     gprof_profile_get_process (profile, i)->name, id);
      gprof_cli_say (_ ("To record a new one: dbus-run-session -- gprofctl record -- %s"), command);
      gprof_cli_say (_ ("To record the running one, if it has libgprof: gprofctl capture %s --duration 5s"),
                     id);
      return;
    }
}

/* The first word that is an application's id, or a reference such as app/ID/ARCH/BRANCH. */
static char *
find_application (char **words)
{
  for (; *words != NULL; words++)
    {
      const char *start = *words + (g_str_has_prefix (*words, "app/") ? strlen ("app/") : 0);
      g_autofree char *id = g_strndup (start, strcspn (start, "/"));

      /* Flatpak wants three parts, which the value of an option seldom has. */
      if (*id != '-' && g_application_id_is_valid (id) && strchr (id, '.') != strrchr (id, '.'))
        return g_steal_pointer (&id);
    }
  return NULL;
}

void
gprof_cli_advise_on_flatpak (char **argv)
{
  g_autofree char *program = g_path_get_basename (argv[0]);
  char **word = argv + 1;

  while (*word != NULL && **word == '-')
    word++;
  if (!g_str_equal (program, "flatpak") || g_strcmp0 (*word, "run") != 0)
    return;

  g_autofree char *id = find_application (word + 1);
  g_autofree char *rest = gprof_quote_arguments (word + 1);
  if (id == NULL)
    return;

  g_autofree char **first_words =
      memcpy (g_new0 (char *, word - argv + 2), argv, (word - argv + 1) * sizeof *argv);
  first_words[0] = program;
  g_autofree char *start = gprof_quote_arguments (first_words);
  gprof_cli_say ("%s", _ ("“flatpak run” drops the preload module, so the application was not recorded."));
  gprof_cli_say (_ ("If it is built with libgprof, start it with: %s --env=GPROF_STARTUP=1 %s"), start, rest);
  gprof_cli_say (_ ("Then, while it runs: gprofctl capture %s"), id);
}

static gint64
sum_own_cpu (GprofProfile *profile)
{
  gint64 sum = 0, time;

  for (guint32 i = 0; i < gprof_profile_get_n_processes (profile); i++)
    if (gprof_private_parse_duration (gprof_profile_lookup_metadata (profile, i, GPROF_OWN_CPU_KEY) ?: "0",
                                      &time, NULL))
      sum += MIN (time, GPROF_MAX_TIME - sum);
  return sum;
}

static gboolean
was_paused (GprofProfile *profile)
{
  for (guint32 t = 0; t < gprof_profile_get_n_threads (profile); t++)
    for (guint32 i = 0; i < gprof_profile_get_thread (profile, t)->n_markers; i++)
      if (gprof_marker_has_kind (gprof_profile_get_marker (profile, t, i), GPROF_MARKER_KIND_PAUSED))
        return TRUE;
  return FALSE;
}

void
gprof_cli_advise_on_missing_time (gint64 cpu_time, GprofProfile *profile)
{
  double recorded = 0;

  /* These have their own explanations. */
  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    if (gprof_profile_get_note (profile, i)->kind == GPROF_NOTE_LOST_RECORDS)
      return;

  for (guint32 i = 0; i < gprof_profile_get_n_threads (profile); i++)
    {
      const GprofSamples *samples = gprof_profile_get_thread (profile, i)->samples;

      for (guint32 j = 0; j < samples->length; j++)
        recorded += samples->states[j] == GPROF_SAMPLE_RUNNING ? samples->durations[j] : 0;
    }

  /* A tiny process spends much of its time in the kernel, before and after it can be recorded. */
  gint64 allowance = NOTABLE_CPU_TIME + 2 * GPROF_MS * gprof_profile_get_n_processes (profile);
  /* A thread that is killed never reports the time since its last tick. */
  allowance += 4 * GPROF_MS * gprof_profile_get_n_threads (profile);
  cpu_time -= sum_own_cpu (profile);
  if (cpu_time - recorded <= MAX (allowance, cpu_time / 4))
    return;

  gprof_cli_say (_ ("The command used %.2f s of CPU time, and the profile holds only %.2f s."),
                 (double) cpu_time / GPROF_SECOND, recorded / GPROF_SECOND);
  if (was_paused (profile))
    gprof_cli_say ("%s", _ ("The profiler was paused for some of the time."));
  else
    gprof_cli_say (
        "%s", _ ("The cause is not known. Check whether it stops the profiler, or starts programs that are "
                 "static, setuid or sandboxed, or whose environment is cleared."));
}
