#include "gprof-builder-private.h"

#include "gprof-index-private.h"
#include "gprof-profile-private.h"

#define VALUES_PER_BLOCK 4096

struct _GprofBuilder
{
  GprofProfile *profile;
  GHashTable *strings;
  GHashTable *schemas_by_layout;
  GHashTable *schema_names;
  GprofIndex libraries;
  GprofIndex symbols;
  GprofIndex functions;
  GprofIndex frames;
  GprofIndex stacks;
  GprofValue *spare_values;
  gsize n_spare_values;
};

GprofBuilder *
gprof_private_builder_new (void)
{
  GprofBuilder *self = g_new0 (GprofBuilder, 1);

  self->profile = g_object_new (GPROF_TYPE_PROFILE, NULL);
  self->strings = g_hash_table_new (g_str_hash, g_str_equal);
  self->schemas_by_layout = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->schema_names = g_hash_table_new (NULL, NULL);
  self->libraries = GPROF_INDEX_INIT (2);
  self->symbols = GPROF_INDEX_INIT (3);
  self->functions = GPROF_INDEX_INIT (5);
  self->frames = GPROF_INDEX_INIT (3);
  self->stacks = GPROF_INDEX_INIT (1);
  return self;
}

void
gprof_private_builder_free (GprofBuilder *self)
{
  g_clear_object (&self->profile);
  g_hash_table_unref (self->strings);
  g_hash_table_unref (self->schemas_by_layout);
  g_hash_table_unref (self->schema_names);
  gprof_index_clear (&self->libraries);
  gprof_index_clear (&self->symbols);
  gprof_index_clear (&self->functions);
  gprof_index_clear (&self->frames);
  gprof_index_clear (&self->stacks);
  g_free (self);
}

GprofProfile *
gprof_private_builder_peek (GprofBuilder *self)
{
  return self->profile;
}

static const char *
intern (GprofBuilder *self, const char *text)
{
  if (text == NULL)
    text = "";

  char *known = g_hash_table_lookup (self->strings, text);
  if (known != NULL)
    return known;

  if (!g_utf8_validate (text, -1, NULL))
    {
      g_autofree char *valid = g_utf8_make_valid (text, -1);
      return intern (self, valid);
    }

  known = g_string_chunk_insert (self->profile->strings, text);
  g_hash_table_add (self->strings, known);
  return known;
}

static const char *
intern_nullable (GprofBuilder *self, const char *text)
{
  return text != NULL ? intern (self, text) : NULL;
}

static gpointer
keep (GprofBuilder *self, gpointer block)
{
  g_ptr_array_add (self->profile->blocks, block);
  return block;
}

static guint64
pair (guint32 high, guint32 low)
{
  return (guint64) high << 32 | low;
}

static guint32
add_unique_row (GArray *table, GprofIndex *index, const guint64 *key, gconstpointer row)
{
  guint32 number = gprof_index_add (index, key);

  if (number == table->len)
    g_array_append_vals (table, row, 1);
  return number;
}

guint32
gprof_private_builder_add_library (GprofBuilder *self, const GprofLibrary *library)
{
  GprofLibrary row = *library;

  row.name = intern (self, row.name);
  row.path = intern (self, row.path);
  row.build_id = intern (self, row.build_id);
  row.arch = intern (self, row.arch);

  const guint64 key[] = { (gsize) row.path, (gsize) row.build_id };
  guint32 index = add_unique_row (self->profile->libraries, &self->libraries, key, &row);
  GprofLibrary *kept = &g_array_index (self->profile->libraries, GprofLibrary, index);
  kept->symbols = MAX (kept->symbols, row.symbols);
  return index;
}

guint32
gprof_private_builder_add_symbol (GprofBuilder *self, const GprofSymbol *symbol)
{
  GprofSymbol row = *symbol;

  row.name = intern (self, row.name);

  const guint64 key[] = { (gsize) row.name, row.library, row.address };
  return add_unique_row (self->profile->symbols, &self->symbols, key, &row);
}

guint32
gprof_private_builder_add_function (GprofBuilder *self, const GprofFunction *function, guint64 discriminator)
{
  GprofFunction row = *function;

  row.name = intern (self, row.name);
  row.file = intern_nullable (self, row.file);
  row.system_call = intern_nullable (self, row.system_call);

  const guint64 key[] = { (gsize) row.name, (gsize) row.file, pair (row.line, row.library), row.kind,
                          discriminator };
  return add_unique_row (self->profile->functions, &self->functions, key, &row);
}

guint32
gprof_private_builder_add_frame (GprofBuilder *self, const GprofFrame *frame)
{
  const guint64 key[] = { frame->address, pair (frame->function, frame->symbol),
                          pair (frame->line, frame->inline_depth) };

  return add_unique_row (self->profile->frames, &self->frames, key, frame);
}

static guint32
add_bare_frame (GprofBuilder *self, const GprofFunction *function, guint64 address)
{
  GprofFrame frame = {
    .address = address,
    .function = gprof_private_builder_add_function (self, function, 0),
    .symbol = GPROF_NONE,
  };

  return gprof_private_builder_add_frame (self, &frame);
}

guint32
gprof_private_builder_add_named_frame (GprofBuilder *self, GprofFunctionKind kind, const char *name)
{
  return add_bare_frame (self, &(GprofFunction){ .name = name, .library = GPROF_NONE, .kind = kind },
                         GPROF_NO_ADDRESS);
}

guint32
gprof_private_builder_add_address_frame (GprofBuilder *self, guint32 library, guint64 address)
{
  g_autofree char *name =
      library == GPROF_NONE
          ? g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", address)
          : g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x",
                             gprof_profile_get_library (self->profile, library)->name, address);

  return add_bare_frame (self, &(GprofFunction){ .name = name, .library = library }, address);
}

guint32
gprof_private_builder_add_stack (GprofBuilder *self, guint32 parent, guint32 frame)
{
  guint64 key = pair (parent, frame);

  return gprof_index_add (&self->stacks, &key);
}

static const char *
claim_schema_name (GprofBuilder *self, const char *wanted)
{
  const char *name = intern (self, wanted);

  for (guint number = self->profile->schemas->len + 1;
       !g_hash_table_add (self->schema_names, (gpointer) name); number++)
    {
      g_autofree char *numbered = g_strdup_printf ("%s %u", intern (self, wanted), number);
      name = intern (self, numbered);
    }
  return name;
}

guint32
gprof_private_builder_add_schema (GprofBuilder *self, const GprofSchema *schema)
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

  guint32 index = self->profile->schemas->len;
  GprofSchema row = { claim_schema_name (self, schema->name), schema->n_fields,
                      keep (self, g_steal_pointer (&fields)) };
  g_array_append_val (self->profile->schemas, row);
  g_hash_table_insert (self->schemas_by_layout, g_strdup (layout->str), GUINT_TO_POINTER (index));
  return index;
}

guint32
gprof_private_builder_add_process (GprofBuilder *self, const GprofProcess *process)
{
  GprofProcess row = *process;

  row.id = intern (self, row.id);
  row.name = intern (self, row.name);
  row.command_line = intern (self, row.command_line);
  g_array_append_val (self->profile->processes, row);
  return self->profile->processes->len - 1;
}

guint32
gprof_private_builder_add_thread (GprofBuilder *self, const GprofThread *thread)
{
  GprofThreadStore *store = g_new0 (GprofThreadStore, 1);

  store->thread = *thread;
  store->thread.name = intern (self, thread->name);
  store->thread.unsampled = intern_nullable (self, thread->unsampled);
  store->thread.n_markers = 0;
  store->thread.samples = &store->samples;
  store->markers = g_array_new (FALSE, FALSE, sizeof (GprofMarker));
  g_ptr_array_add (self->profile->threads, store);
  return self->profile->threads->len - 1;
}

static void
set_sample (GprofSamples *samples, guint32 i, const GprofSample *sample)
{
  ((gint64 *) samples->times)[i] = sample->time;
  ((gint64 *) samples->durations)[i] = sample->duration;
  ((guint32 *) samples->stacks)[i] = sample->stack;
  ((guint8 *) samples->states)[i] = sample->state;
  ((guint32 *) samples->event_delays)[i] = sample->event_delay;
}

void
gprof_private_builder_add_sample (GprofBuilder *self, guint32 thread, const GprofSample *sample)
{
  GprofThreadStore *store = gprof_profile_get_thread_store (self->profile, thread);
  GprofSamples *samples = &store->samples;

  if (samples->length == store->sample_capacity)
    {
      guint32 capacity = store->sample_capacity = MAX (8, samples->length * 2);

      samples->times = g_renew (gint64, (gpointer) samples->times, capacity);
      samples->durations = g_renew (gint64, (gpointer) samples->durations, capacity);
      samples->stacks = g_renew (guint32, (gpointer) samples->stacks, capacity);
      samples->states = g_renew (guint8, (gpointer) samples->states, capacity);
      samples->event_delays = g_renew (guint32, (gpointer) samples->event_delays, capacity);
    }
  set_sample (samples, samples->length++, sample);
}

static const GprofValue *
copy_values (GprofBuilder *self, const GprofSchema *schema, const GprofValue *values)
{
  if (self->n_spare_values < schema->n_fields)
    {
      self->n_spare_values = MAX (VALUES_PER_BLOCK, schema->n_fields);
      self->spare_values = keep (self, g_new (GprofValue, self->n_spare_values));
    }

  GprofValue *copy = self->spare_values;
  for (guint32 i = 0; i < schema->n_fields; i++)
    {
      *self->spare_values++ = values[i];
      if (schema->fields[i].type == GPROF_FIELD_STRING || schema->fields[i].type == GPROF_FIELD_PATH)
        copy[i].text = intern (self, values[i].text);
    }
  self->n_spare_values -= schema->n_fields;
  return copy;
}

void
gprof_private_builder_add_marker (GprofBuilder *self, guint32 thread, const GprofMarker *marker)
{
  GprofThreadStore *store = gprof_profile_get_thread_store (self->profile, thread);
  GprofMarker row = *marker;

  row.name = intern (self, row.name);
  row.category = intern (self, row.category);
  row.values = row.schema == GPROF_NONE
                   ? NULL
                   : copy_values (self, gprof_profile_get_schema (self->profile, row.schema), row.values);
  g_array_append_val (store->markers, row);
  store->thread.n_markers++;
}

void
gprof_private_builder_add_series (GprofBuilder *self, const GprofSeries *series)
{
  GprofSeries row = *series;

  row.name = intern (self, row.name);
  row.times = keep (self, g_memdup2 (row.times, row.length * sizeof *row.times));
  row.values = keep (self, g_memdup2 (row.values, row.length * sizeof *row.values));
  g_array_append_val (self->profile->series, row);
}

void
gprof_private_builder_add_note (GprofBuilder *self, const GprofNote *note)
{
  GprofNote row = *note;

  row.key = intern (self, row.key);
  row.text = intern (self, row.text);
  g_array_append_val (self->profile->notes, row);
}

static int
compare_samples (gconstpointer a, gconstpointer b)
{
  const GprofSample *first = a, *second = b;

  return (first->time > second->time) - (first->time < second->time);
}

static int
compare_markers (gconstpointer a, gconstpointer b)
{
  const GprofMarker *first = a, *second = b;

  return (first->start > second->start) - (first->start < second->start);
}

static void
sort_samples (GprofSamples *samples)
{
  guint32 in_order = 1;

  while (in_order < samples->length && samples->times[in_order - 1] <= samples->times[in_order])
    in_order++;
  if (in_order >= samples->length)
    return;

  g_autoptr (GArray) rows = g_array_sized_new (FALSE, FALSE, sizeof (GprofSample), samples->length);
  g_array_set_size (rows, samples->length);
  for (guint32 i = 0; i < samples->length; i++)
    g_array_index (rows, GprofSample, i) = gprof_samples_get (samples, i);
  g_array_sort (rows, compare_samples);
  for (guint32 i = 0; i < samples->length; i++)
    set_sample (samples, i, &g_array_index (rows, GprofSample, i));
}

GprofProfile *
gprof_private_builder_finish (GprofBuilder *self, const GprofProfileInfo *info)
{
  GprofProfile *profile = self->profile;
  guint32 *parents = keep (self, g_new (guint32, self->stacks.length));
  guint32 *frames = keep (self, g_new (guint32, self->stacks.length));

  for (guint32 i = 0; i < self->stacks.length; i++)
    {
      parents[i] = self->stacks.keys[i] >> 32;
      frames[i] = (guint32) self->stacks.keys[i];
    }
  profile->stacks = (GprofStacks){ self->stacks.length, parents, frames };

  for (guint32 i = 0; i < profile->threads->len; i++)
    {
      GprofThreadStore *store = gprof_profile_get_thread_store (profile, i);

      sort_samples (&store->samples);
      g_array_sort (store->markers, compare_markers);
    }

  profile->info = *info;
  profile->info.clock_id = intern (self, info->clock_id);
  return g_steal_pointer (&self->profile);
}
