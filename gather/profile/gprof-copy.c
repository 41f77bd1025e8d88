#include "gprof-copy-private.h"

#include "gprof-index-private.h"

struct _GprofCopier
{
  GprofBuilder *builder;
  GprofProfile *source;
  GprofCopyEdits edits;
  gpointer data;
  /* From the source's indices to the builder's; GPROF_NONE until a row is copied. */
  guint32 *libraries;
  guint32 *frames;
  guint32 *stacks;
  guint32 *schemas;
  guint32 *processes;
  guint32 *discriminators;
  GArray *pending_stacks;
  guint32 thread;
};

/* Numbers the functions that look alike, so that they stay apart in the copy, while a function that has no
 * twin joins its like from another source. */
static guint32 *
number_twins (GprofProfile *source)
{
  guint32 length = gprof_profile_get_n_functions (source);
  guint32 *numbers = g_new (guint32, length);
  g_autofree guint32 *counts = g_new0 (guint32, length);
  g_auto (GprofIndex) looks = GPROF_INDEX_INIT (4);

  for (guint32 i = 0; i < length; i++)
    {
      const GprofFunction *function = gprof_profile_get_function (source, i);
      const guint64 key[] = { (gsize) function->name, (gsize) function->file, function->line,
                              function->library };

      numbers[i] = counts[gprof_index_add (&looks, key)]++;
    }
  return numbers;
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
  self->libraries = gprof_new_indices (gprof_profile_get_n_libraries (source));
  self->frames = gprof_new_indices (gprof_profile_get_n_frames (source));
  self->stacks = gprof_new_indices (gprof_profile_get_stacks (source)->length);
  self->schemas = gprof_new_indices (gprof_profile_get_n_schemas (source));
  self->processes = gprof_new_indices (gprof_profile_get_n_processes (source));
  self->discriminators = number_twins (source);
  self->pending_stacks = g_array_new (FALSE, FALSE, sizeof (guint32));
  return self;
}

void
gprof_copier_free (GprofCopier *self)
{
  g_object_unref (self->source);
  g_free (self->libraries);
  g_free (self->frames);
  g_free (self->stacks);
  g_free (self->schemas);
  g_free (self->processes);
  g_free (self->discriminators);
  g_array_unref (self->pending_stacks);
  g_free (self);
}

guint32
gprof_copier_map_library (GprofCopier *self, guint32 library)
{
  if (library == GPROF_NONE)
    return GPROF_NONE;

  if (self->libraries[library] == GPROF_NONE)
    {
      GprofLibrary row = *gprof_profile_get_library (self->source, library);

      if (self->edits.library != NULL)
        self->edits.library (&row, library, self->data);
      self->libraries[library] = gprof_private_builder_add_library (self->builder, &row);
    }
  return self->libraries[library];
}

guint32
gprof_copier_map_frame (GprofCopier *self, guint32 frame)
{
  if (frame == GPROF_NONE)
    return GPROF_NONE;
  if (self->frames[frame] != GPROF_NONE)
    return self->frames[frame];

  GprofFrame row = *gprof_profile_get_frame (self->source, frame);
  GprofFunction function = *gprof_profile_get_function (self->source, row.function);

  if (self->edits.function != NULL)
    self->edits.function (&function, self->data);
  function.library = gprof_copier_map_library (self, function.library);
  row.function =
      gprof_private_builder_add_function (self->builder, &function, self->discriminators[row.function]);
  if (row.symbol != GPROF_NONE)
    {
      GprofSymbol symbol = *gprof_profile_get_symbol (self->source, row.symbol);

      symbol.library = gprof_copier_map_library (self, symbol.library);
      row.symbol = gprof_private_builder_add_symbol (self->builder, &symbol);
    }
  return self->frames[frame] = gprof_private_builder_add_frame (self->builder, &row);
}

guint32
gprof_copier_map_stack (GprofCopier *self, guint32 stack)
{
  const GprofStacks *stacks = gprof_profile_get_stacks (self->source);
  GArray *pending = self->pending_stacks;

  /* Not recursive: a stack read from a file may be of any depth. */
  for (; stack != GPROF_NONE && self->stacks[stack] == GPROF_NONE; stack = stacks->parents[stack])
    g_array_append_val (pending, stack);

  guint32 copy = stack == GPROF_NONE ? GPROF_NONE : self->stacks[stack];
  while (pending->len > 0)
    {
      stack = g_array_index (pending, guint32, --pending->len);
      guint32 frame = stacks->frames[stack];

      copy =
          self->edits.frame != NULL
              ? self->edits.frame (self, copy, frame, self->data)
              : gprof_private_builder_add_stack (self->builder, copy, gprof_copier_map_frame (self, frame));
      self->stacks[stack] = copy;
    }
  return copy;
}

guint32
gprof_copier_map_schema (GprofCopier *self, guint32 schema)
{
  if (schema == GPROF_NONE)
    return GPROF_NONE;

  if (self->schemas[schema] == GPROF_NONE)
    {
      GprofSchema row = *gprof_profile_get_schema (self->source, schema);
      g_autofree GprofField *fields = g_memdup2 (row.fields, row.n_fields * sizeof *fields);

      for (guint32 i = 0; i < row.n_fields && self->edits.field != NULL; i++)
        self->edits.field (&fields[i], self->data);
      row.fields = fields;
      self->schemas[schema] = gprof_private_builder_add_schema (self->builder, &row);
    }
  return self->schemas[schema];
}

void
gprof_copier_add_sample (GprofCopier *self, const GprofSample *sample)
{
  GprofSample row = *sample;

  row.stack = gprof_copier_map_stack (self, row.stack);
  gprof_private_builder_add_sample (self->builder, self->thread, &row);
}

static void
copy_thread (GprofCopier *self, guint32 index)
{
  const GprofThread *thread = gprof_profile_get_thread (self->source, index);
  GprofThread row = *thread;

  if (self->processes[row.process] == GPROF_NONE ||
      (self->edits.thread != NULL && !self->edits.thread (&row, index, self->data)))
    return;
  row.process = self->processes[row.process];
  self->thread = gprof_private_builder_add_thread (self->builder, &row);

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
      GprofMarker marker = *gprof_profile_get_marker (self->source, index, i);

      if (self->edits.marker != NULL && !self->edits.marker (&marker, index, self->data))
        continue;
      marker.stack = gprof_copier_map_stack (self, marker.stack);
      marker.schema = gprof_copier_map_schema (self, marker.schema);
      gprof_private_builder_add_marker (self->builder, self->thread, &marker);
    }
}

static void
copy_series (GprofCopier *self, GprofSeries row)
{
  if (self->processes[row.process] == GPROF_NONE ||
      (self->edits.series != NULL && !self->edits.series (&row, self->data)))
    return;
  row.process = self->processes[row.process];
  gprof_private_builder_add_series (self->builder, &row);
}

static void
copy_note (GprofCopier *self, GprofNote row)
{
  if ((row.process != GPROF_NONE && self->processes[row.process] == GPROF_NONE) ||
      (self->edits.note != NULL && !self->edits.note (&row, self->data)))
    return;
  if (row.process != GPROF_NONE)
    row.process = self->processes[row.process];
  gprof_private_builder_add_note (self->builder, &row);
}

void
gprof_copier_copy_all (GprofCopier *self)
{
  for (guint32 i = 0; i < gprof_profile_get_n_processes (self->source); i++)
    {
      GprofProcess row = *gprof_profile_get_process (self->source, i);

      if (self->edits.process == NULL || self->edits.process (&row, i, self->data))
        self->processes[i] = gprof_private_builder_add_process (self->builder, &row);
    }
  for (guint32 i = 0; i < gprof_profile_get_n_threads (self->source); i++)
    copy_thread (self, i);
  for (guint32 i = 0; i < gprof_profile_get_n_series (self->source); i++)
    copy_series (self, *gprof_profile_get_series (self->source, i));
  for (guint32 i = 0; i < gprof_profile_get_n_notes (self->source); i++)
    copy_note (self, *gprof_profile_get_note (self->source, i));
}
