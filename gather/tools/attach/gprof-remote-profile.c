/* Describes a process that was sampled from outside, and says what that could not see. */

#include "gprof-remote-profile-private.h"

#include <glib/gi18n-lib.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "gather/rings/gprof-recording-private.h"
#include "gather/rings/gprof-ring-notes-private.h"
#include "gprof-access-private.h"
#include "libgprof/recorder/gprof-probes.h"

static GStrv
read_arguments (pid_t tid)
{
  gsize length = 0;
  g_autofree char *text = gprof_read_process_file (tid, "cmdline", &length);
  g_autoptr (GStrvBuilder) arguments = g_strv_builder_new ();

  for (const char *next = text; next < text + length; next += strlen (next) + 1)
    g_strv_builder_add (arguments, next);
  return g_strv_builder_end (arguments);
}

static char *
read_flatpak_id (pid_t tid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/root/.flatpak-info", tid);
  g_autoptr (GKeyFile) info = g_key_file_new ();

  return g_file_test (path, G_FILE_TEST_IS_REGULAR) &&
                 g_key_file_load_from_file (info, path, G_KEY_FILE_NONE, NULL)
             ? g_key_file_get_string (info, "Application", "name", NULL)
             : NULL;
}

void
gprof_remote_process_clear (GprofRemoteProcess *self)
{
  g_clear_pointer (&self->id, g_free);
  g_clear_pointer (&self->arguments, g_strfreev);
  g_clear_pointer (&self->executable, g_free);
  g_clear_pointer (&self->flatpak_id, g_free);
}

gboolean
gprof_remote_process_identify (GprofRemoteProcess *self)
{
  pid_t tid = gprof_find_live_thread (self->pid);
  g_autofree char *stat_text = gprof_read_process_file (self->pid, "stat", NULL);
  g_autofree char *status = gprof_read_process_file (self->pid, "status", NULL);
  g_autofree char *offsets = gprof_read_process_file (tid, "timens_offsets", NULL);
  g_autofree char *program = g_strdup_printf ("/proc/%d/exe", tid);
  g_autofree char *namespace_path = g_strdup_printf ("/proc/%d/ns/pid", tid);
  g_autofree char *boot_id = gprof_read_boot_id ();
  g_auto (GStrv) arguments = read_arguments (tid);
  struct stat namespace = { 0 };

  /* It has ended meanwhile, or is in the middle of an exec. */
  if (arguments[0] == NULL && self->arguments != NULL)
    return FALSE;

  gprof_remote_process_clear (self);
  stat (namespace_path, &namespace);
  self->parent_pid = (pid_t) gprof_proc_find_number (status, "\nPPid:", 10);
  self->id =
      g_strdup_printf ("%s/%" G_GUINT64_FORMAT "/%d/%" G_GUINT64_FORMAT "/%d", boot_id,
                       (guint64) namespace.st_ino, gprof_proc_find_inner_id (status),
                       g_ascii_strtoull (gprof_proc_find_stat_field (stat_text, 22), NULL, 10), self->pid);
  self->arguments = g_steal_pointer (&arguments);
  self->executable = g_file_read_link (program, NULL);
  self->flatpak_id = read_flatpak_id (tid);
  self->has_own_clock = strpbrk (offsets, "123456789") != NULL;
  return self->arguments[0] != NULL;
}

void
gprof_remote_process_add_row (const GprofRemoteProcess *self, const GprofTimelineContext *context)
{
  g_autofree char *name = gprof_name_process (self->arguments);
  g_autofree char *command_line = gprof_quote_arguments (self->arguments);
  int status = self->wait_status;
  GprofProcess row = { self->id,
                       name,
                       command_line,
                       self->pid,
                       self->parent_pid,
                       0,
                       self->end - context->origin,
                       self->has_ended ? GPROF_ENDING_UNKNOWN : GPROF_ENDING_NONE,
                       0,
                       self->n_stops,
                       self->stop_total,
                       self->stop_min,
                       self->stop_max };

  if (self->has_ended && status >= 0)
    {
      row.ending = WIFSIGNALED (status) ? GPROF_ENDING_SIGNAL : GPROF_ENDING_EXIT;
      row.ending_code = WIFSIGNALED (status) ? WTERMSIG (status) : WEXITSTATUS (status);
    }
  gprof_builder_add_process (context->builder, &row);
}

static void
add_note (const GprofNote *note, gpointer builder)
{
  gprof_builder_add_note (builder, note);
}

static void
add_process_note (const GprofNote *note, gpointer builder)
{
  GprofNote row = *note;

  row.process = 0;
  gprof_builder_add_note (builder, &row);
}

static void
say (GprofBuilder *builder, GprofNoteKind kind, const char *key, const char *text)
{
  if (text != NULL)
    gprof_builder_add_note (builder, &(GprofNote){ kind, 0, key, text });
}

static const char *
describe_probe (const GprofRemoteProcess *self, GprofProbeId id)
{
  if ((self->probes >> id & 1) == 0)
    return "off";
  if (id == GPROF_PROBE_WAITS || (id == GPROF_PROBE_PYTHON && self->python == GPROF_PYTHON_READABLE))
    return "on";
  return id == GPROF_PROBE_PYTHON ? "unavailable: the program has no Python that can be read"
                                  : "unavailable: the process was sampled from outside";
}

static void
add_metadata (const GprofRemoteProcess *self, const GprofTimelineContext *context)
{
  GprofBuilder *builder = context->builder;
  g_autofree char *interval = g_strdup_printf ("%" G_GINT64_FORMAT "us", context->interval / GPROF_US);
  g_autofree char *threshold =
      g_strdup_printf ("%" G_GINT64_FORMAT "us", context->stall_threshold / GPROF_US);

  say (builder, GPROF_NOTE_METADATA, "application-id", self->flatpak_id);
  say (builder, GPROF_NOTE_METADATA, "executable", self->executable);
  say (builder, GPROF_NOTE_METADATA, "tick-source", "ptrace");
  say (builder, GPROF_NOTE_METADATA, "interval", interval);
  say (builder, GPROF_NOTE_METADATA, "stall-threshold", self->has_loop ? threshold : NULL);
  for (GprofProbeId id = 0; id < GPROF_N_PROBES; id++)
    {
      g_autofree char *key = g_strconcat ("probe/", gprof_probe_get_name (id), NULL);

      say (builder, GPROF_NOTE_METADATA, key, describe_probe (self, id));
    }
  gprof_describe_machine (add_note, builder);
}

static void
add_warnings (const GprofRemoteProcess *self, const GprofTimelineContext *context)
{
  GprofBuilder *builder = context->builder;
  gint64 earlier = context->first_stall_start != 0 && !self->has_own_clock
                       ? context->origin - context->first_stall_start
                       : 0;
  g_autofree char *frozen_before =
      g_strdup_printf ("The first stall had already lasted %" G_GINT64_FORMAT " s when the recording began.",
                       earlier / GPROF_SECOND);

  if (earlier >= GPROF_SECOND)
    say (builder, GPROF_NOTE_WARNING, "frozen-before", frozen_before);
  if (self->is_stopped)
    say (builder, GPROF_NOTE_WARNING, "process-stopped",
         N_ ("The process is stopped, by Ctrl-Z, SIGSTOP or a debugger, and was left so. “kill -CONT PID” "
             "lets it go on."));
  if (context->n_unproven_stalls > 0)
    say (builder, GPROF_NOTE_WARNING, "unproven-stalls",
         N_ ("The main loop had no timeout, so from outside one long call of a source looks the same as many "
             "in a "
             "row. A stall may be a source that is always ready."));
  if (self->n_refused > 0)
    say (builder, GPROF_NOTE_WARNING, "not-traceable",
         N_ ("At times a thread could not be read, as when a debugger has it. Its time is then shown as "
             "unsampled."));
  if (self->python == GPROF_PYTHON_UNKNOWN)
    say (builder, GPROF_NOTE_WARNING, "unknown-interpreter",
         N_ ("The profiler does not know this version or build of the interpreter, so stacks lack the "
             "script’s functions."));
  say (builder, GPROF_NOTE_WARNING, "from-outside",
       N_ ("The process was sampled from outside. That does not see frames, stalls shorter than two "
           "intervals, "
           "starvation, who queued a source, who holds a GMutex, D-Bus methods, JavaScript, the names of "
           "stripped "
           "methods, or other processes. “gprofctl record -- COMMAND” sees them."));
}

GprofProfile *
gprof_remote_process_finish (const GprofRemoteProcess *self, const GprofTimelineContext *context)
{
  const GprofLossCount losses[GPROF_N_LOSSES] = { [GPROF_LOSS_STACK_INCOMPLETE] = { self->n_incomplete } };
  g_autofree char *boot_id = gprof_read_boot_id ();

  add_metadata (self, context);
  add_warnings (self, context);
  gprof_describe_losses (losses, add_process_note, context->builder);
  if (self->n_too_deep > 0)
    add_process_note (
        &(GprofNote){
            GPROF_NOTE_LOST_DETAIL, 0, "stack-too-deep",
            N_ ("Stacks of more than 4,096 frames or 1 MiB keep their leaf end, under [truncated]."),
            self->n_too_deep },
        context->builder);
  return gprof_builder_finish (
      context->builder,
      &(GprofProfileInfo){ context->interval,
                           gprof_read_clock (CLOCK_REALTIME) - (gprof_now () - context->origin),
                           context->origin, boot_id, 0, self->end - context->origin });
}
