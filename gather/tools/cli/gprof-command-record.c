/* gprofctl record: runs a program and saves its profile. */

#include <errno.h>
#include <unistd.h>

#include "gather/capture/gprof-stall-metadata-private.h"
#include "gather/capture/gprof-stall-saver-private.h"
#include "gather/export/gprof-plugins-private.h"
#include "gather/processes/gprof-collector-private.h"
#include "gather/processes/gprof-preloading-private.h"
#include "gather/rings/gprof-loaded-files-private.h"
#include "gprof-cli-advice.h"
#include "gprof-cli-attach.h"
#include "gprof-cli-guest.h"
#include "gprof-cli-output.h"
#include "gprof-cli-report.h"
#include "gprof-commands.h"
#include "libgprof/gprof-options-private.h"
#include "libgprof/gprof-parse-private.h"
#include "libgprof/recorder/gprof-handoff.h"
#include "libgprof/recorder/gprof-probes.h"

#define FRAME_POLL (10 * GPROF_MS)
#define STALL_POLL (250 * GPROF_MS)
#define END_POLL (100 * GPROF_MS)
/* How long we wait before we say for what. */
#define FRAME_PATIENCE (5 * GPROF_SECOND)
#define END_PATIENCE (2 * GPROF_SECOND)
#define LONGEST_WAIT (3600 * GPROF_SECOND)

typedef struct
{
  char *settings[GPROF_N_SETTINGS];
  char *duration_text;
  char *pid;
  char *until;
  char *stall_dir;
  gboolean heap;
  gboolean children;
  gboolean debuginfod;
  gboolean quiet;

  char **argv;
  gint64 duration;
  GprofCliOutput *output;
  GStrv environment;
  GprofMode mode;
  char *name;
  const char *obstacle;
  GprofGuest guest;
  GprofCollector *collector;
  GprofStallTrigger stalls;
  /* When the last stall file was taken, or the guest was started. */
  gint64 last_saved;
  GprofCollectorNews news;
  gboolean has_profile;
} Record;

static void
record_clear (Record *self)
{
  for (guint i = 0; i < GPROF_N_SETTINGS; i++)
    g_free (self->settings[i]);
  g_free (self->duration_text);
  g_free (self->pid);
  g_free (self->until);
  g_free (self->stall_dir);
  g_free (self->name);
  g_strfreev (self->environment);
  gprof_guest_clear (&self->guest);
  gprof_cli_output_free (self->output);
  g_clear_pointer (&self->collector, gprof_collector_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Record, record_clear)

static void
set_variable (const char *name, const char *value, gpointer data)
{
  Record *self = data;

  self->environment = g_environ_setenv (self->environment, name, value, TRUE);
}

/* A wrong variable is refused like a wrong option, and before the guest runs. */
static gboolean
apply_settings (Record *self, GError **error)
{
  GprofSettings settings = gprof_settings_from_environment (NULL, 0);

  for (GprofSetting setting = 0; setting < GPROF_N_SETTINGS; setting++)
    {
      const char *variable = gprof_setting_get_variable (setting);
      const char *inherited = g_getenv (variable), *text = self->settings[setting];

      if (text == NULL && (inherited == NULL || *inherited == '\0'))
        continue;
      if (!gprof_private_parse_setting (&settings, setting, text ?: inherited, error))
        {
          if (text == NULL)
            g_prefix_error (error, "%s: ", variable);
          return FALSE;
        }
      set_variable (variable, text ?: inherited, self);
    }
  self->mode = settings.mode;
  /* Before 2.76, GLib would cut small blocks out of slabs, and whoever needs a new slab would get the blame.
   */
  if ((gprof_settings_get_probes (&settings) >> GPROF_PROBE_HEAP & 1) != 0)
    self->environment = g_environ_setenv (self->environment, "G_SLICE", "always-malloc", FALSE);
  if (self->until != NULL && (settings.probes >> GPROF_PROBE_FRAMES & 1) == 0)
    {
      g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION,
                           _ ("--until needs the probe “frames”"));
      return FALSE;
    }
  return TRUE;
}

static gboolean
check_ending (Record *self, GError **error)
{
  if (self->duration_text != NULL &&
      !gprof_private_parse_duration (self->duration_text, &self->duration, error))
    return FALSE;
  if (self->duration_text != NULL && self->duration == 0)
    g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                         _ ("--duration must be more than zero"));
  else if (self->until != NULL && !g_str_equal (self->until, "first-frame"))
    g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, _ ("--until takes first-frame"));
  else
    return TRUE;
  return FALSE;
}

static gboolean
check_stall_dir (Record *self, GError **error)
{
  if (self->stall_dir == NULL ||
      (g_mkdir_with_parents (self->stall_dir, 0700) == 0 && access (self->stall_dir, W_OK) == 0))
    return TRUE;

  int code = errno;
  g_autofree char *shown = g_filename_display_name (self->stall_dir);
  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code), _ ("Cannot save stalls in %s: %s"), shown,
               g_strerror (code));
  return FALSE;
}

static gboolean
prepare_environment (Record *self, const char *command, GError **error)
{
  g_autofree char *path = g_find_program_in_path (command);
  g_autofree char *pid = g_strdup_printf ("%d", getpid ());
  gboolean loader_warns = FALSE;
  char socket_name[64];

  gprof_loaded_files_start_keeping ();
  self->collector = gprof_collector_new (gprof_handoff_listen (socket_name), error);
  if (self->collector == NULL || !apply_settings (self, error))
    return FALSE;

  set_variable ("GPROF_STARTUP", "1", self);
  set_variable (GPROF_RECORD_VARIABLE, socket_name, self);
  self->environment = g_environ_unsetenv (self->environment, GPROF_ONLY_CHILD_VARIABLE);
  /* We save the stalls, so the guest need not. */
  self->environment = g_environ_unsetenv (self->environment, "GPROF_STALL_DIR");
  if (!self->children)
    set_variable (GPROF_ONLY_CHILD_VARIABLE, pid, self);

  g_auto (GStrv) before = g_strdupv (self->environment);
  self->obstacle = path != NULL ? gprof_guest_find_obstacle (path, &loader_warns) : NULL;
  return loader_warns || gprof_arrange_preload (before, set_variable, self, error);
}

static GprofRecording *
copy_rings (Record *self, gint64 since)
{
  GprofRecording *recording = gprof_recording_new ();

  gprof_collector_copy (self->collector, recording, since, gprof_now ());
  return recording;
}

static void
save_stall_if_due (Record *self, const GprofCollectorNews *news, gboolean is_last)
{
  GprofLatestStall latest = { news->stall_serial, news->stall_start, news->stall_end };
  g_autoptr (GError) error = NULL;
  gint64 since;

  if (self->stall_dir == NULL || !gprof_stall_is_due (&self->stalls, &latest, gprof_now (), is_last, &since))
    return;

  GVariant *options = g_variant_new_parsed ("{'redact': <%b>}", gprof_should_redact_stalls (self->mode));
  g_auto (GprofOutput) output = { .folder = self->stall_dir,
                                  self->name,
                                  GPROF_STALL_REASON,
                                  .exporter = GPROF_DEFAULT_EXPORTER,
                                  g_variant_ref_sink (options),
                                  GPROF_SINK_COMPRESS };
  gint64 now = gprof_now ();
  GprofRecording *recording = copy_rings (self, since);

  gprof_add_stall_metadata (recording, self->name, now - self->last_saved);
  self->last_saved = now;
  g_autoptr (GprofProfile) profile =
      gprof_save_recording (recording, &(GprofSaveOptions){ { .since = since }, &output, 1 }, NULL, &error);
  if (profile == NULL)
    gprof_cli_say ("%s", error->message);
  else if (!self->quiet)
    gprof_cli_say (_ ("Saved a stall as %s"), g_file_peek_path (output.file));
}

static const char *
explain_absence (Record *self, const GprofCollectorNews *news)
{
  return *news->failure != '\0' ? news->failure
                                : self->obstacle ?: _ ("it did not load the preload module, or ended before that");
}

static void
say_that_no_frame_came (Record *self, const GprofCollectorNews *news)
{
  if (news->has_first)
    gprof_cli_say (_ ("Still waiting for the first frame of %s. Only frames of GTK 3 and 4 are seen. "
                      "Ctrl-C ends it and writes the profile"),
                   self->name);
  else
    gprof_cli_say (_ ("Still waiting for the first frame of %s, which is not being recorded: %s"), self->name,
                   explain_absence (self, news));
}

/* Until the guest ends, or the user's condition holds. */
static GprofCollectorNews
follow_guest (Record *self)
{
  gint64 deadline = self->duration != 0 ? gprof_now () + self->duration : G_MAXINT64;
  gint64 period = self->until != NULL ? FRAME_POLL : self->stall_dir != NULL ? STALL_POLL : LONGEST_WAIT;
  gint64 reminder = self->until != NULL ? gprof_now () + FRAME_PATIENCE : G_MAXINT64;

  for (;;)
    {
      gboolean has_ended = gprof_guest_wait (&self->guest, MIN (period, deadline - gprof_now ()));

      if (has_ended)
        gprof_collector_set_first_status (self->collector, self->guest.wait_status);

      GprofCollectorNews news = gprof_collector_get_news (self->collector);
      gboolean is_over = has_ended || gprof_now () >= deadline ||
                         (self->until != NULL && news.has_drawn && !news.is_learning);
      save_stall_if_due (self, &news, is_over);
      if (is_over)
        return news;
      if (gprof_now () >= reminder)
        {
          say_that_no_frame_came (self, &news);
          reminder = G_MAXINT64;
        }
    }
}

/* It polls, since opening a viewer may have made GLib take SIGCHLD for itself. */
static void
wait_for_end (Record *self)
{
  gint64 reminder = gprof_now () + END_PATIENCE;

  while (!gprof_guest_wait (&self->guest, END_POLL))
    if (gprof_now () >= reminder)
      {
        gprof_cli_say (_ ("Waiting for %s, which has not ended after SIGTERM. “kill -KILL %d” ends it"),
                       self->name, self->guest.pid);
        reminder = G_MAXINT64;
      }
}

static void
explain (GprofProfile *profile, gpointer data)
{
  Record *self = data;
  const GprofCollectorNews *news = &self->news;

  self->has_profile = profile != NULL;
  if (profile != NULL && !self->quiet)
    gprof_cli_print_summary (profile);
  if (!news->has_first)
    gprof_cli_say (_ ("Nothing of %s was recorded: %s"), self->name, explain_absence (self, news));
  if (profile != NULL)
    gprof_cli_advise_on_handover (self->argv, profile);
  if (profile != NULL && self->children && news->has_first)
    gprof_cli_advise_on_missing_time (self->guest.cpu_time, profile);
  gprof_cli_advise_on_flatpak (self->argv);
  if (self->until != NULL && !news->has_drawn)
    gprof_cli_say (_ ("%s drew no frame"), self->name);
}

/* Returns FALSE when we have failed, and not merely found a program that cannot be recorded. */
static gboolean
write_and_free (Record *self, GprofRecording *recording)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *rescued = NULL;
  const GprofSaveOptions options = {
    { .debuginfod = self->debuginfod, .owns_environment = TRUE }, .built = explain, self, &rescued
  };

  if (gprof_cli_output_save (self->output, recording, options, &error))
    return TRUE;
  if (!self->has_profile)
    explain (NULL, self);
  if (!self->has_profile && !self->news.has_first)
    return *self->news.failure == '\0';

  gprof_cli_say ("%s", error->message);
  if (rescued != NULL)
    gprof_cli_say ("%s", rescued);
  return FALSE;
}

static int
record (Record *self)
{
  g_autoptr (GError) error = NULL;
  int status = GPROF_CLI_EXIT_FAILURE;

  if (!check_ending (self, &error) || !prepare_environment (self, self->argv[0], &error) ||
      !gprof_cli_output_prepare (self->output, "profile", &error) || !check_stall_dir (self, &error))
    return gprof_cli_fail (error);
  if (!gprof_guest_spawn (&self->guest, self->argv, self->environment, &status, &error))
    {
      gprof_cli_say ("%s", error->message);
      return status;
    }
  /* Without its thread, the collector still takes the rings in at the end. */
  gprof_collector_start (self->collector, self->guest.pid, NULL);

  self->last_saved = gprof_now ();
  self->news = follow_guest (self);
  GprofRecording *recording = copy_rings (self, 0);
  gboolean is_cut_short = !self->guest.has_ended;
  if (is_cut_short)
    gprof_guest_end (&self->guest);

  gboolean has_written = write_and_free (self, recording);
  wait_for_end (self);
  status = gprof_guest_get_status (&self->guest);
  if (is_cut_short && status == 128 + SIGTERM)
    status = 0;
  return status == 0 && !has_written ? GPROF_CLI_EXIT_FAILURE : status;
}

static int
record_process (Record *self, gboolean has_command)
{
  g_autoptr (GError) error = NULL;
  const char *misfit = has_command               ? "COMMAND"
                       : self->until != NULL     ? "--until"
                       : self->stall_dir != NULL ? "--stall-dir"
                                                 : NULL;

  if (misfit != NULL)
    g_set_error (&error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, _ ("-p does not go with %s"), misfit);
  if (error != NULL || !check_ending (self, &error))
    return gprof_cli_fail (error);
  return gprof_cli_record_process (&(GprofCliAttachment){ self->pid, self->settings, self->duration,
                                                          self->debuginfod, self->quiet, self->output });
}

static int
run (const GprofCommand *command, int argc, char **argv)
{
  g_auto (Record) self = { .children = TRUE,
                           .output = gprof_cli_output_new (),
                           .environment = g_get_environ () };
  const GOptionEntry entries[] = {
    { "pid", 'p', 0, G_OPTION_ARG_FILENAME, &self.pid,
      N_ ("Record this running process instead of a COMMAND, and leave it running"), "PID" },
    { "mode", 0, 0, G_OPTION_ARG_FILENAME, &self.settings[GPROF_SETTING_MODE],
      N_ ("Sample all the time, or only while the main loop is slow"), "full|stalls" },
    { "interval", 0, 0, G_OPTION_ARG_FILENAME, &self.settings[GPROF_SETTING_INTERVAL],
      N_ ("CPU time between samples (default: 1ms)"), N_ ("TIME") },
    { "buffer-size", 0, 0, G_OPTION_ARG_FILENAME, &self.settings[GPROF_SETTING_BUFFER_SIZE],
      N_ ("Each process’s ring (default: 16M)"), N_ ("SIZE") },
    { "tick", 0, 0, G_OPTION_ARG_FILENAME, &self.settings[GPROF_SETTING_TICK],
      N_ ("The tick source: auto, perf or timer"), N_ ("SOURCE") },
    { "stall", 0, 0, G_OPTION_ARG_FILENAME, &self.settings[GPROF_SETTING_STALL],
      N_ ("A longer turn of the main loop is a stall (default: 50ms)"), N_ ("TIME") },
    { "probes", 0, 0, G_OPTION_ARG_FILENAME, &self.settings[GPROF_SETTING_PROBES],
      N_ ("Switch probes on or off, as in gtk-marks,-frames"), N_ ("LIST") },
    { "heap", 0, 0, G_OPTION_ARG_NONE, &self.heap, N_ ("Sample allocations and count live objects") },
    { "heap-interval", 0, 0, G_OPTION_ARG_FILENAME, &self.settings[GPROF_SETTING_HEAP_INTERVAL],
      N_ ("The same, with this many bytes between samples (default: 64K)"), N_ ("SIZE") },
    { "stall-dir", 0, 0, G_OPTION_ARG_FILENAME, &self.stall_dir,
      N_ ("Also save the seconds around each stall here"), N_ ("FOLDER") },
    { "duration", 0, 0, G_OPTION_ARG_FILENAME, &self.duration_text,
      N_ ("Write the profile after this time, and end COMMAND"), N_ ("TIME") },
    { "until", 0, 0, G_OPTION_ARG_FILENAME, &self.until, N_ ("The same, once GTK has drawn"), "first-frame" },
    { "no-children", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &self.children,
      N_ ("Leave out the processes that COMMAND starts") },
    { "debuginfod", 0, 0, G_OPTION_ARG_NONE, &self.debuginfod,
      N_ ("Download missing symbols from DEBUGINFOD_URLS") },
    { "quiet", 'q', 0, G_OPTION_ARG_NONE, &self.quiet, N_ ("Print no summary") },
    { NULL },
  };

  gprof_guest_init (&self.guest);
  if (!gprof_cli_parse (command,
                        (const GOptionEntry *[]){ gprof_cli_output_get_entries (self.output), entries, NULL },
                        0, G_MAXINT, &argc, &argv))
    return GPROF_CLI_EXIT_USAGE;
  if (self.heap || self.settings[GPROF_SETTING_HEAP_INTERVAL] != NULL)
    self.settings[GPROF_SETTING_HEAP] = g_strdup ("1");
  if (self.pid != NULL)
    return record_process (&self, argc > 1);
  if (argc == 1)
    {
      gprof_cli_say (_ ("Usage: %s %s"), g_get_prgname (), command->arguments);
      return GPROF_CLI_EXIT_USAGE;
    }

  const char *inherited_dir = g_getenv ("GPROF_STALL_DIR");
  if (self.stall_dir == NULL && inherited_dir != NULL && *inherited_dir != '\0')
    self.stall_dir = g_strdup (inherited_dir);
  self.name = g_filename_display_basename (argv[1]);
  self.argv = argv + 1;
  return record (&self);
}

const GprofCommand gprof_command_record = {
  "record",
  "-- COMMAND… | -p PID",
  N_ ("Write a profile of a program and its children, or of a running process"),
  "  gprofctl record -- gtk4-demo\n"
  "  gprofctl record -o run.html -o run.json --interval 500us -- ./my-app --flag\n"
  "  gprofctl record -p 4242 --duration 5s\n"
  "  gprofctl record --until first-frame -- ./my-app",
  run,
};
