/* gprofctl record -p: records a running process, through its own profiler if it has one and else from
 * outside. */

#include "gprof-cli-attach.h"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gather/export/gprof-plugins-private.h"
#include "gather/processes/gprof-process-exit-private.h"
#include "gather/profile/gprof-kinds-private.h"
#include "gather/tools/attach/gprof-access-private.h"
#include "gather/tools/attach/gprof-remote-profile-private.h"
#include "gather/tools/attach/gprof-sampler-private.h"
#include "gather/tools/read/gprof-read-private.h"
#include "gprof-cli-capture.h"
#include "gprof-cli-report.h"
#include "libgprof/gprof-options-private.h"
#include "libgprof/recorder/signal/gprof-clock.h"

#define LONGEST_WAIT (250 * GPROF_MS)
#define FREEZE_NOTICE (1100 * GPROF_MS)

static const int caught_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGTSTP };
static volatile sig_atomic_t is_interrupted, is_to_suspend;

typedef struct
{
  const GprofCliAttachment *request;
  pid_t pid;
  int pidfd;
  GprofSettings settings;
  gint64 deadline;
  struct sigaction given[G_N_ELEMENTS (caught_signals)];
} Session;

static void
note_signal (int number)
{
  *(number == SIGTSTP ? &is_to_suspend : &is_interrupted) = TRUE;
}

static void
begin (Session *self)
{
  for (gsize i = 0; i < G_N_ELEMENTS (caught_signals); i++)
    {
      sigaction (caught_signals[i], NULL, &self->given[i]);
      /* As under nohup. */
      if (caught_signals[i] != SIGHUP || self->given[i].sa_handler != SIG_IGN)
        sigaction (caught_signals[i],
                   &(struct sigaction){ .sa_handler = note_signal, .sa_flags = SA_RESTART }, NULL);
    }
  self->deadline = self->request->duration != 0 ? gprof_now () + self->request->duration : G_MAXINT64;
}

/* Whatever the user does after this is in the profile. */
static void
announce (const Session *self, const char *how)
{
  g_autofree char *name = gprof_read_process_file (self->pid, "comm", NULL);

  if (!self->request->quiet)
    gprof_cli_say (how, g_strchomp (name), self->pid);
}

static void
restore_signals (const Session *self)
{
  for (gsize i = 0; i < G_N_ELEMENTS (caught_signals); i++)
    sigaction (caught_signals[i], &self->given[i], NULL);
}

/* Returns FALSE once the recording is to end. Ctrl-Z waits until SAMPLER, which may be NULL, has no thread
 * stopped. */
static gboolean
wait_until (const Session *self, gint64 time, GprofSampler *sampler)
{
  for (gint64 left; !is_interrupted && (left = MIN (time, self->deadline) - gprof_now ()) > 0;)
    {
      struct timespec timeout = gprof_timespec (MIN (left, LONGEST_WAIT));

      if (ppoll (&(struct pollfd){ self->pidfd, POLLIN }, 1, &timeout, NULL) > 0 ||
          gprof_process_exit_is_gone (self->pid))
        return FALSE;
      if (is_to_suspend && (sampler == NULL || gprof_sampler_settle (sampler)))
        {
          is_to_suspend = FALSE;
          raise (SIGSTOP);
        }
    }
  return !is_interrupted && gprof_now () < self->deadline;
}

static void
explain (GprofProfile *profile, gpointer data)
{
  const Session *self = data;

  if (self->request->quiet)
    return;
  gprof_cli_print_summary (profile);
  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (profile, i);

      if (note->kind == GPROF_NOTE_WARNING &&
          gprof_name_is_listed (GPROF_REMOTE_WARNINGS, note->key, strlen (note->key)))
        gprof_cli_say ("%s", _ (note->text));
    }
}

static gboolean
check_settings_for_outside (const Session *self, GError **error)
{
  for (GprofSetting setting = 0; setting < GPROF_N_SETTINGS; setting++)
    if (self->request->settings[setting] != NULL && setting != GPROF_SETTING_INTERVAL &&
        setting != GPROF_SETTING_STALL && setting != GPROF_SETTING_PROBES)
      {
        g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                     _ ("--%s needs a profiler in the process, and %d has none on the bus"),
                     gprof_setting_get_name (setting), self->pid);
        return FALSE;
      }
  return TRUE;
}

/* Each library in a stack stays open. */
static void
allow_more_files (void)
{
  struct rlimit limit;

  if (getrlimit (RLIMIT_NOFILE, &limit) == 0)
    setrlimit (RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static int
record_from_outside (Session *self)
{
  const GprofCliAttachment *request = self->request;
  g_autoptr (GError) error = NULL;
  g_autoptr (GprofSampler) sampler = gprof_sampler_new (self->pid, &self->settings, &error);
  gboolean tells_of_freeze = !request->quiet && request->duration == 0;

  if (sampler == NULL || !check_settings_for_outside (self, &error))
    return gprof_cli_fail (error);

  allow_more_files ();
  begin (self);

  gint64 next = gprof_sampler_run_round (sampler);
  announce (self, _ ("Sampling %s (%d) from outside. Ctrl-C writes the profile"));
  for (; next != 0 && wait_until (self, next, sampler); next = gprof_sampler_run_round (sampler))
    if (tells_of_freeze && gprof_sampler_measure_turn (sampler) > FREEZE_NOTICE)
      {
        gprof_cli_say (_ ("Its main loop has been frozen for a second. Ctrl-C shows where"));
        tells_of_freeze = FALSE;
      }
  /* This accounts for the time since the last. */
  gprof_sampler_run_round (sampler);

  GprofRecording *recording = gprof_sampler_finish (sampler, self->pidfd, &error);
  g_auto (GStrv) debug_dirs = gprof_sampler_list_debug_dirs (sampler);
  g_autofree char *rescued = NULL;
  const GprofSaveOptions options = { { .debuginfod = request->debuginfod,
                                       .owns_environment = TRUE,
                                       .debug_dirs = (const char *const *) debug_dirs },
                                     .built = explain,
                                     self,
                                     &rescued };

  restore_signals (self);
  if (recording != NULL && gprof_cli_output_save (request->output, recording, options, &error))
    return 0;
  gprof_cli_say ("%s", error->message);
  if (rescued != NULL)
    gprof_cli_say ("%s", rescued);
  return GPROF_CLI_EXIT_FAILURE;
}

/* Most processes have no libgprof, and are not worth a search of the bus. A stopped one would not answer. */
static GprofPeer *
find_profiler (pid_t pid)
{
  g_autofree char *maps = gprof_read_process_file (pid, "maps", NULL);
  g_autofree char *target = g_strdup_printf ("%d", pid);
  char state = gprof_read_process_state (pid);

  if (strstr (maps, "/libgprof-1.so") == NULL || state == '\0' || g_ascii_tolower (state) == 't')
    return NULL;

  g_autoptr (GprofPeer) peer = gprof_peer_find (target, NULL);
  /* Somebody has a use for the pause. */
  return peer != NULL && !g_str_equal (gprof_peer_get_text (peer, "state"), "paused")
             ? g_steal_pointer (&peer)
             : NULL;
}

static gboolean
call (const GprofPeer *peer, const char *method, GVariant *arguments, GError **error)
{
  g_autoptr (GVariant) reply = gprof_peer_call (peer, method, arguments, "()", NULL, NULL, error);

  return reply != NULL;
}

static gboolean
start_profiler (const Session *self, const GprofPeer *peer, gboolean is_recording, GError **error)
{
  g_autoptr (GVariantDict) options = g_variant_dict_new (NULL);

  for (GprofSetting setting = 0; setting < GPROF_N_SETTINGS; setting++)
    if (self->request->settings[setting] != NULL && is_recording)
      gprof_cli_say (_ ("Process %d is already recording, so --%s has no effect"), self->pid,
                     gprof_setting_get_name (setting));
    else if (self->request->settings[setting] != NULL)
      g_variant_dict_insert (options, gprof_setting_get_name (setting), "s",
                             self->request->settings[setting]);
  return is_recording ||
         call (peer, "Start", g_variant_new ("(@a{sv})", g_variant_dict_end (options)), error);
}

static gboolean
record_from_inside (Session *self, const GprofPeer *peer, GError **error)
{
  gboolean is_recording = g_str_equal (gprof_peer_get_text (peer, "state"), "recording");
  g_autoptr (GVariantDict) options = g_variant_dict_new (NULL);

  if (!start_profiler (self, peer, is_recording, error))
    return FALSE;

  gint64 start = gprof_now ();
  begin (self);
  announce (self, _ ("Recording %s (%d) with its own profiler. Ctrl-C writes the profile"));
  wait_until (self, G_MAXINT64, NULL);
  restore_signals (self);

  g_autofree char *length = g_strdup_printf ("%" G_GINT64_FORMAT "us", (gprof_now () - start) / GPROF_US + 1);
  if (is_recording)
    g_variant_dict_insert (options, "last", "s", length);
  else if (!call (peer, "Stop", NULL, error))
    return FALSE;
  g_variant_dict_insert (options, "debuginfod", "b", self->request->debuginfod);

  g_autoptr (GInputStream) exported = gprof_peer_capture (peer, GPROF_DEFAULT_EXPORTER, options, error);
  g_autoptr (GprofProfile) profile =
      exported != NULL ? gprof_read_profile_from_stream (exported, gprof_cli_get_monitor (), error) : NULL;
  if (profile != NULL && !self->request->quiet)
    gprof_cli_print_summary (profile);
  return profile != NULL && gprof_cli_output_write (self->request->output, profile, error);
}

static gboolean
read_request (Session *self, GError **error)
{
  guint64 pid;

  if (!g_ascii_string_to_unsigned (self->request->pid, 10, 1, G_MAXINT32, &pid, NULL))
    {
      g_autofree char *shown = g_filename_display_name (self->request->pid);

      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                   _ ("-p takes one process id, not “%s”. “pidof NAME” finds a program’s"), shown);
      return FALSE;
    }
  self->pid = (pid_t) pid;
  self->settings = gprof_settings_from_environment (NULL, 0);
  /* The variable is meant for ticks, which cost far less than stops. */
  self->settings.interval = GPROF_DEFAULT_REMOTE_INTERVAL;
  for (GprofSetting setting = 0; setting < GPROF_N_SETTINGS; setting++)
    if (self->request->settings[setting] != NULL &&
        !gprof_private_parse_setting (&self->settings, setting, self->request->settings[setting], error))
      return FALSE;
  return gprof_cli_output_prepare (self->request->output, "profile", error);
}

int
gprof_cli_record_process (const GprofCliAttachment *request)
{
  g_autoptr (GError) error = NULL;
  Session self = { request };

  if (!read_request (&self, &error))
    return gprof_cli_fail (error);

  self.pidfd = gprof_process_exit_open (-1, self.pid);

  g_autoptr (GprofPeer) peer = find_profiler (self.pid);
  int status = peer == NULL                               ? record_from_outside (&self)
               : record_from_inside (&self, peer, &error) ? 0
                                                          : gprof_cli_fail (error);
  if (self.pidfd >= 0)
    close (self.pidfd);
  return status;
}
