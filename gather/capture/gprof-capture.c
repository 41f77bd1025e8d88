/* One capture of this process, from the request to the written profile. */

#include "gprof-capture-private.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <stdatomic.h>

#include "gather/processes/gprof-children-private.h"
#include "gprof-capture-options-private.h"
#include "gprof-delegate-private.h"
#include "gprof-error.h"
#include "gprof-memory-private.h"
#include "gprof-recording-hold-private.h"
#include "gprof-snapshot-private.h"
#include "gprof-stall-metadata-private.h"
#include "gprof-summary-private.h"
#include "gprof-thread-private.h"
#include "gprof-worker-private.h"
#include "libgprof/gprof-paths-private.h"
#include "libgprof/recorder/signal/gprof-base.h"

#define PROGRESS_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)
#define MAX_WARNINGS 32

typedef struct
{
  GprofJob job;
  /* Owns what it points to. */
  GprofCaptureRequest request;
  GprofCaptureOptions options;
  GprofOutput output;
  /* Where the profile ends, in nanoseconds on the monotonic clock; G_MAXINT64 until that is known. */
  gint64 end;
  GprofSnapshot *snapshot;

  GprofMonitor monitor;
  const char *stage;
  double fraction;
  gint64 next_progress;
  GPtrArray *warnings;
} Capture;

static _Atomic guint n_pending;

guint
gprof_capture_count_pending (void)
{
  return n_pending;
}

static gboolean
check_room (guint n_others, GError **error)
{
  if (n_others >= GPROF_MAX_CAPTURES)
    g_set_error (error, GPROF_ERROR, GPROF_ERROR_LIMIT,
                 _ ("Too many captures are waiting (the limit is %d); try again when one has finished"),
                 GPROF_MAX_CAPTURES);
  return n_others < GPROF_MAX_CAPTURES;
}

gboolean
gprof_capture_check_room (GError **error)
{
  return check_room (n_pending, error);
}

static void
report_progress (const char *stage, double fraction, gpointer data)
{
  Capture *self = data;
  gint64 now = g_get_monotonic_time ();
  gboolean is_milestone = g_strcmp0 (stage, self->stage) != 0 || (fraction == 1 && self->fraction < 1);

  if (self->request.progress == NULL || (!is_milestone && now < self->next_progress))
    return;
  self->stage = g_intern_string (stage);
  self->fraction = fraction;
  self->next_progress = now + PROGRESS_INTERVAL;
  self->request.progress (self->stage, fraction, self->request.data);
}

static void
keep_warning (const char *message, gpointer data)
{
  Capture *self = data;

  if (self->warnings->len < MAX_WARNINGS)
    g_ptr_array_add (self->warnings, g_strdup (message));
}

static void
end_hold (Capture *self)
{
  if (self->request.has_hold)
    gprof_recording_hold_end ();
  self->request.has_hold = FALSE;
}

static void
finish (Capture *self, GVariant *summary, const GError *error)
{
  GprofCaptureRequest *request = &self->request;
  gboolean made_file = error == NULL && request->target == GPROF_CAPTURE_TO_FOLDER;
  g_autofree char *path = made_file ? g_file_get_path (self->output.file) : NULL;

  end_hold (self);
  g_clear_pointer (&self->snapshot, gprof_private_snapshot_free);
  gprof_output_clear (&self->output);
  n_pending--;
  request->done (&(GprofCaptureResult){ summary, path, error }, request->data);

  g_clear_object (&request->cancellable);
  g_free ((char *) request->folder);
  g_free ((char *) request->exporter);
  g_ptr_array_unref (self->warnings);
  g_free (self);
}

static void
abandon (GprofJob *job, const GError *reason)
{
  finish ((Capture *) job, NULL, reason);
}

static void
add_note (const GprofNote *note, gpointer recording)
{
  gprof_recording_add_note (recording, note);
}

static GprofRecording *
copy_ring (Capture *self, GError **error)
{
  gboolean is_stale;
  gint64 until;
  GVariant *metadata = gprof_snapshot_wait (self->snapshot, &until, &is_stale);

  self->end = MIN (until, self->end);
  GprofRecording *recording = gprof_recording_copy_own_part (self->request.since, self->options.last,
                                                             self->end, gprof_children_copy, error);
  GprofNote note = { GPROF_NOTE_METADATA };
  GVariantIter iter;

  if (recording != NULL && self->request.has_hold)
    add_note (&(GprofNote){ .kind = GPROF_NOTE_METADATA, .key = "mode", .text = "full" }, recording);
  end_hold (self);
  if (recording == NULL)
    return NULL;

  gprof_memory_set_capture (gprof_recording_get_size (recording));
  g_variant_iter_init (&iter, metadata);
  while (g_variant_iter_next (&iter, "{&s&s}", &note.key, &note.text))
    add_note (&note, recording);
  if (is_stale)
    add_note (&(GprofNote){ .kind = GPROF_NOTE_WARNING,
                            .key = GPROF_STALE_METADATA_KEY,
                            .text = N_ ("The main thread did not answer in time, so the metadata is old") },
              recording);
  return recording;
}

static void
account_for_profile (GprofProfile *profile)
{
  gprof_memory_set_capture (gprof_memory_measure_profile (profile));
}

static void
account_for_names (GprofProfile *profile, gpointer unused)
{
  account_for_profile (profile);
}

static GVariant *
save (Capture *self, GError **error)
{
  /* First of all, since the ring moves on, and loading a plugin can take any time. */
  g_autoptr (GprofRecording) recording = copy_ring (self, error);

  if (recording == NULL || (!self->request.is_unasked && !gprof_output_load (&self->output, error)))
    return NULL;
  gprof_memory_describe (add_note, recording);

  const GprofSaveOptions options = { { self->request.since, self->end, self->options.last,
                                       self->options.debuginfod, .skips_dwarf = self->request.is_unasked,
                                       .profile_made = account_for_profile,
                                       .symbol_memory_changed = gprof_memory_set_symbols },
                                     &self->output,
                                     1,
                                     account_for_names };
  if (self->request.is_unasked)
    {
      gprof_add_stall_metadata (recording, self->output.program, self->request.recorded);
      if (gprof_delegate_save (recording, &options, error))
        return NULL;
      add_note (
          &(GprofNote){ .kind = GPROF_NOTE_WARNING,
                        .key = "no-source-lines",
                        .text = N_ ("gprof-collect could not write this file, so it has no source lines or "
                                    "inlined calls. “gprofctl convert --symbolicate” can add them") },
          recording);
    }

  g_autoptr (GprofProfile) profile =
      gprof_save_recording (g_steal_pointer (&recording), &options, &self->monitor, error);
  return profile != NULL ? g_variant_ref_sink (gprof_summarize_profile (profile, self->warnings)) : NULL;
}

static void
run_capture (GprofJob *job)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) summary = save ((Capture *) job, &error);

  gprof_memory_give_back ();
  finish ((Capture *) job, summary, error);
}

static void
capture_now (Capture *self)
{
  self->snapshot = gprof_private_snapshot_request ();
  self->job.run = run_capture;
  gprof_worker_push (&self->job);
}

/* On a thread of its own, so that the worker is free for other captures. */
static gpointer
wait_for_duration (gpointer data)
{
  Capture *self = data;
  g_autoptr (GError) error = NULL;
  gint64 left;

  while ((left = self->end - gprof_now ()) > 0 &&
         !g_cancellable_set_error_if_cancelled (self->request.cancellable, &error))
    {
      report_progress ("record", 1 - (double) left / self->options.duration, self);
      g_usleep (MIN (left / 1000, PROGRESS_INTERVAL));
    }

  if (error != NULL)
    finish (self, NULL, error);
  else
    capture_now (self);
  return NULL;
}

static gboolean
begin_duration (Capture *self, GError **error)
{
  GprofCaptureRequest *request = &self->request;
  GFile *file = self->output.file;

  /* Nobody should wait out the duration to hear of a mistake. */
  if (!gprof_output_load (&self->output, error) || (file != NULL && !gprof_sink_check_file (file, error)))
    return FALSE;

  request->has_hold = gprof_recording_hold_begin (&request->since, error);
  self->end = gprof_now () + self->options.duration;
  return request->has_hold && gprof_worker_check_memory (error) &&
         gprof_thread_spawn ("gprof-duration", wait_for_duration, self, error);
}

/* On the worker, so that a fresh start cannot wipe the ring before earlier captures have copied it. */
static void
run_duration (GprofJob *job)
{
  g_autoptr (GError) error = NULL;

  if (!begin_duration ((Capture *) job, &error))
    finish ((Capture *) job, NULL, error);
}

static Capture *
capture_new (const GprofCaptureRequest *request)
{
  Capture *self = g_new0 (Capture, 1);
  g_autofree char *name = request->file != NULL ? g_file_get_basename (request->file) : NULL;

  self->request = *request;
  self->request.file = NULL;
  self->request.cancellable = request->cancellable != NULL ? g_object_ref (request->cancellable) : NULL;
  self->request.folder = g_strdup (request->folder);
  self->request.exporter = g_strdup (request->exporter);
  self->request.options = NULL;
  self->output = (GprofOutput){ request->file != NULL ? g_object_ref (request->file) : NULL,
                                self->request.folder,
                                program_invocation_short_name,
                                request->reason,
                                request->fd,
                                _ ("the descriptor"),
                                self->request.exporter };
  self->options.compress = name != NULL && gprof_is_compressed_name (name);
  self->job = (GprofJob){ .abandon = abandon, .cancellable = request->cancellable };
  self->monitor = (GprofMonitor){ request->cancellable, report_progress, keep_warning, self };
  self->end = G_MAXINT64;
  self->warnings = g_ptr_array_new_with_free_func (g_free);
  return self;
}

void
gprof_capture_start (const GprofCaptureRequest *request)
{
  g_autoptr (GError) error = NULL;

  gprof_private_init_i18n ();
  if (!gprof_thread_check_not_forked (&error))
    {
      request->done (&(GprofCaptureResult){ .error = error }, request->data);
      return;
    }

  Capture *self = capture_new (request);
  if (!check_room (atomic_fetch_add (&n_pending, 1), &error) ||
      !gprof_capture_options_parse (&self->options, request->options, &error))
    {
      finish (self, NULL, error);
      return;
    }

  self->output.options = g_steal_pointer (&self->options.for_exporter);
  self->output.flags = self->options.compress ? GPROF_SINK_COMPRESS : GPROF_SINK_DEFAULT;
  if (self->options.duration == 0)
    capture_now (self);
  else
    {
      self->job.run = run_duration;
      gprof_worker_push (&self->job);
    }
}
