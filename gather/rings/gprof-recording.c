/* Copies of the rings of one or more processes, and their decoding into one profile. */

#include "gprof-recording-private.h"

#include <glib/gi18n-lib.h>

#include "gather/profile/gprof-kinds-private.h"
#include "gather/profile/gprof-profile-private.h"
#include "gather/profile/gprof-suspends-private.h"
#include "gprof-decoder-private.h"
#include "gprof-error.h"
#include "gprof-ring-notes-private.h"
#include "libgprof/gprof-paths-private.h"
#include "libgprof/recorder/gprof-probes.h"
#include "libgprof/recorder/gprof-time.h"

struct _GprofRecording
{
  GPtrArray *rings;
  GArray *notes;
  GStringChunk *texts;
  GprofProfile *decoded; /* in place of rings */
};

/* One decoding of a recording. */
typedef struct
{
  GprofRecording *recording;
  const GprofMonitor *monitor;
  GprofDecoder decoder;
  char *boot_id;
  gsize total_size;
  gsize decoded_size;
} Job;

GprofRecording *
gprof_recording_new (void)
{
  GprofRecording *self = g_new0 (GprofRecording, 1);

  self->rings = g_ptr_array_new_with_free_func ((GDestroyNotify) gprof_ring_copy_unref);
  self->notes = g_array_new (FALSE, FALSE, sizeof (GprofNote));
  self->texts = g_string_chunk_new (1024);
  return self;
}

GprofRecording *
gprof_recording_new_take_profile (GprofProfile *profile)
{
  GprofRecording *self = gprof_recording_new ();

  self->decoded = profile;
  return self;
}

void
gprof_recording_free (GprofRecording *self)
{
  g_clear_object (&self->decoded);
  g_ptr_array_unref (self->rings);
  g_array_unref (self->notes);
  g_string_chunk_free (self->texts);
  g_free (self);
}

void
gprof_recording_add_ring (GprofRecording *self, GprofRingCopy *ring)
{
  /* A ring is handed over just before its recording starts. */
  if (ring->header.start_time != 0 && ring->header.start_time <= ring->until)
    g_ptr_array_add (self->rings, gprof_ring_copy_ref (ring));
}

GprofRecording *
gprof_recording_copy_own (gint64 until, GError **error)
{
  return gprof_recording_copy_own_part (0, 0, until, NULL, error);
}

gint64
gprof_recording_get_from (GprofRecording *self)
{
  return self->rings->len > 0 ? ((GprofRingCopy *) self->rings->pdata[0])->from : 0;
}

GprofRecording *
gprof_recording_copy_own_part (gint64 since, gint64 last, gint64 until, GprofAddRingsFunc add_children,
                               GError **error)
{
  GprofRingView view;

  gprof_private_init_i18n ();
  if (!gprof_recorder_begin_reading (&view))
    {
      const char *cause = gprof_recorder_get_failure ().message;

      g_set_error (error, GPROF_ERROR, GPROF_ERROR_NOT_STARTED, "%s%s%s", cause != NULL ? _ (cause) : "",
                   cause != NULL ? ". " : "",
                   _ ("Nothing has been recorded. Start the profiler first: with “gprofctl start”, the D-Bus "
                      "method Start, gprof_profiler_start() or GPROF_STARTUP=1"));
      return NULL;
    }

  gint64 end = MIN (until, view.tables->header.stop_time ?: until);
  gint64 from = MAX (since, last > 0 ? end - last : 0);
  /* Then nothing is cut off. */
  if (from <= MAX (view.tables->header.start_time, view.tables->header.whole_since))
    from = 0;
  g_autoptr (GprofRingCopy) ring = gprof_ring_copy_new (&view, from, until);
  gprof_recorder_end_reading ();

  /* Another thread may have started a fresh recording since the capture began. */
  ring->until = MAX (until, ring->header.start_time);
  ring->is_own = TRUE;
  gprof_ring_copy_check_files (ring);

  GprofRecording *self = gprof_recording_new ();
  gprof_recording_add_ring (self, ring);
  if (add_children != NULL)
    add_children (self, ring->header.start_time, MIN (until, ring->header.stop_time ?: until));
  return self;
}

void
gprof_recording_add_note (GprofRecording *self, const GprofNote *note)
{
  GprofNote copy = *note;

  copy.key = g_string_chunk_insert (self->texts, note->key);
  copy.text = g_string_chunk_insert (self->texts, note->text ?: "");
  g_array_append_val (self->notes, copy);
}

void
gprof_recording_pass (GprofRecording *self, GprofChannel *channel)
{
  guint n_rings = self->rings->len, n_notes = self->notes->len;

  gprof_channel_pass_value (channel, n_rings);
  for (guint i = 0; i < n_rings; i++)
    if (channel->is_receiving)
      g_ptr_array_add (self->rings, gprof_ring_copy_pass (NULL, channel));
    else
      gprof_ring_copy_pass (self->rings->pdata[i], channel);

  gprof_channel_pass_value (channel, n_notes);
  for (guint i = 0; i < n_notes; i++)
    {
      GprofNote note = channel->is_receiving ? (GprofNote){ 0 } : g_array_index (self->notes, GprofNote, i);

      gprof_channel_pass_value (channel, note);
      gprof_channel_pass_text (channel, (char **) &note.key);
      gprof_channel_pass_text (channel, (char **) &note.text);
      if (!channel->is_receiving)
        continue;
      gprof_recording_add_note (self, &note);
      g_free ((char *) note.key);
      g_free ((char *) note.text);
    }
}

gsize
gprof_recording_get_size (GprofRecording *self)
{
  gsize size = 0;

  for (guint i = 0; i < self->rings->len; i++)
    size += ((GprofRingCopy *) g_ptr_array_index (self->rings, i))->size;
  return size;
}

/* Pid namespaces that follow each other within a clock tick can have the same number and the same pids, and a
 * ring can claim to be anybody's. The sender's pid tells them apart. */
static char *
make_process_id (const Job *job, const GprofRingCopy *ring)
{
  const GprofRingHeader *header = &ring->header;

  return g_strdup_printf ("%s/%" G_GUINT64_FORMAT "/%d/%" G_GUINT64_FORMAT "/%d", job->boot_id,
                          header->pid_namespace, header->pid,
                          header->birth_ticks ?: (guint64) header->start_time, ring->sender ?: header->pid);
}

/* Returns an array of rings for each process, both in the order that they were added. */
static GPtrArray *
group_by_process (const Job *job)
{
  g_autoptr (GHashTable) by_id = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GPtrArray *processes = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);

  for (guint i = 0; i < job->recording->rings->len; i++)
    {
      GprofRingCopy *ring = g_ptr_array_index (job->recording->rings, i);
      g_autofree char *id = make_process_id (job, ring);
      GPtrArray *rings = g_hash_table_lookup (by_id, id);

      if (rings == NULL)
        {
          g_ptr_array_add (processes, rings = g_ptr_array_new ());
          g_hash_table_insert (by_id, g_steal_pointer (&id), rings);
        }
      g_ptr_array_add (rings, ring);
    }
  return processes;
}

static const GprofRingCopy *
ring_at (GPtrArray *rings, guint index)
{
  return g_ptr_array_index (rings, index);
}

static gint64
get_until (GPtrArray *rings, guint index)
{
  const GprofRingCopy *ring = ring_at (rings, index);
  gint64 until = gprof_ring_copy_get_end (ring);

  if (index + 1 < rings->len)
    until = MIN (until, MIN (ring->last_sign_of_life, ring_at (rings, index + 1)->header.start_time));
  return MAX (until, ring->header.start_time);
}

static gint64
get_since (GPtrArray *rings, guint index)
{
  const GprofRingHeader *header = &ring_at (rings, index)->header;
  gint64 since = MAX (header->exec_time ?: header->start_time, header->whole_since);

  /* The kernel's time of birth is that of the process's first program. A later one began after the last that
   * we heard of the one before. */
  if (index > 0)
    since = MAX (since, MIN (ring_at (rings, index - 1)->last_sign_of_life, header->start_time));
  return MIN (since, get_until (rings, index));
}

char *
gprof_quote_arguments (char **arguments)
{
  GString *line = g_string_new (NULL);

  for (guint i = 0; arguments[i] != NULL; i++)
    {
      gboolean is_plain =
          *arguments[i] != '\0' && strpbrk (arguments[i], " \t\n\"'\\$`&|;<>()[]{}*?#~!") == NULL;
      g_autofree char *quoted = is_plain ? NULL : g_shell_quote (arguments[i]);

      g_string_append_printf (line, "%s%s", i > 0 ? " " : "", quoted ?: arguments[i]);
    }
  return g_string_free (line, FALSE);
}

char *
gprof_name_process (char **arguments)
{
  g_autofree char *program = g_path_get_basename (arguments[0] ?: "[unknown]");
  gboolean is_python = gprof_name_is_listed ("python python3 python3.*", program, strlen (program));
  gboolean is_gjs = gprof_name_is_listed ("gjs gjs-console", program, strlen (program));

  for (char **next = arguments + 1; (is_python || is_gjs) && *next != NULL; next++)
    {
      const char *argument = *next,
                 *takes_value =
                     is_python ? "-W -X" : "-I --include-path -C --coverage-prefix --coverage-output";

      if (*argument != '-')
        return g_path_get_basename (argument);
      /* The script is then the next argument's text, or the input. */
      if (gprof_name_is_listed ("- -c* --command*", argument, strlen (argument)) ||
          (argument[1] != '-' && g_str_has_suffix (argument, "c")))
        break;
      if (is_python && argument[1] == 'm' && argument[2] != '\0')
        return g_strdup (argument + 2);
      next += next[1] != NULL && gprof_name_is_listed (takes_value, argument, strlen (argument));
    }
  return g_steal_pointer (&program);
}

static guint32
add_process (Job *job, GPtrArray *rings)
{
  const GprofRingCopy *last = ring_at (rings, rings->len - 1);
  g_autofree char *id = make_process_id (job, last);
  g_autofree char *name = gprof_name_process (last->arguments);
  g_autofree char *command_line = gprof_quote_arguments (last->arguments);
  gint64 start = get_since (rings, 0) - job->decoder.origin,
         end = get_until (rings, rings->len - 1) - job->decoder.origin;
  GprofProcess row = { id,
                       name,
                       command_line,
                       MAX (last->header.pid, 0),
                       MAX (ring_at (rings, 0)->header.parent_pid, 0),
                       start,
                       MAX (start, end),
                       last->ending,
                       last->ending_code };

  /* The death of a short-lived process may have been seen before its last ring. */
  for (guint i = 0; i < rings->len && row.ending == GPROF_ENDING_UNKNOWN; i++)
    {
      row.ending = MAX (ring_at (rings, i)->ending, GPROF_ENDING_UNKNOWN);
      row.ending_code = ring_at (rings, i)->ending_code;
    }
  if (row.ending <= GPROF_ENDING_UNKNOWN && last->header.exit_status != 0)
    {
      row.ending = GPROF_ENDING_EXIT;
      row.ending_code = (last->header.exit_status - 1u) & 0xff;
    }
  for (guint i = 0; i < rings->len; i++)
    {
      const GprofTickCost *cost = &ring_at (rings, i)->tick_cost;

      if (cost->count == 0)
        continue;
      row.tick_cost_min = row.n_ticks == 0 ? cost->min : MIN (row.tick_cost_min, cost->min);
      row.tick_cost_max = MAX (row.tick_cost_max, cost->max);
      row.tick_cost_total += cost->total;
      row.n_ticks += cost->count;
    }
  return gprof_builder_add_process (job->decoder.builder, &row);
}

static void
add_global_note (const GprofNote *note, gpointer data)
{
  gprof_builder_add_note (((Job *) data)->decoder.builder, note);
}

static void
add_process_note (const GprofNote *note, gpointer data)
{
  Job *job = data;
  GprofNote row = *note;

  row.process = job->decoder.process->index;
  gprof_builder_add_note (job->decoder.builder, &row);
}

static void
add_ring_note (const GprofNote *note, gpointer data)
{
  Job *job = data;
  GArray *given = job->recording->notes;

  for (guint i = 0; job->decoder.process->index == 0 && note->kind == GPROF_NOTE_METADATA && i < given->len;
       i++)
    if (g_array_index (given, GprofNote, i).kind == GPROF_NOTE_METADATA &&
        g_str_equal (g_array_index (given, GprofNote, i).key, note->key))
      return;
  /* A child that only forks, on its way to an exec or a quick exit, has no waits worth a warning. */
  if (g_str_equal (note->key, "no-watcher") && job->decoder.until - job->decoder.since < GPROF_SECOND)
    return;
  add_process_note (note, data);
}

static void
add_ring_string (Job *job, const GprofRingCopy *ring, const char *key, GprofStringRef value)
{
  if (value != 0)
    add_ring_note (&(GprofNote){ GPROF_NOTE_METADATA, 0, key, gprof_ring_copy_get_string (ring, value) },
                   job);
}

static void
add_probe_notes (Job *job, const GprofRingCopy *ring)
{
  for (GprofProbeId id = 0; id < GPROF_N_PROBES; id++)
    {
      guint32 state = ring->header.probes[id] >> 16;
      const char *reason = gprof_ring_copy_get_string (ring, (GprofStringRef) ring->header.probes[id]);
      g_autofree char *key = g_strconcat ("probe/", gprof_probe_get_name (id), NULL);
      g_autofree char *text = g_strconcat (state == GPROF_PROBE_STATE_OFF  ? "off"
                                           : state == GPROF_PROBE_STATE_ON ? "on"
                                                                           : "unavailable",
                                           *reason != '\0' ? ": " : "", reason, NULL);

      add_ring_note (&(GprofNote){ GPROF_NOTE_METADATA, .key = key, .text = text }, job);
    }
}

static void
add_notes (Job *job, const GprofRingCopy *ring)
{
  gboolean is_first = job->decoder.process->index == 0;

  for (guint i = 0; is_first && i < job->recording->notes->len; i++)
    add_process_note (&g_array_index (job->recording->notes, GprofNote, i), job);
  for (GStrv pair = ring->metadata; pair[0] != NULL && *pair[0] != '\0' && pair[1] != NULL; pair += 2)
    add_ring_note (&(GprofNote){ GPROF_NOTE_METADATA, .key = pair[0], .text = pair[1] }, job);
  add_ring_string (job, ring, "executable", ring->header.executable);
  add_ring_string (job, ring, "handed-over-to", ring->header.handed_over_to);
  if (is_first && *ring->variable_warning != '\0')
    add_ring_note (&(GprofNote){ GPROF_NOTE_WARNING, .key = "bad-variable", .text = ring->variable_warning },
                   job);

  g_autofree char *own_cpu =
      g_strdup_printf ("%" G_GINT64_FORMAT "us", job->decoder.process->own_cpu / GPROF_US);
  add_ring_note (&(GprofNote){ GPROF_NOTE_METADATA, .key = GPROF_OWN_CPU_KEY, .text = own_cpu }, job);
  gprof_describe_settings (&ring->header, add_ring_note, job);
  add_probe_notes (job, ring);
  gprof_describe_losses (job->decoder.process->losses, add_ring_note, job);
  if (!ring->is_own && (is_first || ring->ending == GPROF_ENDING_NONE))
    gprof_describe_memory (&ring->header, add_ring_note, job);
}

static gboolean
may_decode (gsize size, gpointer data)
{
  Job *job = data;

  gprof_monitor_progress (job->monitor, "decode", (double) job->decoded_size / job->total_size);
  job->decoded_size += size;
  return !*gprof_builder_get_failed (job->decoder.builder) &&
         !g_cancellable_is_cancelled (gprof_monitor_get_cancellable (job->monitor));
}

static void
decode_process (Job *job, GPtrArray *rings)
{
  GprofDecoder *decoder = &job->decoder;
  const GprofRingCopy *last = ring_at (rings, rings->len - 1);
  g_autoptr (GHashTable) counters = gprof_decode_counters_new ();
  GprofDecodedProcess process = { add_process (job, rings), .counters = counters };
  const GprofRingHeader *first = &ring_at (rings, 0)->header;

  process.main_thread = gprof_decode_main_thread (
      decoder->builder, last, process.index,
      MIN (first->exec_time ?: first->start_time, get_since (rings, 0)) - decoder->origin);
  decoder->process = &process;
  for (guint i = 0; i < rings->len; i++)
    {
      decoder->ring = ring_at (rings, i);
      *gprof_builder_get_failed (decoder->builder) |= decoder->ring->is_own && decoder->ring->lacks_memory;
      decoder->since = get_since (rings, i);
      decoder->until = get_until (rings, i);
      gprof_decode_ring (decoder, may_decode, job);
      /* Nobody else has this copy, and finishing the profile needs the room. */
      if (decoder->ring->is_own)
        gprof_ring_copy_drop_chunks (g_ptr_array_index (rings, i));
    }
  gprof_decode_series_end (decoder);
  add_notes (job, last);
  decoder->process = NULL;
}

char *
gprof_read_boot_id (void)
{
  char *id = NULL;

  return g_file_get_contents ("/proc/sys/kernel/random/boot_id", &id, NULL, NULL) ? g_strstrip (id)
                                                                                  : g_strdup ("");
}

/* The monotonic clock stands still while the machine is suspended, and the wall clock does not. */
static gint64
find_real_origin (GprofProfile *profile, GPtrArray *processes, gint64 origin)
{
  gint64 suspended = gprof_time_read_suspended (), before_origin = suspended;

  for (guint i = 0; i < processes->len; i++)
    {
      GPtrArray *rings = g_ptr_array_index (processes, i);

      if (get_since (rings, 0) == origin)
        before_origin = ring_at (rings, 0)->header.suspended -
                        gprof_sum_suspends (profile, i, 0, get_until (rings, 0) - origin);
    }
  return gprof_read_clock (CLOCK_REALTIME) - (gprof_now () - origin) - (suspended - before_origin);
}

GprofProfile *
gprof_recording_decode (GprofRecording *self, const GprofMonitor *monitor, GError **error)
{
  if (self->decoded != NULL)
    return g_steal_pointer (&self->decoded);

  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  g_autofree char *boot_id = gprof_read_boot_id ();
  Job job = { self,
              monitor,
              { builder, G_MAXINT64, .from = gprof_recording_get_from (self) },
              boot_id,
              gprof_recording_get_size (self) };
  g_autoptr (GPtrArray) processes = group_by_process (&job);
  gint64 end = 0;

  if (processes->len == 0)
    {
      gprof_private_init_i18n ();
      g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_NOT_STARTED, _ ("Nothing was recorded"));
      return NULL;
    }

  for (guint i = 0; i < processes->len; i++)
    {
      GPtrArray *rings = g_ptr_array_index (processes, i);

      for (guint j = 0; j < rings->len; j++)
        {
          job.decoder.origin = MIN (job.decoder.origin, get_since (rings, j));
          end = MAX (end, get_until (rings, j));
        }
    }
  for (guint i = 0; i < processes->len; i++)
    decode_process (&job, g_ptr_array_index (processes, i));
  gprof_describe_machine (add_global_note, &job);
  if (g_cancellable_set_error_if_cancelled (gprof_monitor_get_cancellable (monitor), error))
    return NULL;

  gint64 origin = job.decoder.origin;
  GprofProfileInfo info = { ring_at (self->rings, 0)->header.interval, 0, origin, boot_id, 0, end - origin };
  GprofProfile *profile = gprof_builder_finish (builder, &info);
  if (profile == NULL)
    return gprof_fail_for_memory (error);
  profile->info.origin_real = find_real_origin (profile, processes, origin);
  return profile;
}

void
gprof_recording_decode_learned (GprofRecording *self, GprofLearnedNames *names)
{
  for (guint i = 0; i < self->rings->len; i++)
    gprof_decode_learned (g_ptr_array_index (self->rings, i), names);
}
