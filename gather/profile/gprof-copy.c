/* Copies rows from a profile into a builder, with edits. */

#include "gprof-copy-private.h"

#include "gprof-index-private.h"
#include "gprof-profile-private.h"

struct _GprofCopier
{
  GprofBuilder *builder;
  GprofProfile *source;
  GprofCopyEdits edits;
  gpointer data;
  gboolean *failed;
  /* From the source's indices to the builder's; GPROF_NONE until a row is copied. All lie in MAPS, and are
   * NULL if memory was refused. */
  GprofArray maps;
  guint32 *libraries;
  guint32 *frames;
  guint32 *stacks;
  guint32 *schemas;
  guint32 *processes;
  guint32 *discriminators;
  GprofArray pending_stacks;
  guint32 thread;
};

/* Numbers the functions that look alike, so that they stay apart in the copy, while a function that is the
 * only one of its kind merges with its equal from another source. */
static void
number_twins (GprofCopier *self)
{
  g_auto (GprofArray) counts = GPROF_ARRAY_INIT (guint32, self->failed);
  g_auto (GprofIndex) looks = GPROF_INDEX_INIT_FALLIBLE (4, self->failed);

  for (guint32 i = 0; i < gprof_profile_get_n_functions (self->source); i++)
    {
      const GprofFunction *function = gprof_profile_get_function (self->source, i);
      const guint64 key[] = { (gsize) function->name, (gsize) function->file, function->line,
                              function->library };
      guint32 number = gprof_index_add_row (&looks, key, &counts, &(guint32){ 0 });

      self->discriminators[i] = gprof_array_index (&counts, guint32, number)++;
    }
}

GprofProfile *
gprof_profile_set_disposable (GprofProfile *profile)
{
  if (profile != NULL)
    profile->is_disposable = TRUE;
  return profile;
}

GprofCopier *
gprof_copier_new (GprofBuilder *builder, GprofProfile *source, const GprofCopyEdits *edits, gpointer data)
{
  GprofCopier *self = g_new0 (GprofCopier, 1);

  self->builder = builder;
  self->source = g_object_ref (source);
  if (edits != NULL)
    self->edits = *edits;
  self->data = data;
  self->failed = gprof_builder_get_failed (builder);
  self->maps = self->pending_stacks = GPROF_ARRAY_INIT (guint32, self->failed);
  if (!gprof_array_fill (&self->maps,
                         (gsize) 1 + source->libraries.len + source->frames.len + source->stacks.length +
                             source->schemas.len + source->processes.len + source->functions.len,
                         0xff))
    return self;

  self->libraries = self->maps.data;
  self->frames = self->libraries + source->libraries.len;
  self->stacks = self->frames + source->frames.len;
  self->schemas = self->stacks + source->stacks.length;
  self->processes = self->schemas + source->schemas.len;
  self->discriminators = self->processes + source->processes.len;
  number_twins (self);
  return self;
}

void
gprof_copier_free (GprofCopier *self)
{
  g_object_unref (self->source);
  gprof_array_clear (&self->maps);
  gprof_array_clear (&self->pending_stacks);
  g_free (self);
}

guint32
gprof_copier_map_library (GprofCopier *self, guint32 library)
{
  if (library == GPROF_NONE || self->maps.len == 0)
    return GPROF_NONE;

  if (self->libraries[library] == GPROF_NONE)
    {
      GprofLibrary row = *gprof_profile_get_library (self->source, library);

      if (self->edits.library != NULL)
        self->edits.library (&row, library, self->data);
      self->libraries[library] = gprof_builder_add_library (self->builder, &row);
    }
  return self->libraries[library];
}

guint32
gprof_copier_map_frame (GprofCopier *self, guint32 frame)
{
  if (frame == GPROF_NONE || self->maps.len == 0)
    return GPROF_NONE;
  if (self->frames[frame] != GPROF_NONE)
    return self->frames[frame];

  GprofFrame row = *gprof_profile_get_frame (self->source, frame);
  GprofFunction function = *gprof_profile_get_function (self->source, row.function);

  if (self->edits.function != NULL)
    self->edits.function (&function, self->data);
  function.library = gprof_copier_map_library (self, function.library);
  row.function = gprof_builder_add_function (self->builder, &function, self->discriminators[row.function]);
  if (row.symbol != GPROF_NONE)
    {
      GprofSymbol symbol = *gprof_profile_get_symbol (self->source, row.symbol);

      symbol.library = gprof_copier_map_library (self, symbol.library);
      row.symbol = gprof_builder_add_symbol (self->builder, &symbol);
    }
  return self->frames[frame] = gprof_builder_add_frame (self->builder, &row);
}

guint32
gprof_copier_map_stack (GprofCopier *self, guint32 stack)
{
  const GprofStacks *stacks = gprof_profile_get_stacks (self->source);
  GprofArray *pending = &self->pending_stacks;

  if (*self->failed)
    return GPROF_NONE;

  /* Not recursive: a stack read from a file may be of any depth. */
  for (; stack != GPROF_NONE && self->stacks[stack] == GPROF_NONE; stack = stacks->parents[stack])
    gprof_array_append (pending, &stack, 1);

  guint32 copy = stack == GPROF_NONE ? GPROF_NONE : self->stacks[stack];
  while (pending->len > 0)
    {
      stack = gprof_array_index (pending, guint32, --pending->len);
      guint32 frame = stacks->frames[stack];

      copy = self->edits.frame != NULL
                 ? self->edits.frame (self, copy, frame, self->data)
                 : gprof_builder_add_stack (self->builder, copy, gprof_copier_map_frame (self, frame));
      self->stacks[stack] = copy;
    }
  return copy;
}

guint32
gprof_copier_map_schema (GprofCopier *self, guint32 schema)
{
  if (schema == GPROF_NONE || self->maps.len == 0)
    return GPROF_NONE;

  if (self->schemas[schema] == GPROF_NONE)
    {
      GprofSchema row = *gprof_profile_get_schema (self->source, schema);
      g_autofree GprofField *fields = g_memdup2 (row.fields, row.n_fields * sizeof *fields);

      for (guint32 i = 0; i < row.n_fields && self->edits.field != NULL; i++)
        self->edits.field (&fields[i], self->data);
      row.fields = fields;
      self->schemas[schema] = gprof_builder_add_schema (self->builder, &row);
    }
  return self->schemas[schema];
}

void
gprof_copier_add_sample (GprofCopier *self, const GprofSample *sample)
{
  GprofSample row = *sample;

  row.stack = gprof_copier_map_stack (self, row.stack);
  gprof_builder_add_sample (self->builder, self->thread, &row);
}

static void
copy_thread (GprofCopier *self, guint32 index)
{
  GprofThreadStore *store = gprof_profile_get_thread_store (self->source, index);
  const GprofThread *thread = &store->thread;
  const GprofMarker *markers = store->markers.data;
  GprofThread row = *thread;

  if (self->processes[row.process] == GPROF_NONE ||
      (self->edits.thread != NULL && !self->edits.thread (&row, index, self->data)))
    return;
  row.process = self->processes[row.process];
  self->thread = gprof_builder_add_thread (self->builder, &row);

  /* The copy's markers overwrite the source's, each of which has been read by then. */
  if (self->source->is_disposable && !*self->failed)
    {
      GprofArray *copy =
          &gprof_profile_get_thread_store (gprof_builder_peek (self->builder), self->thread)->markers;

      copy->data = g_steal_pointer (&store->markers.data);
      copy->capacity = store->markers.capacity;
      store->markers.capacity = store->markers.len = 0;
    }

  for (guint32 i = 0; i < thread->samples->length; i++)
    {
      GprofSample sample = gprof_samples_get (thread->samples, i);

      if (self->edits.sample != NULL)
        self->edits.sample (self, &sample, index, self->data);
      else
        gprof_copier_add_sample (self, &sample);
    }

  for (guint32 i = 0; i < thread->n_markers; i++)
    {
      GprofMarker marker = markers[i];

      if (self->edits.marker != NULL && !self->edits.marker (&marker, index, self->data))
        continue;
      marker.stack = gprof_copier_map_stack (self, marker.stack);
      marker.schema = gprof_copier_map_schema (self, marker.schema);
      gprof_builder_add_marker (self->builder, self->thread, &marker);
    }
  if (self->source->is_disposable)
    gprof_thread_store_clear (store);
}

static void
copy_series (GprofCopier *self, GprofSeries row)
{
  if (self->processes[row.process] == GPROF_NONE ||
      (self->edits.series != NULL && !self->edits.series (&row, self->data)))
    return;
  row.process = self->processes[row.process];
  gprof_builder_add_series (self->builder, &row);
}

static void
copy_note (GprofCopier *self, GprofNote row)
{
  if ((row.process != GPROF_NONE && self->processes[row.process] == GPROF_NONE) ||
      (self->edits.note != NULL && !self->edits.note (&row, self->data)))
    return;
  if (row.process != GPROF_NONE)
    row.process = self->processes[row.process];
  gprof_builder_add_note (self->builder, &row);
}

void
gprof_copier_copy_heap (GprofCopier *self, guint32 index, guint32 process, gint64 offset)
{
  GprofHeap row = *gprof_profile_get_heap (self->source, index);

  if (self->edits.heap != NULL && !self->edits.heap (&row, self->data))
    return;
  row.process = process;
  row.start += offset;
  row.end += offset;

  guint32 heap = gprof_builder_add_heap (self->builder, &row);
  for (guint32 i = 0; i < row.n_blocks; i++)
    {
      GprofHeapBlock block = *gprof_profile_get_heap_block (self->source, index, i);

      if (self->edits.heap_block != NULL && !self->edits.heap_block (&block, self->data))
        continue;
      block.time += offset;
      block.stack = gprof_copier_map_stack (self, block.stack);
      gprof_builder_add_heap_block (self->builder, heap, &block);
    }
  for (guint32 i = 0; i < row.n_totals && !row.is_selection; i++)
    {
      GprofHeapTotal total = *gprof_profile_get_heap_total (self->source, index, i);

      total.stack = gprof_copier_map_stack (self, total.stack);
      gprof_builder_add_heap_total (self->builder, heap, &total);
    }
  for (guint32 i = 0; i < row.n_objects; i++)
    {
      GprofHeapObjects objects = *gprof_profile_get_heap_objects (self->source, index, i);

      if (self->edits.heap_objects != NULL && !self->edits.heap_objects (&objects, self->data))
        continue;
      objects.time += offset;
      objects.stack = gprof_copier_map_stack (self, objects.stack);
      gprof_builder_add_heap_objects (self->builder, heap, &objects);
    }
}

void
gprof_copier_copy_all (GprofCopier *self)
{
  if (*self->failed)
    return;

  for (guint32 i = 0; i < gprof_profile_get_n_processes (self->source); i++)
    {
      GprofProcess row = *gprof_profile_get_process (self->source, i);

      if (self->edits.process == NULL || self->edits.process (&row, i, self->data))
        self->processes[i] = gprof_builder_add_process (self->builder, &row);
    }
  for (guint32 i = 0; i < gprof_profile_get_n_threads (self->source); i++)
    copy_thread (self, i);
  for (guint32 i = 0; i < gprof_profile_get_n_series (self->source); i++)
    copy_series (self, *gprof_profile_get_series (self->source, i));
  for (guint32 i = 0; i < gprof_profile_get_n_notes (self->source); i++)
    copy_note (self, *gprof_profile_get_note (self->source, i));
  for (guint32 i = 0; i < gprof_profile_get_n_heaps (self->source); i++)
    {
      guint32 process = self->processes[gprof_profile_get_heap (self->source, i)->process];

      if (process != GPROF_NONE)
        gprof_copier_copy_heap (self, i, process, 0);
    }
}
