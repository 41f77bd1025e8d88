/* Decodes one ring's chunks and threads. */

#include "gprof-decode-heap-private.h"
#include "gprof-decoder-private.h"

static void
free_thread (gpointer data)
{
  GprofDecodedThread *thread = data;

  gprof_array_clear (&thread->samples);
  g_free (thread);
}

static GprofDecodedThread *
find_thread (GprofDecoder *self, guint32 serial, gint32 tid)
{
  GprofDecodedThread *thread = g_hash_table_lookup (self->threads, GUINT_TO_POINTER (serial));

  if (thread == NULL)
    {
      thread = g_new0 (GprofDecodedThread, 1);
      thread->info = (GprofThreadInfo){ serial, tid, self->since };
      thread->index = GPROF_NONE;
      thread->samples = GPROF_ARRAY_INIT (GprofPendingSample, gprof_builder_get_failed (self->builder));
      g_hash_table_insert (self->threads, GUINT_TO_POINTER (serial), thread);
    }
  return thread;
}

/* The first of two passes: a thread is described only when it ends, and the profile needs it before its
 * records. */
static void
find_threads (GprofDecoder *self, GprofChunkReader *reader)
{
  for (guint32 i = 0; i < self->ring->header.n_threads; i++)
    {
      const GprofThreadEntry *entry = &self->ring->threads[i];

      if (entry->info.serial != 0)
        {
          GprofDecodedThread *thread = find_thread (self, entry->info.serial, entry->info.tid);

          thread->info = entry->info;
          thread->entry = entry;
        }
    }

  for (guint32 i = 0; i < self->ring->n_chunks; i++)
    {
      GprofDecodedThread *thread = NULL;

      for (gprof_chunk_reader_init (reader, &self->ring->chunks[i]); gprof_chunk_reader_next (reader);)
        {
          /* The record of such a thread's end may be gone, and it would seem to live. */
          if (reader->time <= self->ring->header.whole_since)
            continue;
          if (thread == NULL || thread->info.serial != reader->thread)
            thread = find_thread (self, reader->thread, reader->tid);
          if (reader->type == GPROF_RECORD_THREAD &&
              reader->body.end - reader->body.next == sizeof thread->info)
            {
              memcpy (&thread->info, reader->body.next, sizeof thread->info);
              thread->info.serial = reader->thread;
            }
          if (reader->type == GPROF_RECORD_THREAD)
            continue;
          thread->has_records = TRUE;
          thread->has_markers |= reader->type != GPROF_RECORD_SAMPLE;
        }
    }
}

static const char *
explain_unsampled (const GprofThreadInfo *info)
{
  if (info->serial == 0)
    return "these threads ended before they were found, or there were too many";
  switch (info->unsampled)
    {
    case GPROF_UNSAMPLED_SIGNAL_BLOCKED:
      return "it blocks SIGURG";
    case GPROF_UNSAMPLED_SIGNAL_TAKEN:
      return "the program has taken SIGURG";
    case GPROF_UNSAMPLED_NO_TIMER:
      return "the kernel refused it a timer";
    case GPROF_UNSAMPLED_OWN_THREAD:
      return "it is the profiler's own";
    case GPROF_UNSAMPLED_FEW_TIMERS:
      return "the remaining timers were left to the program (ulimit -i)";
    default:
      return NULL;
    }
}

static void
add_thread (GprofDecoder *self, GprofDecodedThread *thread)
{
  const GprofThreadInfo *info = &thread->info;
  gint64 start = CLAMP (info->start, 0, self->until);
  gboolean has_ended = info->end > 0 && info->end <= self->until;
  gboolean is_main = info->serial != 0 && info->tid == self->ring->header.pid;
  g_autofree char *name = g_strndup (info->name, sizeof info->name);

  if (is_main)
    {
      thread->index = self->process->main_thread;
      return;
    }
  /* A plugin may have left markers on a thread of ours. */
  if (info->unsampled == GPROF_UNSAMPLED_OWN_THREAD && !thread->has_markers)
    return;
  if (!thread->has_records &&
      (info->start > self->until || (has_ended && info->end < self->since) || info->serial == 0))
    return;

  GprofThread row = {
    .name = info->serial == 0 ? "[other threads]"
            : *name != '\0'   ? name
                              : "[unnamed]",
    .process = self->process->index,
    .tid = MAX (info->tid, 0),
    .start = start - self->origin,
    .end = (has_ended ? MAX (info->end, start) : self->until) - self->origin,
    .has_ended = has_ended,
    .unsampled = explain_unsampled (info),
  };
  thread->index = gprof_builder_add_thread (self->builder, &row);
}

guint32
gprof_decode_main_thread (GprofBuilder *builder, const GprofRingCopy *ring, guint32 process_index,
                          gint64 start)
{
  const GprofProcess *process = gprof_profile_get_process (gprof_builder_peek (builder), process_index);
  GprofThread row = { process->name, process_index, process->pid, TRUE, start, process->end };
  g_autofree char *name = NULL;

  for (guint32 i = 0; i < ring->header.n_threads && name == NULL; i++)
    {
      const GprofThreadInfo *info = &ring->threads[i].info;

      if (info->serial == 0 || info->tid != ring->header.pid)
        continue;
      name = g_strndup (info->name, sizeof info->name);
      /* The kernel keeps only the first 15 bytes of the program's name. */
      row.name = g_str_has_prefix (process->name, name) ? process->name : name;
      row.unsampled = explain_unsampled (info);
    }
  return gprof_builder_add_thread (builder, &row);
}

static gboolean
decode_record (GprofDecoder *self, GprofDecodedThread *thread, GprofChunkReader *record, guint32 stack)
{
  /* A wait that ends later may have begun in time. */
  if (record->type == GPROF_RECORD_SAMPLE)
    return gprof_decode_sample (self, thread, record, stack);
  if (record->time > self->until)
    return TRUE;

  switch (record->type)
    {
    case GPROF_RECORD_MARKER:
      return gprof_decode_marker (self, thread, record, stack);
    case GPROF_RECORD_END:
      return gprof_decode_interval_end (self, thread, record);
    case GPROF_RECORD_COUNTER:
      return gprof_decode_counter (self, record);
    default:
      return FALSE;
    }
}

static void
count_loss (GprofDecoder *self, GprofLoss cause, guint64 count, guint64 bytes)
{
  self->process->losses[cause].count += count;
  self->process->losses[cause].bytes += bytes;
}

/* STACKS has the profile's stack for each depth of the reader's, as far as N_KNOWN. */
static void
decode_chunk (GprofDecoder *self, const GprofChunkCopy *chunk, GprofChunkReader *reader, guint32 *stacks)
{
  GprofDecodedThread *thread = NULL;
  guint32 n_read = 0, n_known = 0;
  gsize size_read = 0;

  for (gprof_chunk_reader_init (reader, chunk); gprof_chunk_reader_next (reader);
       n_read++, size_read += reader->size)
    {
      if (reader->has_stack)
        n_known = MIN (n_known, reader->n_shared);
      if (reader->type == GPROF_RECORD_THREAD)
        continue;
      /* Some records of that time are gone, and the rest would give wrong shares. */
      if (reader->time <= self->ring->header.whole_since)
        {
          count_loss (self, GPROF_LOSS_RECYCLED, 1, reader->size);
          continue;
        }

      for (; reader->has_stack && n_known < reader->depth; n_known++)
        stacks[n_known] = gprof_decode_push_frame (self, n_known > 0 ? stacks[n_known - 1] : GPROF_NONE,
                                                   reader->frames[n_known]);
      if (thread == NULL || thread->info.serial != reader->thread)
        thread = find_thread (self, reader->thread, reader->tid);
      if (!decode_record (self, thread, reader, reader->has_stack ? stacks[reader->depth - 1] : GPROF_NONE))
        count_loss (self, GPROF_LOSS_DAMAGED, 1, reader->size);
    }
  if (reader->cursor.failed)
    count_loss (self, GPROF_LOSS_DAMAGED, chunk->n_records > n_read ? chunk->n_records - n_read : 1,
                chunk->size - size_read);
}

static int
compare_threads (gconstpointer a, gconstpointer b)
{
  /* Serial 0, which is no real thread, goes last. */
  guint32 first = ((const GprofDecodedThread *) a)->info.serial - 1,
          second = ((const GprofDecodedThread *) b)->info.serial - 1;

  return (first > second) - (first < second);
}

void
gprof_decode_ring (GprofDecoder *self, gboolean (*may_decode) (gsize size, gpointer data), gpointer data)
{
  g_autofree GprofChunkReader *reader = g_new (GprofChunkReader, 1);
  g_autofree guint32 *stacks = gprof_new_indices (GPROF_MAX_FRAMES);
  g_autoptr (GHashTable) by_serial = self->threads = g_hash_table_new_full (NULL, NULL, NULL, free_thread);

  gprof_decode_frames_begin (self);
  gprof_decode_markers_begin (self);
  find_threads (self, reader);

  g_autoptr (GList) threads = g_list_sort (g_hash_table_get_values (by_serial), compare_threads);
  for (GList *link = threads; link != NULL; link = link->next)
    add_thread (self, link->data);
  for (guint32 i = 0; i < self->ring->n_chunks && may_decode (self->ring->chunks[i].size, data); i++)
    decode_chunk (self, &self->ring->chunks[i], reader, stacks);

  for (GList *link = threads; link != NULL; link = link->next)
    {
      GprofDecodedThread *thread = link->data;

      if (thread->index == GPROF_NONE)
        continue;
      if (thread->index == self->process->main_thread)
        gprof_decode_time_before_start (self, thread);
      if (thread->entry != NULL)
        {
          gprof_decode_open_stall (self, thread);
          gprof_decode_open_await (self, thread);
        }
      gprof_decode_open_loop (self, thread);
      if (thread->info.unsampled != GPROF_UNSAMPLED_OWN_THREAD)
        gprof_decode_samples_end (self, thread);
      gprof_array_clear (&thread->samples);
    }
  self->process->own_cpu = MIN (self->process->own_cpu + self->ring->header.own_cpu, GPROF_MAX_TIME);
  gprof_decode_markers_end (self);
  gprof_decode_heap (self);
  gprof_decode_frames_end (self);
  for (GprofLoss cause = 0; cause < GPROF_N_LOSSES; cause++)
    count_loss (self, cause, self->ring->header.losses[cause].count, self->ring->header.losses[cause].bytes);
}
