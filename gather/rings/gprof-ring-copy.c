/* Copies a ring while its writers go on. */

#include "gprof-ring-copy-private.h"

#include <fcntl.h>
#include <unistd.h>

#include "gprof-excerpt-private.h"
#include "gprof-racing-private.h"

#define MAX_ATTEMPTS 20
/* A writer in the middle of a change may be waiting for a CPU. One that died or was stopped there never
 * finishes, so a whole copy sleeps only so often. */
#define MAX_SLEEPS 50
#define SLEEP_US 1000

typedef struct
{
  guint n_sleeps;
  guint n_torn;
} Retries;

typedef struct
{
  guint32 index;
  guint64 order;
  guint64 generation;
  guint64 fill;
  gint64 last_time;
  gboolean is_old;
  /* What is kept of it, in the copy's data. */
  guint32 offset, size, n_records;
} ListedChunk;

static gpointer
copy_table (GprofRingCopy *self, const void *table, gsize size)
{
  self->size += size;
  return gprof_copy_racing (g_malloc0 (size + 1), table, size);
}

/* Copies a structure that begins with its sequence. When HEAD_SIZE is not all of it, MEASURE says how much
 * is. After FALSE, OUT is a mixture of two versions. */
static gboolean
copy_consistently (Retries *retries, void *out, const void *in, gsize head_size,
                   gsize (*measure) (const void *head))
{
  const _Atomic guint32 *sequence = in;

  for (guint attempt = 0;; attempt++)
    {
      guint32 before = atomic_load (sequence);

      gprof_copy_racing (out, in, head_size);
      if (measure != NULL)
        gprof_copy_racing ((char *) out + head_size, (const char *) in + head_size, measure (out));
      if (before % 2 == 0 && atomic_load (sequence) == before)
        return TRUE;

      if (attempt < MAX_ATTEMPTS)
        continue;
      if (retries->n_sleeps == MAX_SLEEPS)
        break;
      retries->n_sleeps++;
      g_usleep (SLEEP_US);
    }
  retries->n_torn++;
  return FALSE;
}

static gsize
measure_metadata (const void *head)
{
  const GprofMetadata *metadata = head;

  return MIN (metadata->length, sizeof metadata->text);
}

static gsize
measure_history (const void *head)
{
  return MIN (((const GprofHistory *) head)->length, GPROF_HISTORY_LENGTH) * sizeof (GprofHistoryRow);
}

/* Returns one block, with the parts' text after the pointers to them. */
static char **
split_at_nuls (GprofRingCopy *self, const char *text, gsize length)
{
  gsize n_parts = length > 0 && text[length - 1] != '\0';

  for (gsize i = 0; i < length; i++)
    n_parts += text[i] == '\0';

  gsize size = (n_parts + 1) * sizeof (char *) + length + 1;
  char **parts = g_malloc0 (size), *next = memcpy (parts + n_parts + 1, text, length);
  for (gsize i = 0; i < n_parts; i++, next += strlen (next) + 1)
    parts[i] = next;
  self->size += size;
  return parts;
}

static void
copy_descriptions (GprofRingCopy *self, const GprofRing *ring, Retries *retries)
{
  g_autofree GprofMetadata *metadata = g_new (GprofMetadata, 1);
  g_autofree GprofHistory *history = g_new (GprofHistory, 1);
  char arguments[sizeof ring->arguments + 1];
  gsize arguments_length = *(const volatile guint32 *) &ring->arguments_length;

  arguments_length = MIN (arguments_length, sizeof ring->arguments);
  gprof_copy_racing (arguments, ring->arguments, arguments_length);
  /* The writer fills all but the last byte, which may cut them just between two. */
  if (arguments_length >= sizeof ring->arguments - 1 ||
      (arguments_length > 8 && arguments[arguments_length - 1] != '\0'))
    g_strlcpy (arguments + arguments_length - strlen ("…"), "…", sizeof "…");
  self->arguments = split_at_nuls (self, arguments, arguments_length);
  self->variable_warning = copy_table (self, ring->variable_warning, sizeof ring->variable_warning);

  if (!copy_consistently (retries, metadata, &ring->metadata, offsetof (GprofMetadata, text),
                          measure_metadata))
    metadata->length = 0;
  self->metadata = split_at_nuls (self, metadata->text, measure_metadata (metadata));

  if (!copy_consistently (retries, history, &ring->history, offsetof (GprofHistory, rows), measure_history))
    history->length = 0;
  self->history = copy_table (self, history->rows, measure_history (history));
  self->history_length = measure_history (history) / sizeof (GprofHistoryRow);
  memcpy (self->history_counters, history->counters, sizeof self->history_counters);

  for (guint i = 0; i < GPROF_MAX_LANES; i++)
    {
      const GprofTickCost *lane = &ring->tick_costs[i];
      GprofTickCost *sum = &self->tick_cost;

      if (lane->count == 0)
        continue;
      sum->min = sum->count == 0 ? lane->min : MIN (sum->min, lane->min);
      sum->max = MAX (sum->max, lane->max);
      sum->count += lane->count;
      sum->total += lane->total;
    }
}

static guint32
copy_threads (GprofRingCopy *self, const GprofRing *ring, Retries *retries)
{
  guint32 count = gprof_acquire (&ring->header.n_threads);

  count = MIN (count, GPROF_MAX_THREADS);
  self->threads = g_new (GprofThreadEntry, count);
  self->size += count * sizeof (GprofThreadEntry);
  for (guint32 i = 0; i < count; i++)
    if (!copy_consistently (retries, &self->threads[i], &ring->threads[i], sizeof (GprofThreadEntry), NULL))
      self->threads[i].wait.duration = self->threads[i].stall.start = self->threads[i].await.start = 0;
  return count;
}

/* In this order, each part holds all that the one before refers to. */
static void
copy_learned (GprofRingCopy *self, const GprofLearned *table)
{
  guint32 n_functions = gprof_acquire (&table->n_functions);
  guint32 last_type = gprof_acquire (&table->last_type);
  guint32 text_length = gprof_acquire (&table->text_length);
  GprofLearnedCopy *copy = &self->learned;

  copy->n_functions = MIN (n_functions, GPROF_MAX_LEARNED_FUNCTIONS);
  copy->n_types = MIN (last_type, GPROF_MAX_LEARNED_TYPES - 1) + 1;
  copy->text_length = MIN (text_length, sizeof table->text);
  copy->functions = copy_table (self, table->functions, copy->n_functions * sizeof *copy->functions);
  copy->types = copy_table (self, table->types, copy->n_types * sizeof *copy->types);
  copy->text = copy_table (self, table->text, copy->text_length);
  self->header.losses[GPROF_LOSS_LEARNED_FULL].count = gprof_load (&table->n_lost);
}

static gsize
measure_loop (const void *head)
{
  return MIN (((const GprofLoopEntry *) head)->n_sums, GPROF_MAX_SUMS) * sizeof (GprofDispatchSum);
}

static void
copy_loops (GprofRingCopy *self, const GprofRing *ring, Retries *retries)
{
  g_autofree GprofLoopEntry *loop = g_new (GprofLoopEntry, 1);

  for (guint i = 0; i < GPROF_MAX_LOOPS; i++)
    {
      if ((gprof_acquire (&ring->header.used_loops) >> i & 1) == 0 ||
          !copy_consistently (retries, loop, &ring->loops[i], offsetof (GprofLoopEntry, sums), measure_loop))
        continue;

      guint count = measure_loop (loop) / sizeof (GprofDispatchSum);
      self->sums = g_renew (GprofSumCopy, self->sums, self->n_sums + count);
      for (guint j = 0; j < count; j++)
        self->sums[self->n_sums++] = (GprofSumCopy){ loop->thread, loop->sums[j] };
      if (loop->starvation.start == 0)
        continue;
      self->starvations = g_renew (GprofStarvationCopy, self->starvations, self->n_starvations + 1);
      self->starvations[self->n_starvations++] = (GprofStarvationCopy){ loop->thread, loop->starvation };
    }
  self->size += self->n_sums * sizeof *self->sums + self->n_starvations * sizeof *self->starvations;
}

static void
lose_chunk (GprofRingCopy *self, GprofLoss cause, ListedChunk *listed)
{
  self->header.losses[cause].count += listed->fill >> 32;
  self->header.losses[cause].bytes += (guint32) listed->fill;
  self->header.whole_since = MAX (self->header.whole_since, listed->last_time);
  listed->fill = 0;
}

static int
compare_chunks (gconstpointer a, gconstpointer b)
{
  const ListedChunk *first = a, *second = b;

  return (first->order > second->order) - (first->order < second->order);
}

/* Takes the header with the list, so that each record is either listed or in the header's count of losses. */
static gboolean
list_chunks (GprofRingCopy *self, const GprofRingView *view, GArray *list)
{
  const GprofRingHeader *header = &view->tables->header;
  guint64 recycled = atomic_load (&header->losses[GPROF_LOSS_RECYCLED].count);
  gboolean is_steady = TRUE;

  g_array_set_size (list, 0);
  for (guint32 i = 0; i < view->n_chunks; i++)
    {
      const GprofChunk *chunk = &view->tables->chunks[i];
      guint64 generation = atomic_load (&chunk->generation), status = atomic_load (&chunk->status);
      GprofChunkState state = GPROF_CHUNK_STATE (status);
      ListedChunk listed = { i, state == GPROF_CHUNK_OPEN ? G_MAXUINT64 : status, generation,
                             atomic_load (&chunk->fill) };
      gint64 last_time = atomic_load (&chunk->last_time);

      listed.is_old = self->from > 0 && last_time < self->from;
      listed.last_time = state == GPROF_CHUNK_OPEN && !listed.is_old ? self->until : last_time;
      is_steady &= state != GPROF_CHUNK_CLAIMED;
      if (state != GPROF_CHUNK_FREE && listed.fill != 0)
        g_array_append_val (list, listed);
    }
  gprof_copy_racing (&self->header, header, sizeof *header);
  return is_steady && atomic_load (&header->losses[GPROF_LOSS_RECYCLED].count) == recycled;
}

/* Appends the chunk to BYTES and describes it in CHUNK, unless it has been recycled. */
static gboolean
copy_chunk (GprofRingCopy *self, const GprofRingView *view, ListedChunk *listed, GprofArray *bytes,
            GprofChunkCopy *chunk)
{
  guint32 size = MIN ((guint32) listed->fill, view->chunk_size);
  guint8 *out = gprof_array_reserve (bytes, size);

  if (out == NULL)
    return FALSE;
  gprof_copy_racing (out, view->data + (gsize) listed->index * view->chunk_size, size);
  if (atomic_load (&view->tables->chunks[listed->index].generation) != listed->generation)
    {
      lose_chunk (self, listed->is_old ? GPROF_LOSS_RECYCLED : GPROF_LOSS_OVERTAKEN, listed);
      return FALSE;
    }
  *chunk = (GprofChunkCopy){ out, size, listed->fill >> 32 };
  bytes->len += size;
  return TRUE;
}

/* Only one of them is in memory at a time. */
static void
excerpt_old_chunks (GprofRingCopy *self, const GprofRingView *view, GArray *list)
{
  g_autoptr (GprofExcerpt) excerpt = gprof_excerpt_new (view->tables, self->from, &self->lacks_memory);
  g_auto (GprofArray) scratch = GPROF_ARRAY_INIT (guint8, &self->lacks_memory);
  ListedChunk *all = (ListedChunk *) list->data;
  GprofChunkCopy chunk;

  for (guint i = 0; i < list->len; i++, scratch.len = 0)
    if (all[i].is_old && copy_chunk (self, view, &all[i], &scratch, &chunk))
      gprof_excerpt_scan (excerpt, i, &chunk, &self->header);
  gprof_excerpt_finish (excerpt);
  for (guint i = 0; i < list->len; i++, scratch.len = 0)
    if (gprof_excerpt_wants (excerpt, i) && copy_chunk (self, view, &all[i], &scratch, &chunk))
      {
        all[i].offset = self->data.len;
        all[i].n_records = gprof_excerpt_write (excerpt, i, &chunk, &self->data);
        all[i].size = self->data.len - all[i].offset;
      }
}

static void
copy_chunks (GprofRingCopy *self, const GprofRingView *view)
{
  g_autoptr (GArray) list = g_array_sized_new (FALSE, FALSE, sizeof (ListedChunk), view->n_chunks);
  GprofChunkCopy chunk;

  for (guint attempt = 0; !list_chunks (self, view, list) && attempt < MAX_ATTEMPTS; attempt++)
    g_thread_yield ();
  g_array_sort (list, compare_chunks);

  ListedChunk *all = (ListedChunk *) list->data;
  self->data = GPROF_ARRAY_INIT (guint8, &self->lacks_memory);
  for (guint i = 0; i < list->len; i++)
    {
      /* A profile that reaches back to what was recycled says how much that was, which the decoder counts. */
      all[i].is_old &= self->from > self->header.whole_since;
      all[i].offset = self->data.len;
      if (!all[i].is_old && copy_chunk (self, view, &all[i], &self->data, &chunk))
        all[i].size = chunk.size, all[i].n_records = chunk.n_records;
    }
  if (self->from > 0)
    excerpt_old_chunks (self, view, list);

  self->chunks = g_new (GprofChunkCopy, list->len);
  for (guint i = 0; i < list->len; i++)
    if (self->lacks_memory)
      lose_chunk (self, GPROF_LOSS_NO_MEMORY, &all[i]);
    else if (all[i].size > 0)
      self->chunks[self->n_chunks++] =
          (GprofChunkCopy){ &gprof_array_index (&self->data, guint8, all[i].offset), all[i].size,
                            all[i].n_records };
  if (self->lacks_memory)
    gprof_ring_copy_drop_chunks (self);
  self->size += self->data.len;
}

void
gprof_ring_copy_drop_chunks (GprofRingCopy *self)
{
  gprof_array_clear (&self->data);
  self->n_chunks = 0;
}

static void
bring_into_range (GprofRingHeader *header)
{
#define KEEP_TIME_IN_RANGE(member) (header->member = CLAMP (header->member, 0, GPROF_MAX_TIME))
  KEEP_TIME_IN_RANGE (stall_threshold);
  KEEP_TIME_IN_RANGE (start_time);
  KEEP_TIME_IN_RANGE (exec_time);
  KEEP_TIME_IN_RANGE (cpu_before_start);
  KEEP_TIME_IN_RANGE (own_cpu);
  KEEP_TIME_IN_RANGE (suspended);
  KEEP_TIME_IN_RANGE (stop_time);
  KEEP_TIME_IN_RANGE (pause_time);
  KEEP_TIME_IN_RANGE (startup_end);
  KEEP_TIME_IN_RANGE (whole_since);
  header->interval = CLAMP (header->interval, GPROF_MIN_INTERVAL, GPROF_MAX_INTERVAL);
  header->n_modules = MIN (header->n_modules, GPROF_MAX_MODULES);
  header->n_returns = MIN (header->n_returns, GPROF_MAX_RETURNS);
  header->strings_used = MIN (header->strings_used, GPROF_STRINGS_SIZE);
  header->scripts_used = MIN (header->scripts_used, GPROF_SCRIPTS_SIZE);
}

static gint64
find_last_sign_of_life (const GprofRingCopy *self, const GprofRingView *view)
{
  gint64 latest = self->header.start_time;

  for (guint32 i = 0; i < view->n_chunks; i++)
    latest = MAX (latest, gprof_load (&view->tables->chunks[i].last_time));
  for (guint32 i = 0; i < self->header.n_threads; i++)
    latest = MAX (latest, self->threads[i].wait.duration != 0 ? self->threads[i].wait.end : 0);
  return CLAMP (latest, 0, GPROF_MAX_TIME);
}

GprofRingCopy *
gprof_ring_copy_new (const GprofRingView *view, gint64 from, gint64 until)
{
  GprofRingCopy *self = g_aligned_alloc0 (1, sizeof *self, _Alignof(GprofRingCopy));
  const GprofRing *ring = view->tables;
  Retries retries = { 0 };

  g_atomic_ref_count_init (&self->references);
  self->from = from;
  self->until = until;
  self->size = sizeof *self;

  /* In this order, a thread that ends meanwhile is in its entry or in a record, and the tables hold all that
   * the records refer to. */
  guint32 n_threads = copy_threads (self, ring, &retries);
  copy_loops (self, ring, &retries);
  copy_descriptions (self, ring, &retries);
  self->size += gprof_heap_copy_init (&self->heap, view->heap);
  copy_chunks (self, view);
  self->header.losses[GPROF_LOSS_TORN].count = retries.n_torn;
  self->header.n_threads = n_threads;
  self->header.n_chunks = view->n_chunks;
  self->header.chunk_size = view->chunk_size;
  bring_into_range (&self->header);
  self->last_sign_of_life = find_last_sign_of_life (self, view);

  self->modules = copy_table (self, ring->modules, self->header.n_modules * sizeof *ring->modules);
  self->module_is_replaced = g_malloc0 (self->header.n_modules);
  self->returns = copy_table (self, ring->returns, self->header.n_returns * sizeof *ring->returns);
  self->interval_names = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < GPROF_MAX_INTERVAL_NAMES; i++)
    if (gprof_load (&ring->interval_names[i]) != 0)
      g_hash_table_insert (self->interval_names, GUINT_TO_POINTER (i),
                           GUINT_TO_POINTER (gprof_load (&ring->interval_names[i])));
  self->strings = copy_table (self, ring->strings, self->header.strings_used);
  copy_learned (self, &ring->learned);
  self->scripts = copy_table (self, ring->scripts, self->header.scripts_used);
  return self;
}

GprofRingCopy *
gprof_ring_copy_ref (GprofRingCopy *self)
{
  g_atomic_ref_count_inc (&self->references);
  return self;
}

void
gprof_ring_copy_unref (GprofRingCopy *self)
{
  if (!g_atomic_ref_count_dec (&self->references))
    return;

  g_free (self->variable_warning);
  g_free (self->arguments);
  g_free (self->metadata);
  g_free (self->history);
  g_free (self->threads);
  g_free (self->sums);
  g_free (self->starvations);
  g_free (self->modules);
  g_free (self->module_is_replaced);
  g_free (self->returns);
  g_clear_pointer (&self->interval_names, g_hash_table_unref);
  g_free (self->strings);
  g_free (self->learned.functions);
  g_free (self->learned.types);
  g_free (self->learned.text);
  g_free (self->scripts);
  g_free (self->chunks);
  gprof_array_clear (&self->data);
  gprof_heap_copy_clear (&self->heap);
  g_aligned_free (self);
}

static void
pass_parts (GprofChannel *channel, char ***parts)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; !channel->is_receiving && (*parts)[i] != NULL; i++)
    g_string_append_len (text, (*parts)[i], strlen ((*parts)[i]) + 1);

  gsize length = text->len;
  gprof_channel_pass_value (channel, length);
  gprof_channel_pass (channel, g_string_set_size (text, length)->str, length);
  if (channel->is_receiving)
    *parts = split_at_nuls (&(GprofRingCopy){ 0 }, text->str, length);
}

static void
pass_interval_names (GprofChannel *channel, GprofRingCopy *self)
{
  g_autofree guint32 *names = g_new0 (guint32, GPROF_MAX_INTERVAL_NAMES);

  for (guint i = 0; i < GPROF_MAX_INTERVAL_NAMES; i++)
    names[i] = GPOINTER_TO_UINT (g_hash_table_lookup (self->interval_names, GUINT_TO_POINTER (i)));
  gprof_channel_pass (channel, names, GPROF_MAX_INTERVAL_NAMES * sizeof *names);
  for (guint i = 0; channel->is_receiving && i < GPROF_MAX_INTERVAL_NAMES; i++)
    if (names[i] != 0)
      g_hash_table_insert (self->interval_names, GUINT_TO_POINTER (i), GUINT_TO_POINTER (names[i]));
}

GprofRingCopy *
gprof_ring_copy_pass (GprofRingCopy *self, GprofChannel *channel)
{
  if (channel->is_receiving)
    self = g_aligned_alloc0 (1, sizeof *self, _Alignof(GprofRingCopy));
  /* The rest replaces each of the sender's pointers. */
  gprof_channel_pass_value (channel, *self);
  if (channel->is_receiving)
    {
      g_atomic_ref_count_init (&self->references);
      self->interval_names = g_hash_table_new (NULL, NULL);
      self->data = GPROF_ARRAY_INIT (guint8, NULL);
    }

  gprof_channel_pass_text (channel, &self->variable_warning);
  pass_parts (channel, &self->arguments);
  pass_parts (channel, &self->metadata);
  pass_interval_names (channel, self);
  gprof_heap_copy_pass (&self->heap, channel);
  gprof_channel_pass_block (channel, &self->history, self->history_length * sizeof *self->history);
  gprof_channel_pass_block (channel, &self->threads, self->header.n_threads * sizeof *self->threads);
  gprof_channel_pass_block (channel, &self->sums, self->n_sums * sizeof *self->sums);
  gprof_channel_pass_block (channel, &self->starvations, self->n_starvations * sizeof *self->starvations);
  gprof_channel_pass_block (channel, &self->modules, self->header.n_modules * sizeof *self->modules);
  gprof_channel_pass_block (channel, &self->module_is_replaced, self->header.n_modules);
  gprof_channel_pass_block (channel, &self->returns, self->header.n_returns * sizeof *self->returns);
  gprof_channel_pass_block (channel, &self->strings, self->header.strings_used);
  gprof_channel_pass_block (channel, &self->scripts, self->header.scripts_used);
  gprof_channel_pass_block (channel, &self->learned.functions,
                            self->learned.n_functions * sizeof *self->learned.functions);
  gprof_channel_pass_block (channel, &self->learned.types,
                            self->learned.n_types * sizeof *self->learned.types);
  gprof_channel_pass_block (channel, &self->learned.text, self->learned.text_length);
  gprof_channel_pass_block (channel, &self->chunks, self->n_chunks * sizeof *self->chunks);

  gsize total = 0;
  for (guint32 i = 0; i < self->n_chunks; i++)
    total += self->chunks[i].size;
  guint8 *next = channel->is_receiving && total > 0 ? gprof_array_reserve (&self->data, total) : NULL;
  for (GprofChunkCopy *chunk = self->chunks; chunk < self->chunks + self->n_chunks; chunk++)
    {
      if (next != NULL)
        chunk->data = next, next += chunk->size;
      gprof_channel_pass (channel, (gpointer) chunk->data, chunk->size);
    }
  return channel->is_receiving ? self : NULL;
}

gint64
gprof_ring_copy_get_end (const GprofRingCopy *self)
{
  return MIN (self->until, self->header.stop_time ?: G_MAXINT64);
}

const char *
gprof_ring_copy_get_string (const GprofRingCopy *self, guint reference)
{
  gsize offset = (gsize) reference * GPROF_STRING_ALIGNMENT;

  return reference != 0 && offset < self->header.strings_used ? self->strings + offset : "";
}

static gboolean
has_other_headers (const char *path, guint64 fingerprint)
{
  guint8 headers[GPROF_FINGERPRINT_SIZE];
  int fd = g_file_test (path, G_FILE_TEST_IS_REGULAR) ? open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;

  if (fd < 0)
    return FALSE;

  gboolean differs = read (fd, headers, sizeof headers) != sizeof headers ||
                     gprof_hash_bytes (headers, sizeof headers, 0) != fingerprint;
  close (fd);
  return differs;
}

void
gprof_ring_copy_check_files (GprofRingCopy *self)
{
  for (guint32 i = 1; i < self->header.n_modules; i++)
    self->module_is_replaced[i] = self->modules[i].build_id_length == 0 &&
                                  has_other_headers (gprof_ring_copy_get_string (self, self->modules[i].path),
                                                     self->modules[i].fingerprint);
}
