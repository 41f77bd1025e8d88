/* pprof's profile.proto. A message's repeated fields may be interleaved, so each string and location is
 * written when it is first needed. */

#include <glib/gi18n-lib.h>

#include "gprof-heap-facts.h"
#include "gprof-protobuf.h"
#include "gprof-writer.h"

/* The fields of Profile. The small messages below are written with their fields in order, from 1. */
enum
{
  PROFILE_SAMPLE_TYPE = 1,
  PROFILE_SAMPLE = 2,
  PROFILE_MAPPING = 3,
  PROFILE_LOCATION = 4,
  PROFILE_FUNCTION = 5,
  PROFILE_STRING_TABLE = 6,
  PROFILE_TIME_NANOS = 9,
  PROFILE_DURATION_NANOS = 10,
  PROFILE_PERIOD_TYPE = 11,
  PROFILE_PERIOD = 12,
  PROFILE_COMMENT = 13,
  PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};

enum
{
  SAMPLE_LOCATION_ID = 1,
  SAMPLE_VALUE = 2,
  SAMPLE_LABEL = 3,
  LOCATION_LINE = 4,
};

/* A sample's values. A profile without a heap has only the times. */
enum
{
  VALUE_SAMPLES,
  VALUE_CPU,
  VALUE_WALL,
  VALUE_ALLOC_OBJECTS,
  VALUE_ALLOC_SPACE,
  VALUE_INUSE_OBJECTS,
  VALUE_INUSE_SPACE,
  VALUE_INSTANCES,
  N_VALUES,
};

static const char *const value_types[N_VALUES][2] = {
  { "samples", "count" },       { "cpu", "nanoseconds" },   { "wall", "nanoseconds" },
  { "alloc_objects", "count" }, { "alloc_space", "bytes" }, { "inuse_objects", "count" },
  { "inuse_space", "bytes" },   { "instances", "count" },
};

static const char *const state_names[] = { "running", "runnable", "blocked", "idle" };

typedef struct
{
  GprofWriter *out;
  GprofProfile *profile;
  GprofNames names;
  GHashTable *strings;

  /* Buffers for a part of Profile, a message in it, and a message or list in that. */
  GString *top;
  GString *message;
  GString *part;

  /* A location is a real call with the calls inlined into it: a path in this tree of frames. */
  GprofTree inlines;
  guint32 *stack_locations;
  guint32 *stack_callers; /* the stack that the location's real call was made from */
  guint32 unsampled_location;
  guint n_values;
} Pprof;

static void
flush_top (Pprof *self)
{
  gprof_write_bytes (self->out, self->top->str, self->top->len);
  g_string_truncate (self->top, 0);
}

static void
write_message (Pprof *self, guint field)
{
  gprof_protobuf_take (self->top, field, self->message);
  flush_top (self);
}

/* pprof prints strings on a terminal as they are, so they are made printable. */
static guint64
intern (Pprof *self, const char *text)
{
  gpointer found;

  if (g_hash_table_lookup_extended (self->strings, text, NULL, &found))
    return GPOINTER_TO_UINT (found);

  guint index = g_hash_table_size (self->strings);
  g_autofree char *printable = gprof_escape_text (text, "");
  g_hash_table_insert (self->strings, g_strdup (text), GUINT_TO_POINTER (index));
  gprof_protobuf_add_bytes (self->top, PROFILE_STRING_TABLE, printable, strlen (printable));
  return index;
}

static void
add_numbers (GString *message, const guint64 *values, gsize n_values)
{
  for (gsize i = 0; i < n_values; i++)
    gprof_protobuf_add_number (message, i + 1, values[i]);
}

static void
write_value_type (Pprof *self, guint field, const char *type, const char *unit)
{
  gprof_protobuf_add_number (self->message, 1, intern (self, type));
  gprof_protobuf_add_number (self->message, 2, intern (self, unit));
  write_message (self, field);
}

static void
write_header (Pprof *self, const char *default_type)
{
  const GprofProfileInfo *info = gprof_profile_get_info (self->profile);
  gboolean has_heap = gprof_profile_get_n_heaps (self->profile) > 0;

  intern (self, "");
  self->n_values = has_heap ? N_VALUES : VALUE_WALL + 1;
  for (guint i = 0; i < self->n_values; i++)
    write_value_type (self, PROFILE_SAMPLE_TYPE, value_types[i][0], value_types[i][1]);
  if (g_str_equal (default_type, "auto"))
    default_type = value_types[has_heap ? VALUE_INUSE_SPACE : VALUE_CPU][0];
  write_value_type (self, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
  gprof_protobuf_add_number (self->top, PROFILE_DEFAULT_SAMPLE_TYPE, intern (self, default_type));
  gprof_protobuf_add_number (self->top, PROFILE_PERIOD, info->interval);
  gprof_protobuf_add_number (self->top, PROFILE_TIME_NANOS, info->origin_real + info->start);
  gprof_protobuf_add_number (self->top, PROFILE_DURATION_NANOS, info->end - info->start);
}

static void
write_comment (Pprof *self, char *text)
{
  gprof_protobuf_add_number (self->top, PROFILE_COMMENT, intern (self, text));
  g_free (text);
}

/* pprof prints comments above each report, except those that begin with "#". */
static void
write_comments (Pprof *self)
{
  for (guint32 i = 0; i < gprof_profile_get_n_notes (self->profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (self->profile, i);
      g_autofree char *line = gprof_names_describe_note (&self->names, note);

      write_comment (self, g_strconcat (gprof_note_is_caveat (note) ? "" : "# ", line, NULL));
    }
  for (guint32 i = 0; i < gprof_profile_get_n_threads (self->profile); i++)
    {
      const char *reason = gprof_profile_get_thread (self->profile, i)->unsampled;

      if (reason != NULL)
        write_comment (self, g_strdup_printf ("Unsampled thread %s: %s", self->names.threads[i], reason));
    }
  for (guint32 i = 0; i < gprof_profile_get_n_processes (self->profile); i++)
    {
      const GprofProcess *process = gprof_profile_get_process (self->profile, i);

      write_comment (
          self, g_strdup_printf ("# %s: Overhead: %" G_GUINT64_FORMAT " ns in %" G_GUINT64_FORMAT " ticks",
                                 self->names.processes[i], process->tick_cost_total, process->n_ticks));
    }
}

/* A profile does not keep load addresses, so each library is given a range of its own. */
static guint64
get_library_base (guint32 library)
{
  return (library + G_GUINT64_CONSTANT (1)) << 40;
}

/* What the frames of a library have. */
typedef struct
{
  gboolean has_unnamed;
  gboolean has_named;
  gboolean has_files;
  gboolean has_lines;
} Detail;

static Detail *
survey_libraries (GprofProfile *profile)
{
  Detail *details = g_new0 (Detail, gprof_profile_get_n_libraries (profile));

  for (guint32 i = 0; i < gprof_profile_get_n_frames (profile); i++)
    {
      const GprofFrame *frame = gprof_profile_get_frame (profile, i);
      const GprofFunction *function = gprof_profile_get_function (profile, frame->function);

      if (function->library == GPROF_NONE)
        continue;

      const char *library = gprof_profile_get_library (profile, function->library)->name;
      gboolean is_offset = g_str_has_prefix (function->name, library) &&
                           g_str_has_prefix (function->name + strlen (library), "+0x");
      Detail *detail = &details[function->library];
      detail->has_unnamed |= is_offset || function->is_learned;
      detail->has_named |= !is_offset;
      detail->has_files |= function->file != NULL;
      detail->has_lines |= frame->line != 0;
    }
  return details;
}

/* Tools look up names only in a mapping that does not claim to have them, so one offset is enough to deny it.
 */
static void
write_mapping (Pprof *self, guint32 index, const Detail *detail)
{
  const GprofLibrary *library = gprof_profile_get_library (self->profile, index);
  guint64 path = intern (self, library->path);
  guint64 build_id = intern (self, library->build_id);
  /* id, start, limit, offset, file, build id, and whether it has functions, files, lines and inlines */
  const guint64 fields[] = {
    index + 1,
    get_library_base (index),
    get_library_base (index) + library->size,
    0,
    path,
    build_id,
    detail->has_named && !detail->has_unnamed,
    detail->has_files,
    detail->has_lines,
    detail->has_files && library->symbols == GPROF_SYMBOLS_LINES,
  };

  add_numbers (self->message, fields, G_N_ELEMENTS (fields));
  write_message (self, PROFILE_MAPPING);
}

/* pprof takes the first mapping for the main program. */
static void
write_mappings (Pprof *self)
{
  guint32 n_libraries = gprof_profile_get_n_libraries (self->profile);
  const char *executable = gprof_profile_lookup_metadata (self->profile, GPROF_NONE, "executable");
  g_autofree Detail *details = survey_libraries (self->profile);
  guint32 program = 0;

  for (guint32 i = 0; i < n_libraries; i++)
    if (gprof_profile_get_library (self->profile, i)->path == executable)
      program = i;
  for (guint32 i = 0; i < n_libraries; i++)
    write_mapping (self, (program + i) % n_libraries, &details[(program + i) % n_libraries]);
}

static void
write_functions (Pprof *self)
{
  guint32 n_functions = gprof_profile_get_n_functions (self->profile);

  for (guint32 i = 0; i <= n_functions; i++)
    {
      const GprofFunction *function = i < n_functions ? gprof_profile_get_function (self->profile, i) : NULL;
      guint64 name = intern (self, self->names.functions[i]);
      guint64 file = function != NULL && function->file != NULL ? intern (self, function->file) : 0;
      /* id, name, system name, file, line. With a system name, pprof would shorten C++ overloads into one. */
      const guint64 fields[] = { i + 1, name, 0, file, function != NULL ? function->line : 0 };

      add_numbers (self->message, fields, G_N_ELEMENTS (fields));
      write_message (self, PROFILE_FUNCTION);
    }
}

static void
add_line (Pprof *self, guint32 function, guint32 line)
{
  add_numbers (self->part, (const guint64[]){ function + 1, line }, 2);
  gprof_protobuf_take (self->message, LOCATION_LINE, self->part);
}

static void
write_location (Pprof *self, guint32 location)
{
  const GprofFrame *frame =
      gprof_profile_get_frame (self->profile, gprof_tree_get (&self->inlines, location).key);
  guint32 library = gprof_profile_get_function (self->profile, frame->function)->library;
  /* id, mapping, address */
  guint64 fields[] = { location + 1, library != GPROF_NONE ? library + 1 : 0, 0 };

  if (frame->address != GPROF_NO_ADDRESS)
    fields[2] = frame->address + (library != GPROF_NONE ? get_library_base (library) : 0);
  add_numbers (self->message, fields, G_N_ELEMENTS (fields));
  for (guint32 node = location; node != GPROF_NONE; node = gprof_tree_get (&self->inlines, node).parent)
    {
      frame = gprof_profile_get_frame (self->profile, gprof_tree_get (&self->inlines, node).key);
      add_line (self, frame->function, frame->line);
    }
  write_message (self, PROFILE_LOCATION);
}

static void
write_locations (Pprof *self)
{
  const GprofStacks *stacks = gprof_profile_get_stacks (self->profile);

  self->stack_locations = g_new (guint32, stacks->length);
  self->stack_callers = g_new (guint32, stacks->length);
  for (guint32 i = 0; i < stacks->length; i++)
    {
      guint32 parent = stacks->parents[i];
      gboolean is_inlined = parent != GPROF_NONE &&
                            gprof_profile_get_frame (self->profile, stacks->frames[i])->inline_depth > 0;

      self->stack_locations[i] = gprof_tree_add (
          &self->inlines, is_inlined ? self->stack_locations[parent] : GPROF_NONE, stacks->frames[i]);
      self->stack_callers[i] = is_inlined ? self->stack_callers[parent] : parent;
    }
  for (guint32 i = 0; i < self->inlines.nodes->len && self->out->error == NULL; i++)
    write_location (self, i);

  self->unsampled_location = self->inlines.nodes->len;
  gprof_protobuf_add_number (self->message, 1, self->unsampled_location + 1);
  add_line (self, gprof_profile_get_n_functions (self->profile), 0);
  write_message (self, PROFILE_LOCATION);
}

static void
add_label (Pprof *self, GString *labels, const char *key, const char *text, gint32 number)
{
  gprof_protobuf_add_number (self->part, 1, intern (self, key));
  gprof_protobuf_add_number (self->part, text != NULL ? 2 : 3,
                             text != NULL ? intern (self, text) : (guint64) number);
  gprof_protobuf_take (labels, SAMPLE_LABEL, self->part);
}

static void
write_sample (Pprof *self, guint32 stack, const guint64 values[N_VALUES], const GString *labels)
{
  if (stack == GPROF_NONE)
    gprof_protobuf_add_varint (self->part, self->unsampled_location + 1);
  for (; stack != GPROF_NONE; stack = self->stack_callers[stack])
    gprof_protobuf_add_varint (self->part, self->stack_locations[stack] + 1);
  gprof_protobuf_take (self->message, SAMPLE_LOCATION_ID, self->part);

  for (guint i = 0; i < self->n_values; i++)
    gprof_protobuf_add_varint (self->part, values[i]);
  gprof_protobuf_take (self->message, SAMPLE_VALUE, self->part);

  g_string_append_len (self->message, labels->str, labels->len);
  write_message (self, PROFILE_SAMPLE);
}

/* One sample for each stack that the thread had in STATE. TALLY counts by stack plus one, which wraps
 * GPROF_NONE around to 0. */
static void
write_samples (Pprof *self, guint32 index, GprofSampleState state, GprofTally *tally)
{
  const GprofThread *thread = gprof_profile_get_thread (self->profile, index);
  const GprofProcess *process = gprof_profile_get_process (self->profile, thread->process);
  g_autoptr (GString) labels = g_string_new (NULL);

  for (guint32 i = 0; i < thread->samples->length; i++)
    if (thread->samples->states[i] == state)
      gprof_tally_add (tally, thread->samples->stacks[i] + 1, thread->samples->durations[i]);

  add_label (self, labels, "process", process->name, 0);
  add_label (self, labels, "thread", thread->name, 0);
  add_label (self, labels, "state", state_names[state], 0);
  add_label (self, labels, "pid", NULL, self->names.pids[thread->process]);
  add_label (self, labels, "tid", NULL, self->names.tids[index]);
  for (guint i = 0; i < tally->used->len && self->out->error == NULL; i++)
    {
      guint32 used = g_array_index (tally->used, guint32, i);
      gint64 cpu = state == GPROF_SAMPLE_RUNNING ? tally->sums[used] : 0;
      gint64 interval = MAX (gprof_profile_get_info (self->profile)->interval, 1);

      write_sample (self, used - 1,
                    (guint64[N_VALUES]){ gprof_round_to_units (cpu, interval), cpu, tally->sums[used] },
                    labels);
    }
  gprof_tally_empty (tally);
}

/* One sample for each stack. */
static void
write_live_blocks (Pprof *self, guint32 heap, GprofTally *tally, const GString *labels)
{
  g_autofree double *counts = g_new0 (double, gprof_profile_get_stacks (self->profile)->length + (gsize) 1);

  for (guint32 i = 0; i < gprof_profile_get_heap (self->profile, heap)->n_blocks; i++)
    {
      const GprofHeapBlock *block = gprof_profile_get_heap_block (self->profile, heap, i);

      gprof_tally_add (tally, block->stack + 1, block->weight);
      counts[block->stack + 1] += (double) block->weight / block->size;
    }
  for (guint i = 0; i < tally->used->len && self->out->error == NULL; i++)
    {
      guint32 used = g_array_index (tally->used, guint32, i);

      write_sample (
          self, used - 1,
          (guint64[N_VALUES]){ [VALUE_INUSE_OBJECTS] = (2 * counts[used] + 1) / 2, tally->sums[used] },
          labels);
    }
  gprof_tally_empty (tally);
}

static void
write_heap (Pprof *self, guint32 index, GprofTally *tally)
{
  const GprofHeap *heap = gprof_profile_get_heap (self->profile, index);
  g_autoptr (GString) labels = g_string_new (NULL);

  write_comment (self, gprof_names_describe_heap (&self->names, heap));
  add_label (self, labels, "process", gprof_profile_get_process (self->profile, heap->process)->name, 0);
  add_label (self, labels, "pid", NULL, self->names.pids[heap->process]);
  write_live_blocks (self, index, tally, labels);
  for (guint32 i = 0; i < heap->n_totals && self->out->error == NULL; i++)
    {
      const GprofHeapTotal *total = gprof_profile_get_heap_total (self->profile, index, i);

      write_sample (self, total->stack,
                    (guint64[N_VALUES]){ [VALUE_ALLOC_OBJECTS] = total->count, total->bytes }, labels);
    }

  gsize length = labels->len;
  for (guint32 i = 0; i < heap->n_objects && self->out->error == NULL; i++)
    {
      const GprofHeapObjects *objects = gprof_profile_get_heap_objects (self->profile, index, i);

      add_label (self, g_string_truncate (labels, length), "type", objects->type_name, 0);
      write_sample (self, objects->stack, (guint64[N_VALUES]){ [VALUE_INSTANCES] = objects->count }, labels);
    }
}

static gboolean
write_pprof (GprofProfile *profile, GOutputStream *stream, GprofExport *job, GError **error)
{
  guint32 n_threads = gprof_profile_get_n_threads (profile);
  g_autoptr (GHashTable) strings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) top = g_string_new (NULL);
  g_autoptr (GString) message = g_string_new (NULL);
  g_autoptr (GString) part = g_string_new (NULL);
  Pprof self = { gprof_writer_new (stream, job), profile, .strings = strings, top, message, part };
  GprofTally tally;

  gprof_names_init (&self.names, profile, "");
  gprof_tree_init (&self.inlines);
  gprof_tally_init (&tally, gprof_profile_get_stacks (profile)->length + (gsize) 1);

  write_header (&self, gprof_export_get_string (job, "time"));
  write_comments (&self);
  write_mappings (&self);
  write_functions (&self);
  write_locations (&self);
  for (guint32 i = 0; i < n_threads; i++)
    {
      for (gsize state = 0; state < G_N_ELEMENTS (state_names); state++)
        write_samples (&self, i, state, &tally);
      gprof_export_set_progress (job, (i + 1.0) / n_threads);
    }
  for (guint32 i = 0; i < gprof_profile_get_n_heaps (profile); i++)
    write_heap (&self, i, &tally);
  flush_top (&self);

  g_free (self.stack_locations);
  g_free (self.stack_callers);
  gprof_tally_clear (&tally);
  gprof_tree_clear (&self.inlines);
  gprof_names_clear (&self.names);
  return gprof_writer_finish (self.out, error);
}

const GprofExporterInfo *
gprof_exporter_query_v1 (void)
{
  static const GprofExporterOption options[] = {
    { "time", GPROF_OPTION_STRING, "auto", "auto|cpu|wall",
      N_ ("What viewers show first; auto is the live heap if there is one, or else CPU time") },
    { NULL },
  };
  static const GprofExporterInfo info = {
    sizeof info,     "pprof", N_ ("pprof profile"), ".pb",
    GETTEXT_PACKAGE, options, write_pprof,          GPROF_MINOR_VERSION,
  };

  return &info;
}
