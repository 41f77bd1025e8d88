/* Fills the tables of a new profile, with each string and row of code only once. */

#include "gprof-builder-private.h"

#include "gprof-index-private.h"
#include "gprof-profile-private.h"

#define FIRST_BLOCK_SIZE (16 << 10)
#define BLOCK_SIZE (1 << 20)

struct _GprofBuilder
{
  GprofProfile *profile;
  GprofIndex string_hashes;
  GprofArray strings; /* by number in string_hashes */
  GHashTable *schemas_by_layout;
  GHashTable *schema_names;
  GprofIndex libraries;
  GprofIndex symbols;
  GprofIndex functions;
  GprofIndex frames;
  GprofIndex stacks;
  GprofIndex objects;
  GprofArray object_rows; /* by number in objects: the row in its heap */
};

GprofBuilder *
gprof_builder_new (void)
{
  GprofBuilder *self = g_new0 (GprofBuilder, 1);

  self->profile = g_object_new (GPROF_TYPE_PROFILE, NULL);

  gboolean *failed = gprof_builder_get_failed (self);
  self->string_hashes = GPROF_INDEX_INIT_FALLIBLE (1, failed);
  self->strings = GPROF_ARRAY_INIT (char *, failed);
  self->schemas_by_layout = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->schema_names = g_hash_table_new (NULL, NULL);
  self->libraries = GPROF_INDEX_INIT_FALLIBLE (2, failed);
  self->symbols = GPROF_INDEX_INIT_FALLIBLE (3, failed);
  self->functions = GPROF_INDEX_INIT_FALLIBLE (5, failed);
  self->frames = GPROF_INDEX_INIT_FALLIBLE (3, failed);
  self->stacks = GPROF_INDEX_INIT_FALLIBLE (1, failed);
  self->objects = GPROF_INDEX_INIT_FALLIBLE (3, failed);
  self->object_rows = GPROF_ARRAY_INIT (guint32, failed);
  return self;
}

void
gprof_builder_free (GprofBuilder *self)
{
  g_clear_object (&self->profile);
  gprof_index_clear (&self->string_hashes);
  gprof_array_clear (&self->strings);
  g_hash_table_unref (self->schemas_by_layout);
  g_hash_table_unref (self->schema_names);
  gprof_index_clear (&self->libraries);
  gprof_index_clear (&self->symbols);
  gprof_index_clear (&self->functions);
  gprof_index_clear (&self->frames);
  gprof_index_clear (&self->stacks);
  gprof_index_clear (&self->objects);
  gprof_array_clear (&self->object_rows);
  g_free (self);
}

GprofProfile *
gprof_builder_peek (GprofBuilder *self)
{
  return self->profile;
}

gboolean *
gprof_builder_get_failed (GprofBuilder *self)
{
  return &self->profile->lacks_memory;
}

/* A block never grows, since rows point into it. */
static gpointer
allocate (GprofBuilder *self, gsize size)
{
  GArray *blocks = self->profile->blocks;
  GprofArray *last = blocks->len > 0 ? &g_array_index (blocks, GprofArray, blocks->len - 1) : NULL;
  gsize n_words = (size + sizeof (guint64) - 1) / sizeof (guint64);

  if (last == NULL || (last->len + n_words) * sizeof (guint64) > last->capacity)
    {
      GprofArray block = GPROF_ARRAY_INIT (guint64, gprof_builder_get_failed (self));

      if (!gprof_array_reserve (
              &block, MAX (n_words, (last == NULL ? FIRST_BLOCK_SIZE : BLOCK_SIZE) / sizeof (guint64))))
        return NULL;
      g_array_append_val (blocks, block);
      last = &g_array_index (blocks, GprofArray, blocks->len - 1);
    }
  last->len += n_words;
  return &gprof_array_index (last, guint64, last->len - n_words);
}

gpointer
gprof_builder_keep (GprofBuilder *self, gconstpointer data, gsize size)
{
  gpointer copy = allocate (self, size);

  return copy != NULL && size > 0 ? memcpy (copy, data, size) : copy;
}

static const char *
intern (GprofBuilder *self, const char *text)
{
  guint64 hash = 0;
  guint8 bits = 0;
  gsize length = 0;

  for (text = text ?: ""; text[length] != '\0'; bits |= text[length++])
    hash = (hash ^ (guint8) text[length]) * 0x100000001b3u + 1;
  if (bits >= 0x80 && !g_utf8_validate (text, -1, NULL))
    {
      g_autofree char *valid = g_utf8_make_valid (text, -1);
      return intern (self, valid);
    }

  /* A text whose hash is another's takes the next. */
  for (; !self->profile->lacks_memory; hash++)
    {
      guint32 number = gprof_index_add_row (&self->string_hashes, &hash, &self->strings, &(char *){ NULL });
      const char **known = &gprof_array_index (&self->strings, const char *, number);

      if (*known == NULL)
        return *known = gprof_builder_keep (self, text, length + 1) ?: "";
      if (strcmp (*known, text) == 0)
        return *known;
    }
  return "";
}

static const char *
intern_nullable (GprofBuilder *self, const char *text)
{
  return text != NULL ? intern (self, text) : NULL;
}

static guint64
pair (guint32 high, guint32 low)
{
  return (guint64) high << 32 | low;
}

guint32
gprof_builder_add_library (GprofBuilder *self, const GprofLibrary *library)
{
  GprofLibrary row = *library;

  row.name = intern (self, row.name);
  row.path = intern (self, row.path);
  row.build_id = intern (self, row.build_id);
  row.arch = intern (self, row.arch);

  const guint64 key[] = { (gsize) row.path, (gsize) row.build_id };
  guint32 index = gprof_index_add_row (&self->libraries, key, &self->profile->libraries, &row);
  GprofLibrary *kept = &gprof_array_index (&self->profile->libraries, GprofLibrary, index);
  kept->symbols = MAX (kept->symbols, row.symbols);
  return index;
}

guint32
gprof_builder_add_symbol (GprofBuilder *self, const GprofSymbol *symbol)
{
  GprofSymbol row = *symbol;

  row.name = intern (self, row.name);

  const guint64 key[] = { (gsize) row.name, row.library, row.address };
  return gprof_index_add_row (&self->symbols, key, &self->profile->symbols, &row);
}

guint32
gprof_builder_add_function (GprofBuilder *self, const GprofFunction *function, guint64 discriminator)
{
  GprofFunction row = *function;

  row.name = intern (self, row.name);
  row.file = intern_nullable (self, row.file);
  row.system_call = intern_nullable (self, row.system_call);
  row.type_name = intern_nullable (self, row.type_name);

  const guint64 key[] = { (gsize) row.name, (gsize) row.file, pair (row.line, row.library),
                          pair (row.is_learned, row.kind), discriminator };
  return gprof_index_add_row (&self->functions, key, &self->profile->functions, &row);
}

guint32
gprof_builder_add_frame (GprofBuilder *self, const GprofFrame *frame)
{
  const guint64 key[] = { frame->address, pair (frame->function, frame->symbol),
                          pair (frame->line, frame->inline_depth) };

  return gprof_index_add_row (&self->frames, key, &self->profile->frames, frame);
}

static guint32
add_bare_frame (GprofBuilder *self, const GprofFunction *function, guint64 address)
{
  GprofFrame frame = {
    .address = address,
    .function = gprof_builder_add_function (self, function, 0),
    .symbol = GPROF_NONE,
  };

  return gprof_builder_add_frame (self, &frame);
}

guint32
gprof_builder_add_named_frame (GprofBuilder *self, GprofFunctionKind kind, const char *name)
{
  return add_bare_frame (self, &(GprofFunction){ .name = name, .library = GPROF_NONE, .kind = kind },
                         GPROF_NO_ADDRESS);
}

guint32
gprof_builder_add_address_frame (GprofBuilder *self, guint32 library, guint64 address)
{
  g_autofree char *name =
      library == GPROF_NONE
          ? g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", address)
          : g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x",
                             gprof_profile_get_library (self->profile, library)->name, address);

  return add_bare_frame (self, &(GprofFunction){ .name = name, .library = library }, address);
}

guint32
gprof_builder_add_stack (GprofBuilder *self, guint32 parent, guint32 frame)
{
  guint64 key = pair (parent, frame);

  return gprof_index_add (&self->stacks, &key);
}

static const char *
claim_schema_name (GprofBuilder *self, const char *wanted)
{
  const char *name = intern (self, wanted);

  for (guint number = self->profile->schemas.len + 1;
       !g_hash_table_add (self->schema_names, (gpointer) name) && !self->profile->lacks_memory; number++)
    {
      g_autofree char *numbered = g_strdup_printf ("%s %u", intern (self, wanted), number);
      name = intern (self, numbered);
    }
  return name;
}

guint32
gprof_builder_add_schema (GprofBuilder *self, const GprofSchema *schema)
{
  g_autofree GprofField *fields = g_new (GprofField, schema->n_fields);
  g_autoptr (GString) layout = g_string_new (NULL);
  gpointer known;

  g_string_printf (layout, "%p", intern (self, schema->name));
  for (guint32 i = 0; i < schema->n_fields; i++)
    {
      const GprofField *field = &schema->fields[i];

      fields[i] =
          (GprofField){ intern (self, field->key), intern (self, field->label ?: field->key), field->type };
      g_string_append_printf (layout, " %p %p %d", fields[i].key, fields[i].label, fields[i].type);
    }
  if (g_hash_table_lookup_extended (self->schemas_by_layout, layout->str, NULL, &known))
    return GPOINTER_TO_UINT (known);

  guint32 index = self->profile->schemas.len;
  GprofSchema row = { claim_schema_name (self, schema->name), schema->n_fields,
                      gprof_builder_keep (self, fields, schema->n_fields * sizeof *fields) };
  /* Callers read its fields back, so no other row can stand in for it. */
  if (row.fields == NULL || !gprof_array_append (&self->profile->schemas, &row, 1))
    return GPROF_NONE;
  g_hash_table_insert (self->schemas_by_layout, g_strdup (layout->str), GUINT_TO_POINTER (index));
  return index;
}

guint32
gprof_builder_add_process (GprofBuilder *self, const GprofProcess *process)
{
  GprofProcess row = *process;

  row.id = intern (self, row.id);
  row.name = intern (self, row.name);
  row.command_line = intern (self, row.command_line);
  gprof_array_append (&self->profile->processes, &row, 1);
  return self->profile->processes.len - 1;
}

guint32
gprof_builder_add_thread (GprofBuilder *self, const GprofThread *thread)
{
  gboolean *failed = gprof_builder_get_failed (self);
  GPtrArray *threads = self->profile->threads;

  /* A thread's arrays begin on the heap. */
  if (threads->len % 64 == 63 && (*failed |= !gprof_check_memory (0, NULL)))
    return 0;

  GprofThreadStore *store = g_new0 (GprofThreadStore, 1);
  store->thread = *thread;
  store->thread.name = intern (self, thread->name);
  store->thread.unsampled = intern_nullable (self, thread->unsampled);
  store->thread.n_markers = 0;
  store->thread.samples = &store->samples;
  store->times = store->durations = GPROF_ARRAY_INIT (gint64, failed);
  store->stacks = store->event_delays = GPROF_ARRAY_INIT (guint32, failed);
  store->states = GPROF_ARRAY_INIT (guint8, failed);
  store->markers = GPROF_ARRAY_INIT (GprofMarker, failed);
  g_ptr_array_add (threads, store);
  return threads->len - 1;
}

void
gprof_builder_add_sample (GprofBuilder *self, guint32 thread, const GprofSample *sample)
{
  GprofThreadStore *store = gprof_profile_get_thread_store (self->profile, thread);
  guint32 length = store->samples.length;

  length += !self->profile->lacks_memory && gprof_array_append (&store->times, &sample->time, 1) &&
            gprof_array_append (&store->durations, &sample->duration, 1) &&
            gprof_array_append (&store->stacks, &sample->stack, 1) &&
            gprof_array_append (&store->states, &(guint8){ sample->state }, 1) &&
            gprof_array_append (&store->event_delays, &sample->event_delay, 1);
  store->samples = (GprofSamples){ length,
                                   store->times.data,
                                   store->durations.data,
                                   store->stacks.data,
                                   store->states.data,
                                   store->event_delays.data };
}

static const GprofValue *
copy_values (GprofBuilder *self, const GprofSchema *schema, const GprofValue *values)
{
  GprofValue *copy = gprof_builder_keep (self, values, schema->n_fields * sizeof *values);

  for (guint32 i = 0; copy != NULL && i < schema->n_fields; i++)
    if (schema->fields[i].type == GPROF_FIELD_STRING || schema->fields[i].type == GPROF_FIELD_PATH)
      copy[i].text = intern (self, values[i].text);
  return copy;
}

void
gprof_builder_add_marker (GprofBuilder *self, guint32 thread, const GprofMarker *marker)
{
  GprofThreadStore *store = gprof_profile_get_thread_store (self->profile, thread);
  GprofMarker row = *marker;

  if (self->profile->lacks_memory)
    return;
  row.name = intern (self, row.name);
  row.category = intern (self, row.category);
  row.values = row.schema == GPROF_NONE
                   ? NULL
                   : copy_values (self, gprof_profile_get_schema (self->profile, row.schema), row.values);
  store->thread.n_markers += gprof_array_append (&store->markers, &row, 1);
}

void
gprof_builder_add_series (GprofBuilder *self, const GprofSeries *series)
{
  GprofSeries row = *series;

  row.name = intern (self, row.name);
  row.times = gprof_builder_keep (self, row.times, row.length * sizeof *row.times);
  row.values = gprof_builder_keep (self, row.values, row.length * sizeof *row.values);
  gprof_array_append (&self->profile->series, &row, 1);
}

void
gprof_builder_add_note (GprofBuilder *self, const GprofNote *note)
{
  GprofNote row = *note;

  row.key = intern (self, row.key);
  row.text = intern (self, row.text);
  gprof_array_append (&self->profile->notes, &row, 1);
}

guint32
gprof_builder_add_heap (GprofBuilder *self, const GprofHeap *heap)
{
  gboolean *failed = gprof_builder_get_failed (self);
  GprofHeapStore *store = g_new (GprofHeapStore, 1);

  *store = (GprofHeapStore){ *heap, GPROF_ARRAY_INIT (GprofHeapBlock, failed),
                             GPROF_ARRAY_INIT (GprofHeapTotal, failed),
                             GPROF_ARRAY_INIT (GprofHeapObjects, failed) };
  store->heap.last_interval = MAX (heap->last_interval, heap->interval);
  store->heap.n_blocks = store->heap.n_totals = store->heap.n_objects = 0;
  g_ptr_array_add (self->profile->heaps, store);
  return self->profile->heaps->len - 1;
}

void
gprof_builder_add_heap_block (GprofBuilder *self, guint32 heap, const GprofHeapBlock *block)
{
  GprofHeapStore *store = gprof_profile_get_heap_store (self->profile, heap);
  GprofHeapBlock row = *block;

  row.size = MAX (row.size, 1);
  row.weight = MAX (row.weight, row.size);
  store->heap.n_blocks += gprof_array_append (&store->blocks, &row, 1);
}

void
gprof_builder_add_heap_total (GprofBuilder *self, guint32 heap, const GprofHeapTotal *total)
{
  GprofHeapStore *store = gprof_profile_get_heap_store (self->profile, heap);

  store->heap.n_totals += gprof_array_append (&store->totals, total, 1);
}

void
gprof_builder_add_heap_objects (GprofBuilder *self, guint32 heap, const GprofHeapObjects *objects)
{
  GprofHeapStore *store = gprof_profile_get_heap_store (self->profile, heap);
  GprofHeapObjects row = *objects;

  row.type_name = intern (self, row.type_name);

  const guint64 key[] = { row.time, (gsize) row.type_name, pair (heap, row.stack) };
  guint32 number = gprof_index_add_row (&self->objects, key, &self->object_rows, &store->objects.len);
  if (self->profile->lacks_memory)
    return;

  guint32 index = gprof_array_index (&self->object_rows, guint32, number);
  if (index < store->objects.len)
    gprof_array_index (&store->objects, GprofHeapObjects, index).count += row.count;
  else
    store->heap.n_objects += gprof_array_append (&store->objects, &row, 1);
}

static void
sort_samples (GprofBuilder *self, guint32 thread)
{
  GprofThreadStore *store = gprof_profile_get_thread_store (self->profile, thread);
  g_auto (GprofArray) rows = GPROF_ARRAY_INIT (GprofSample, gprof_builder_get_failed (self));
  GprofSamples *samples = &store->samples;
  guint32 in_order = 1;

  while (in_order < samples->length && samples->times[in_order - 1] <= samples->times[in_order])
    in_order++;
  if (in_order >= samples->length)
    return;

  for (guint32 i = 0; i < samples->length; i++)
    gprof_array_append (&rows, (GprofSample[]){ gprof_samples_get (samples, i) }, 1);
  gprof_array_sort (&rows, offsetof (GprofSample, time));
  samples->length = store->times.len = store->durations.len = store->stacks.len = store->states.len =
      store->event_delays.len = 0;
  for (guint32 i = 0; i < rows.len; i++)
    gprof_builder_add_sample (self, thread, &gprof_array_index (&rows, GprofSample, i));
}

GprofProfile *
gprof_builder_finish (GprofBuilder *self, const GprofProfileInfo *info)
{
  GprofProfile *profile = self->profile;
  const GprofArray *pairs = &self->stacks.keys;
  guint32 *parents = allocate (self, pairs->len * sizeof (guint32));
  guint32 *frames = allocate (self, pairs->len * sizeof (guint32));

  for (guint32 i = 0; parents != NULL && frames != NULL && i < pairs->len; i++)
    {
      parents[i] = gprof_array_index (pairs, guint64, i) >> 32;
      frames[i] = (guint32) gprof_array_index (pairs, guint64, i);
    }
  profile->stacks = (GprofStacks){ pairs->len, parents, frames };

  for (guint32 i = 0; i < profile->threads->len; i++)
    {
      sort_samples (self, i);
      gprof_array_sort (&gprof_profile_get_thread_store (profile, i)->markers, offsetof (GprofMarker, start));
    }

  for (guint32 i = 0; i < profile->heaps->len; i++)
    {
      GprofHeapStore *store = gprof_profile_get_heap_store (profile, i);

      gprof_array_sort (&store->blocks, offsetof (GprofHeapBlock, time));
      gprof_array_sort (&store->objects, offsetof (GprofHeapObjects, time));
    }

  profile->info = *info;
  profile->info.clock_id = intern (self, info->clock_id);
  return profile->lacks_memory ? NULL : g_steal_pointer (&self->profile);
}
