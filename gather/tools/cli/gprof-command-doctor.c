/* Tries each thing that the profiler needs, for real and on this process. */

#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gather/export/gprof-plugins-private.h"
#include "gather/export/gprof-sink-private.h"
#include "gather/processes/gprof-preloading-private.h"
#include "gather/symbols/gprof-symbol-advice-private.h"
#include "gather/tools/attach/gprof-access-private.h"
#include "gather/tools/read/gprof-read-private.h"
#include "gprof-cli-bus.h"
#include "gprof-commands.h"
#include "libgprof/recorder/gprof-probes.h"

typedef enum
{
  WORKS,
  LIMITED,
  BROKEN,
} Verdict;

/* A check puts what it found into TEXT, with a line for each piece of advice. */
typedef Verdict (*Check) (GString *text);

static Verdict
conclude (Verdict verdict, GString *text, const char *finding, const char *advice)
{
  g_string_append (text, finding);
  if (advice != NULL)
    g_string_append_printf (text, "\n%s", advice);
  return verdict;
}

static gboolean
restart (const char *tick, GError **error)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();

  g_object_set (profiler, "tick", tick, NULL);
  return gprof_profiler_stop (profiler, error) && gprof_profiler_start (profiler, error);
}

static Verdict
check_timers (GString *text)
{
  g_autoptr (GError) error = NULL;

  if (!restart ("timer", &error))
    return conclude (BROKEN, text, error->message, NULL);
  return conclude (WORKS, text, _ ("CPU timers can drive the sampling."), NULL);
}

static Verdict
check_perf (GString *text)
{
  g_autofree char *level = NULL;
  gboolean is_filtered = prctl (PR_GET_SECCOMP) != 0;

  /* A filter may kill the process instead of refusing the call. */
  if (!is_filtered && restart ("perf", NULL))
    return conclude (WORKS, text, _ ("Perf events can drive the sampling."), NULL);

  conclude (LIMITED, text, _ ("Timers are used instead. Totals stay right, but there are fewer stacks."), "");
  g_file_get_contents ("/proc/sys/kernel/perf_event_paranoid", &level, NULL, NULL);
  if (is_filtered)
    g_string_append (text, _ ("A seccomp filter is in force. If it allows perf, set GPROF_TICK=perf."));
  else if (level != NULL && g_ascii_strtoll (level, NULL, 10) > 2)
    g_string_append (text, _ ("To allow perf until the next boot: sudo sysctl kernel.perf_event_paranoid=2"));
  else
    g_string_append (text, _ ("The kernel lacks perf events, or a security policy refuses them."));
  return LIMITED;
}

static void
ignore_variable (const char *name, const char *value, gpointer data)
{
}

static Verdict
check_preloading (GString *text)
{
  g_autoptr (GError) error = NULL;

  if (!gprof_arrange_preload (NULL, ignore_variable, NULL, &error))
    return conclude (BROKEN, text, error->message, NULL);
  return conclude (WORKS, text, _ ("“gprofctl record” has its preload module."), NULL);
}

/* Yama lets a parent attach to its child, so the trial cannot show that. */
static Verdict
check_attaching (GString *text)
{
  g_autofree char *yama = gprof_explain_yama ();
  g_autoptr (GError) error = NULL;
  const char *limit = _ ("“gprofctl record -p” cannot look into a running process.");

  if (yama != NULL)
    return conclude (LIMITED, text, limit, yama);

  pid_t parent = getpid (), child = fork ();
  if (child < 0)
    return conclude (LIMITED, text, _ ("No process could be started for a trial."), g_strerror (errno));
  if (child == 0)
    {
      if (prctl (PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid () == parent)
        pause ();
      _exit (0);
    }

  gboolean works = gprof_check_access (child, &error);
  kill (child, SIGKILL);
  waitpid (child, NULL, 0);
  return works
             ? conclude (WORKS, text, _ ("“gprofctl record -p” can look into your running processes."), NULL)
             : conclude (LIMITED, text, limit, error->message);
}

static Verdict
check_bus (GString *text)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) peers = gprof_peer_list (&error);

  if (peers == NULL)
    return conclude (LIMITED, text, error->message,
                     _ ("To get a bus where there is no desktop: dbus-run-session -- bash"));
  g_string_printf (text, _ ("Processes that can be captured: %u"), peers->len);
  return WORKS;
}

static Verdict
check_exporters (GString *text)
{
  g_auto (GStrv) names = gprof_list_exporters ();
  g_autoptr (GString) problems = g_string_new (NULL);

  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autoptr (GError) error = NULL;

      if (gprof_load_exporter (names[i], &error) != NULL)
        g_string_append_printf (text, "%s%s", text->len > 0 ? ", " : "", names[i]);
      else
        g_string_append_printf (problems, "\n%s", error->message);
    }
  if (text->len == 0)
    return conclude (BROKEN, text, _ ("None can be loaded. Install libgprof again."), problems->str);
  g_string_append (text, problems->str);
  return problems->len > 0 ? LIMITED : WORKS;
}

/* Called by GLib, so the stack passes through the libraries that every application has. */
static gboolean
mark_stack (gpointer unused)
{
  gprof_mark_with_stack ("gprofctl", "doctor");
  return G_SOURCE_REMOVE;
}

static GprofProfile *
profile_this_process (GError **error)
{
  g_autofree char *path = NULL;
  g_autoptr (GAsyncResult) result = NULL;
  int fd = restart ("auto", error) ? g_file_open_tmp ("gprofctl-doctor-XXXXXX", &path, error) : -1;
  GprofProfiler *profiler = gprof_profiler_get_default ();
  GprofProfile *profile = NULL;

  if (fd < 0)
    return NULL;
  close (fd);

  g_autoptr (GFile) file = gprof_local_file_new (path);
  g_idle_add (mark_stack, NULL);
  while (g_main_context_iteration (NULL, FALSE))
    ;
  gprof_gather_async (profiler, GPROF_DEFAULT_EXPORTER, file, NULL, NULL, gprof_cli_keep_result, &result);
  while (result == NULL)
    g_main_context_iteration (NULL, TRUE);
  if (gprof_gather_finish (profiler, result, error))
    profile = gprof_read_profile (file, NULL, error);
  unlink (path);
  return profile;
}

static Verdict
check_symbols (GString *text)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GprofProfile) profile = profile_this_process (&error);

  if (profile == NULL)
    return conclude (BROKEN, text, _ ("A trial capture failed."), error->message);

  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (profile, i);

      if (note->kind == GPROF_NOTE_WARNING && g_str_equal (note->key, GPROF_MISSING_SYMBOLS_KEY))
        return conclude (LIMITED, text,
                         _ ("A trial capture worked, but some of its functions have no names."), note->text);
    }
  return conclude (WORKS, text, _ ("A trial capture worked, and its functions have names."), NULL);
}

/* After the trial capture, whose main loop has given each probe its turn. */
static Verdict
check_probes (GString *text)
{
  static const char *const states[] = { N_ ("off"), N_ ("on"), N_ ("unavailable") };
  Verdict verdict = WORKS;

  for (GprofProbeId id = 0; id < GPROF_N_PROBES; id++)
    {
      const char *reason;
      GprofProbeState state = gprof_probe_get_state (id, &reason);

      g_string_append_printf (text, "%s: %s%s%s\n", gprof_probe_get_name (id), _ (states[state]),
                              reason != NULL ? ": " : "", reason != NULL ? _ (reason) : "");
      if (id == GPROF_PROBE_MAIN_LOOP && reason != NULL)
        verdict = LIMITED;
    }
  return conclude (verdict, text, _ ("That is for gprofctl itself. Each profile lists its program’s."), NULL);
}

static void
print_finding (Verdict verdict, const char *subject, const char *text)
{
  static const char *const verdicts[] = { N_ ("works"), N_ ("limited"), N_ ("broken") };
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);

  g_print ("%s: %s\n", subject, _ (verdicts[verdict]));
  for (guint i = 0; lines[i] != NULL; i++)
    {
      g_autofree char *line = gprof_cli_escape (lines[i]);

      if (*line != '\0')
        g_print ("    %s\n", line);
    }
}

static int
run (const GprofCommand *self, int argc, char **argv)
{
  static const struct
  {
    const char *subject;
    Check check;
  } checks[] = {
    { N_ ("Timers"), check_timers },         { N_ ("Perf"), check_perf },
    { N_ ("Preloading"), check_preloading }, { N_ ("Attaching"), check_attaching },
    { N_ ("Session bus"), check_bus },       { N_ ("Exporters"), check_exporters },
    { N_ ("Symbols"), check_symbols },       { N_ ("Probes"), check_probes },
  };
  Verdict worst = WORKS;

  if (!gprof_cli_parse (self, NULL, 0, 0, &argc, &argv))
    return GPROF_CLI_EXIT_USAGE;

  for (guint i = 0; i < G_N_ELEMENTS (checks); i++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      Verdict verdict = checks[i].check (text);

      print_finding (verdict, _ (checks[i].subject), text->str);
      worst = MAX (worst, verdict);
    }
  gprof_profiler_stop (gprof_profiler_get_default (), NULL);
  return worst == BROKEN ? GPROF_CLI_EXIT_FAILURE : 0;
}

const GprofCommand gprof_command_doctor = {
  .name = "doctor",
  .summary = N_ ("Say what works on this machine, and what to do about the rest"),
  .examples = "  gprofctl doctor",
  .run = run,
};
