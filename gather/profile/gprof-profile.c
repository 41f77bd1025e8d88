/* GprofProfile, the tables that exporters read. */

#include "gprof-profile-private.h"

/**
 * GprofProfile:
 *
 * What was recorded, as exporters see it.
 *
 * A profile is a set of tables whose rows refer to each other by index. It never changes, so any thread may
 * read it, and all that its functions return lives as long as it does.
 *
 * Since: 1.0
 */
G_DEFINE_FINAL_TYPE (GprofProfile, gprof_profile, G_TYPE_OBJECT)

static void
free_thread (gpointer store)
{
  gprof_thread_store_clear (store);
  g_free (store);
}

static void
free_heap (gpointer data)
{
  GprofHeapStore *store = data;

  gprof_array_clear (&store->blocks);
  gprof_array_clear (&store->totals);
  gprof_array_clear (&store->objects);
  g_free (store);
}

static void
gprof_profile_finalize (GObject *object)
{
  GprofProfile *self = GPROF_PROFILE (object);

  g_array_unref (self->blocks);
  gprof_array_clear (&self->libraries);
  gprof_array_clear (&self->symbols);
  gprof_array_clear (&self->functions);
  gprof_array_clear (&self->frames);
  gprof_array_clear (&self->processes);
  g_ptr_array_unref (self->threads);
  gprof_array_clear (&self->schemas);
  gprof_array_clear (&self->series);
  gprof_array_clear (&self->notes);
  g_ptr_array_unref (self->heaps);

  G_OBJECT_CLASS (gprof_profile_parent_class)->finalize (object);
}

static void
gprof_profile_class_init (GprofProfileClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gprof_profile_finalize;
}

static void
gprof_profile_init (GprofProfile *self)
{
  self->blocks = g_array_new (FALSE, FALSE, sizeof (GprofArray));
  g_array_set_clear_func (self->blocks, (GDestroyNotify) gprof_array_clear);
  self->libraries = GPROF_ARRAY_INIT (GprofLibrary, &self->lacks_memory);
  self->symbols = GPROF_ARRAY_INIT (GprofSymbol, &self->lacks_memory);
  self->functions = GPROF_ARRAY_INIT (GprofFunction, &self->lacks_memory);
  self->frames = GPROF_ARRAY_INIT (GprofFrame, &self->lacks_memory);
  self->processes = GPROF_ARRAY_INIT (GprofProcess, &self->lacks_memory);
  self->threads = g_ptr_array_new_with_free_func (free_thread);
  self->schemas = GPROF_ARRAY_INIT (GprofSchema, &self->lacks_memory);
  self->series = GPROF_ARRAY_INIT (GprofSeries, &self->lacks_memory);
  self->notes = GPROF_ARRAY_INIT (GprofNote, &self->lacks_memory);
  self->heaps = g_ptr_array_new_with_free_func (free_heap);
}

static gconstpointer
get_row (const GprofArray *table, guint32 index)
{
  g_return_val_if_fail (index < table->len, NULL);

  return (const char *) table->data + (gsize) index * table->element_size;
}

/**
 * gprof_profile_get_info:
 * @self: a profile
 *
 * Gets the time line.
 *
 * Returns: (transfer none): the time line
 * Since: 1.0
 */
const GprofProfileInfo *
gprof_profile_get_info (GprofProfile *self)
{
  return &self->info;
}

/**
 * gprof_profile_get_stacks:
 * @self: a profile
 *
 * Gets the stacks that samples and markers refer to.
 *
 * Returns: (transfer none): the stacks
 * Since: 1.0
 */
const GprofStacks *
gprof_profile_get_stacks (GprofProfile *self)
{
  return &self->stacks;
}

/**
 * gprof_profile_get_n_libraries:
 * @self: a profile
 *
 * Counts the libraries.
 *
 * Returns: their number
 * Since: 1.0
 */
guint32
gprof_profile_get_n_libraries (GprofProfile *self)
{
  return self->libraries.len;
}

/**
 * gprof_profile_get_library:
 * @self: a profile
 * @index: less than [method@Gprof.Profile.get_n_libraries]
 *
 * Gets a library.
 *
 * Returns: (transfer none): the library
 * Since: 1.0
 */
const GprofLibrary *
gprof_profile_get_library (GprofProfile *self, guint32 index)
{
  return get_row (&self->libraries, index);
}

/**
 * gprof_profile_get_n_symbols:
 * @self: a profile
 *
 * Counts the symbols.
 *
 * Returns: their number
 * Since: 1.0
 */
guint32
gprof_profile_get_n_symbols (GprofProfile *self)
{
  return self->symbols.len;
}

/**
 * gprof_profile_get_symbol:
 * @self: a profile
 * @index: less than [method@Gprof.Profile.get_n_symbols]
 *
 * Gets a symbol.
 *
 * Returns: (transfer none): the symbol
 * Since: 1.0
 */
const GprofSymbol *
gprof_profile_get_symbol (GprofProfile *self, guint32 index)
{
  return get_row (&self->symbols, index);
}

/**
 * gprof_profile_get_n_functions:
 * @self: a profile
 *
 * Counts the functions.
 *
 * Returns: their number
 * Since: 1.0
 */
guint32
gprof_profile_get_n_functions (GprofProfile *self)
{
  return self->functions.len;
}

/**
 * gprof_profile_get_function:
 * @self: a profile
 * @index: less than [method@Gprof.Profile.get_n_functions]
 *
 * Gets a function.
 *
 * Returns: (transfer none): the function
 * Since: 1.0
 */
const GprofFunction *
gprof_profile_get_function (GprofProfile *self, guint32 index)
{
  return get_row (&self->functions, index);
}

/**
 * gprof_profile_get_n_frames:
 * @self: a profile
 *
 * Counts the frames.
 *
 * Returns: their number
 * Since: 1.0
 */
guint32
gprof_profile_get_n_frames (GprofProfile *self)
{
  return self->frames.len;
}

/**
 * gprof_profile_get_frame:
 * @self: a profile
 * @index: less than [method@Gprof.Profile.get_n_frames]
 *
 * Gets a frame.
 *
 * Returns: (transfer none): the frame
 * Since: 1.0
 */
const GprofFrame *
gprof_profile_get_frame (GprofProfile *self, guint32 index)
{
  return get_row (&self->frames, index);
}

/**
 * gprof_profile_get_n_processes:
 * @self: a profile
 *
 * Counts the processes.
 *
 * Returns: their number
 * Since: 1.0
 */
guint32
gprof_profile_get_n_processes (GprofProfile *self)
{
  return self->processes.len;
}

/**
 * gprof_profile_get_process:
 * @self: a profile
 * @index: less than [method@Gprof.Profile.get_n_processes]
 *
 * Gets a process.
 *
 * Returns: (transfer none): the process
 * Since: 1.0
 */
const GprofProcess *
gprof_profile_get_process (GprofProfile *self, guint32 index)
{
  return get_row (&self->processes, index);
}

/**
 * gprof_profile_get_n_threads:
 * @self: a profile
 *
 * Counts the threads.
 *
 * Returns: their number
 * Since: 1.0
 */
guint32
gprof_profile_get_n_threads (GprofProfile *self)
{
  return self->threads->len;
}

/**
 * gprof_profile_get_thread:
 * @self: a profile
 * @index: less than [method@Gprof.Profile.get_n_threads]
 *
 * Gets a thread.
 *
 * Returns: (transfer none): the thread
 * Since: 1.0
 */
const GprofThread *
gprof_profile_get_thread (GprofProfile *self, guint32 index)
{
  g_return_val_if_fail (index < self->threads->len, NULL);

  return &gprof_profile_get_thread_store (self, index)->thread;
}

/**
 * gprof_profile_get_n_schemas:
 * @self: a profile
 *
 * Counts the schemas.
 *
 * Returns: their number
 * Since: 1.0
 */
guint32
gprof_profile_get_n_schemas (GprofProfile *self)
{
  return self->schemas.len;
}

/**
 * gprof_profile_get_schema:
 * @self: a profile
 * @index: less than [method@Gprof.Profile.get_n_schemas]
 *
 * Gets a schema.
 *
 * Returns: (transfer none): the schema
 * Since: 1.0
 */
const GprofSchema *
gprof_profile_get_schema (GprofProfile *self, guint32 index)
{
  return get_row (&self->schemas, index);
}

/**
 * gprof_profile_get_n_series:
 * @self: a profile
 *
 * Counts the series.
 *
 * Returns: their number
 * Since: 1.0
 */
guint32
gprof_profile_get_n_series (GprofProfile *self)
{
  return self->series.len;
}

/**
 * gprof_profile_get_series:
 * @self: a profile
 * @index: less than [method@Gprof.Profile.get_n_series]
 *
 * Gets a series.
 *
 * Returns: (transfer none): the series
 * Since: 1.0
 */
const GprofSeries *
gprof_profile_get_series (GprofProfile *self, guint32 index)
{
  return get_row (&self->series, index);
}

/**
 * gprof_profile_get_n_notes:
 * @self: a profile
 *
 * Counts the notes.
 *
 * Returns: their number
 * Since: 1.0
 */
guint32
gprof_profile_get_n_notes (GprofProfile *self)
{
  return self->notes.len;
}

/**
 * gprof_profile_get_note:
 * @self: a profile
 * @index: less than [method@Gprof.Profile.get_n_notes]
 *
 * Gets a note.
 *
 * Returns: (transfer none): the note
 * Since: 1.0
 */
const GprofNote *
gprof_profile_get_note (GprofProfile *self, guint32 index)
{
  return get_row (&self->notes, index);
}

/**
 * gprof_profile_get_marker:
 * @self: a profile
 * @thread: a thread's index
 * @index: less than that thread's `n_markers`
 *
 * Gets one of a thread's markers, which are in the order of their starts.
 *
 * Returns: (transfer none): the marker
 * Since: 1.0
 */
const GprofMarker *
gprof_profile_get_marker (GprofProfile *self, guint32 thread, guint32 index)
{
  g_return_val_if_fail (thread < self->threads->len, NULL);

  return get_row (&gprof_profile_get_thread_store (self, thread)->markers, index);
}

/**
 * gprof_profile_get_n_heaps:
 * @self: a profile
 *
 * Counts the processes whose allocations were watched.
 *
 * Returns: their number
 * Since: 1.1
 */
guint32
gprof_profile_get_n_heaps (GprofProfile *self)
{
  return self->heaps->len;
}

/**
 * gprof_profile_get_heap:
 * @self: a profile
 * @index: less than [method@Gprof.Profile.get_n_heaps]
 *
 * Gets a heap.
 *
 * Returns: (transfer none): the heap
 * Since: 1.1
 */
const GprofHeap *
gprof_profile_get_heap (GprofProfile *self, guint32 index)
{
  g_return_val_if_fail (index < self->heaps->len, NULL);

  return &gprof_profile_get_heap_store (self, index)->heap;
}

/**
 * gprof_profile_get_heap_block:
 * @self: a profile
 * @heap: a heap's index
 * @index: less than that heap's `n_blocks`
 *
 * Gets one of a heap's live samples, which are in the order of their times.
 *
 * Returns: (transfer none): the block
 * Since: 1.1
 */
const GprofHeapBlock *
gprof_profile_get_heap_block (GprofProfile *self, guint32 heap, guint32 index)
{
  g_return_val_if_fail (heap < self->heaps->len, NULL);

  return get_row (&gprof_profile_get_heap_store (self, heap)->blocks, index);
}

/**
 * gprof_profile_get_heap_total:
 * @self: a profile
 * @heap: a heap's index
 * @index: less than that heap's `n_totals`
 *
 * Gets what one stack allocated in all.
 *
 * Returns: (transfer none): the total
 * Since: 1.1
 */
const GprofHeapTotal *
gprof_profile_get_heap_total (GprofProfile *self, guint32 heap, guint32 index)
{
  g_return_val_if_fail (heap < self->heaps->len, NULL);

  return get_row (&gprof_profile_get_heap_store (self, heap)->totals, index);
}

/**
 * gprof_profile_get_heap_objects:
 * @self: a profile
 * @heap: a heap's index
 * @index: less than that heap's `n_objects`
 *
 * Gets some of a heap's live instances, which are in the order of their times.
 *
 * Returns: (transfer none): the instances
 * Since: 1.1
 */
const GprofHeapObjects *
gprof_profile_get_heap_objects (GprofProfile *self, guint32 heap, guint32 index)
{
  g_return_val_if_fail (heap < self->heaps->len, NULL);

  return get_row (&gprof_profile_get_heap_store (self, heap)->objects, index);
}

/**
 * gprof_profile_lookup_value:
 * @self: a profile
 * @marker: one of its markers
 * @key: a field's key
 * @type: the type that the field must have
 *
 * Finds a value in a marker's payload.
 *
 * Returns: (transfer none) (nullable): the value, or `NULL` if the marker has no such field
 * Since: 1.0
 */
const GprofValue *
gprof_profile_lookup_value (GprofProfile *self, const GprofMarker *marker, const char *key,
                            GprofFieldType type)
{
  if (marker->schema == GPROF_NONE)
    return NULL;

  const GprofSchema *schema = gprof_profile_get_schema (self, marker->schema);
  for (guint32 i = 0; i < schema->n_fields; i++)
    if (schema->fields[i].type == type && g_str_equal (schema->fields[i].key, key))
      return &marker->values[i];
  return NULL;
}

/**
 * gprof_profile_lookup_metadata:
 * @self: a profile
 * @process: a process's index, or `GPROF_NONE` for the first note with this key
 * @key: a key, such as `tick-source`
 *
 * Finds a metadata note of @process or of the whole profile.
 *
 * Returns: (transfer none) (nullable): its value
 * Since: 1.0
 */
const char *
gprof_profile_lookup_metadata (GprofProfile *self, guint32 process, const char *key)
{
  for (guint32 i = 0; i < self->notes.len; i++)
    {
      const GprofNote *note = &gprof_array_index (&self->notes, GprofNote, i);

      if (note->kind == GPROF_NOTE_METADATA &&
          (process == GPROF_NONE || note->process == GPROF_NONE || note->process == process) &&
          g_str_equal (note->key, key))
        return note->text;
    }
  return NULL;
}
