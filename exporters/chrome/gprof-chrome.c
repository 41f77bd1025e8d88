/* Chrome's trace events. Samples are written as V8 writes them, the one encoding that all viewers read. */

#include <glib/gi18n-lib.h>

#include "gprof-call-tree.h"
#include "gprof-names.h"
#include "gprof-writer.h"

#define PROFILE_CATEGORY "disabled-by-default-v8.cpu_profiler"
/* DevTools shows this category on a track of its own, where intervals may overlap. */
#define MARKER_CATEGORY "blink.user_timing"
#define FLOW_CATEGORY "gprof.flow"
/* DevTools passes a chunk's samples as the arguments of one call. */
#define CHUNK_LENGTH 8192

typedef struct
{
  guint32 node_id;
  guint32 line;
  gint64 delta;
} Sample;

/* One marker's part in one flow. */
typedef struct
{
  guint32 process;
  guint32 thread;
  gint64 flow;
  const GprofMarker *marker;
} FlowStep;

typedef struct
{
  GprofWriter *out;
  GprofProfile *profile;
  const GprofProfileInfo *info;
  GprofNames names;
  GprofCallTree calls;
  gboolean with_waits;
  guint64 n_intervals;
  GArray *flow_steps;

  /* Ids are unique in the file and each thread has its own nodes, so an id below root_id is out of date. */
  guint32 *node_ids;
  guint32 next_node_id;

  /* The track that is being written. */
  gint32 pid;
  gint32 tid;
  guint32 root_id;
  gint64 last_timestamp;
  GArray *chunk;
} Chrome;

static gint64
to_timestamp (const Chrome *self, gint64 time)
{
  return gprof_round_to_units (self->info->origin_monotonic + time, 1000);
}

/* Leaves the event open for more members. */
static void
begin_event (Chrome *self, const char *name, const char *category, char phase, gint64 timestamp)
{
  put_json (self->out, NULL, "\n{");
  put_text (self->out, "name", name);
  put_text (self->out, "cat", category);
  put_text (self->out, "ph", (char[]){ phase, '\0' });
  put_integer (self->out, "pid", self->pid);
  put_integer (self->out, "tid", self->tid);
  put_integer (self->out, "ts", timestamp);
  if (phase == 'I')
    put_text (self->out, "s", "t");
}

static void
write_id (Chrome *self, guint64 id)
{
  char text[24];

  g_snprintf (text, sizeof text, "0x%" G_GINT64_MODIFIER "x", id);
  put_text (self->out, "id", text);
}

static void
end_event_with_text (Chrome *self, const char *key, const char *text)
{
  put_json (self->out, "args", "{");
  put_text (self->out, key, text);
  gprof_write (self->out, "}}");
}

static void
write_notice (Chrome *self, const char *name, gint64 time, const char *text)
{
  begin_event (self, name, MARKER_CATEGORY, 'I', to_timestamp (self, time));
  end_event_with_text (self, "text", text);
}

static void
write_node (Chrome *self, guint32 parent_id, const char *name, const char *url, guint32 line,
            gboolean is_script)
{
  guint32 id = self->next_node_id++;

  put_json (self->out, NULL, "{");
  put_integer (self->out, "id", id);
  if (id != self->root_id)
    put_integer (self->out, "parent", parent_id);
  put_json (self->out, "callFrame", "{");
  put_text (self->out, "functionName", name);
  put_text (self->out, "url", url);
  if (is_script)
    put_text (self->out, "codeType", "JS");
  put_integer (self->out, "scriptId", 0);
  put_integer (self->out, "columnNumber", -1);
  put_integer (self->out, "lineNumber", (gint64) line - 1);
  gprof_write (self->out, "}}");
}

static void
write_function_node (Chrome *self, guint32 parent_id, guint32 index)
{
  const char *url = "";
  guint32 line = 0;
  gboolean is_script = FALSE;

  if (index < gprof_profile_get_n_functions (self->profile))
    {
      const GprofFunction *function = gprof_profile_get_function (self->profile, index);

      line = function->line;
      is_script = function->kind == GPROF_FUNCTION_SCRIPT;
      if (function->file != NULL)
        url = function->file;
      else if (function->library != GPROF_NONE)
        url = gprof_profile_get_library (self->profile, function->library)->path;
    }
  write_node (self, parent_id, self->names.functions[index], url, line, is_script);
}

/* Writes the nodes from the root to LEAF that the thread does not have yet. */
static void
write_path (Chrome *self, guint32 leaf, GArray *path)
{
  guint32 node = leaf;

  g_array_set_size (path, 0);
  for (; node != GPROF_NONE && self->node_ids[node] < self->root_id;
       node = gprof_tree_get (&self->calls.tree, node).parent)
    g_array_append_val (path, node);

  guint32 parent_id = node == GPROF_NONE ? self->root_id : self->node_ids[node];
  for (guint i = path->len; i-- > 0;)
    {
      node = g_array_index (path, guint32, i);
      self->node_ids[node] = self->next_node_id;
      write_function_node (self, parent_id, gprof_tree_get (&self->calls.tree, node).key);
      parent_id = self->node_ids[node];
    }
}

static void
begin_chunk (Chrome *self, guint32 thread)
{
  begin_event (self, "ProfileChunk", PROFILE_CATEGORY, 'P', self->last_timestamp);
  write_id (self, thread + 1);
  gprof_write (self->out, ",\"args\":{\"data\":{\"cpuProfile\":{");
}

static void
end_chunk (Chrome *self)
{
  const Sample *samples = (const Sample *) self->chunk->data;

  PUT_ARRAY (self->out, "samples", i, self->chunk->len)
    put_integer (self->out, NULL, samples[i].node_id);
  end_object (self->out);
  PUT_ARRAY (self->out, "lines", i, self->chunk->len)
    put_integer (self->out, NULL, samples[i].line);
  PUT_ARRAY (self->out, "timeDeltas", i, self->chunk->len)
    put_integer (self->out, NULL, samples[i].delta);
  gprof_write (self->out, "}}}");
  g_array_set_size (self->chunk, 0);
}

static void
add_sample (Chrome *self, guint32 thread, gint64 time, guint32 node_id, guint32 line)
{
  gint64 timestamp = to_timestamp (self, time);
  Sample sample = { node_id, line, timestamp - self->last_timestamp };

  if (self->chunk->len == CHUNK_LENGTH)
    {
      end_chunk (self);
      begin_chunk (self, thread);
    }
  g_array_append_val (self->chunk, sample);
  self->last_timestamp = timestamp;
}

static gboolean
is_shown (const Chrome *self, const GprofSamples *samples, guint32 i)
{
  return samples->durations[i] > 0 && (self->with_waits || samples->states[i] == GPROF_SAMPLE_RUNNING);
}

/* An origin can be hours older than the profile, which would squeeze the samples into a corner. */
static gint64
get_shown_start (const Chrome *self, const GprofMarker *marker)
{
  return marker->end < self->info->start ? self->info->start : marker->start;
}

/* Here a sample lasts until the next one, so each is put where its duration begins, and an "(idle)" sample,
 * which viewers do not draw, ends each run. Ticks jitter: a sample that overlaps the one before, or follows
 * it closely, is moved to its end, which keeps every duration. The thread's flow steps begin at NEXT_STEP. */
static void
write_samples (Chrome *self, guint32 thread, const GprofSamples *samples, guint next_step)
{
  const GprofStacks *stacks = gprof_profile_get_stacks (self->profile);
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (guint32));
  guint32 first = 0;

  while (first < samples->length && !is_shown (self, samples, first))
    first++;
  if (first == samples->length)
    return;

  gint64 cursor = samples->times[first] - samples->durations[first];
  self->last_timestamp = to_timestamp (self, cursor);
  begin_event (self, "Profile", PROFILE_CATEGORY, 'P', self->last_timestamp);
  write_id (self, thread + 1);
  put_json (self->out, "args", "{\"data\":{");
  put_integer (self->out, "startTime", self->last_timestamp);
  gprof_write (self->out, "}}}");

  begin_chunk (self, thread);
  gprof_write (self->out, "\"nodes\":[");
  self->root_id = self->next_node_id;
  guint32 gap_id = self->root_id + 1;
  write_node (self, 0, "(root)", "", 0, FALSE);
  write_node (self, self->root_id, "(idle)", "", 0, FALSE);
  for (guint32 i = first; i < samples->length; i++)
    if (is_shown (self, samples, i))
      write_path (self, gprof_call_tree_find (&self->calls, samples->stacks[i]), path);
  end_array (self->out);

  for (guint32 i = first; i < samples->length && self->out->error == NULL; i++)
    {
      guint32 stack = samples->stacks[i];
      gint64 start = samples->times[i] - samples->durations[i];

      if (!is_shown (self, samples, i))
        continue;
      if (start - cursor >= self->info->interval)
        {
          add_sample (self, thread, cursor, gap_id, 0);
          cursor = start;
        }

      guint32 node = self->node_ids[gprof_call_tree_find (&self->calls, stack)];
      guint32 line =
          stack != GPROF_NONE ? gprof_profile_get_frame (self->profile, stacks->frames[stack])->line : 0;
      add_sample (self, thread, cursor, node, line);
      cursor += samples->durations[i];

      /* DevTools ends the stack at the slice of an arrow, so the sample is repeated a microsecond later. */
      for (; next_step < self->flow_steps->len; next_step++)
        {
          gint64 time =
              get_shown_start (self, g_array_index (self->flow_steps, FlowStep, next_step).marker) + 1000;

          if (time >= cursor)
            break;
          if (to_timestamp (self, time) > self->last_timestamp)
            add_sample (self, thread, time, node, line);
        }
    }
  add_sample (self, thread, cursor, gap_id, 0);
  end_chunk (self);
}

static void
write_payload (Chrome *self, guint32 thread, const GprofMarker *marker)
{
  const GprofSchema *schema = gprof_profile_get_schema (self->profile, marker->schema);

  put_json (self->out, "fields", "{");
  for (guint32 i = 0; i < schema->n_fields; i++)
    {
      GprofFieldType type = schema->fields[i].type;

      if (type == GPROF_FIELD_FLOW && marker->values[i].integer != 0)
        g_array_append_vals (self->flow_steps,
                             &(FlowStep){ gprof_profile_get_thread (self->profile, thread)->process, thread,
                                          marker->values[i].integer, marker },
                             1);
      put_text_key (self->out, schema->fields[i].key);
      if (type == GPROF_FIELD_STRING || type == GPROF_FIELD_PATH)
        put_text (self->out, NULL, marker->values[i].text);
      else if (type == GPROF_FIELD_FLOAT)
        put_number (self->out, NULL, marker->values[i].number);
      else
        put_integer (self->out, NULL, marker->values[i].integer);
    }
  end_object (self->out);
}

static void
write_marker (Chrome *self, guint32 thread, const GprofMarker *marker)
{
  /* With its category in front, a marker such as "Paint" is not taken for one of the browser's events. */
  g_autofree char *name = g_strconcat (marker->category, ": ", marker->name, NULL);
  gint64 start = get_shown_start (self, marker);
  gboolean is_interval = start == marker->start &&
                         (marker->phase == GPROF_MARKER_INTERVAL || marker->phase == GPROF_MARKER_UNFINISHED);

  begin_event (self, name, MARKER_CATEGORY, is_interval ? 'b' : 'I', to_timestamp (self, start));
  if (is_interval)
    write_id (self, ++self->n_intervals);
  put_json (self->out, "args", "{");
  put_text (self->out, "thread", self->names.threads[thread]);
  if (start != marker->start)
    put_text (self->out, "note", "happened before the profile begins");
  else if (gprof_describe_phase (marker->phase) != NULL)
    put_text (self->out, "note", gprof_describe_phase (marker->phase));
  if (marker->stack != GPROF_NONE)
    {
      g_autofree char *stack = gprof_names_describe_stack (&self->names, self->profile, marker->stack);

      put_text (self->out, "stack", stack);
    }
  if (marker->schema != GPROF_NONE)
    write_payload (self, thread, marker);
  gprof_write (self->out, "}}");

  if (is_interval)
    {
      begin_event (self, name, MARKER_CATEGORY, 'e', to_timestamp (self, marker->end));
      write_id (self, self->n_intervals);
      gprof_write (self->out, ",\"args\":{}}");
    }
}

static void
write_thread (Chrome *self, guint32 index)
{
  const GprofThread *thread = gprof_profile_get_thread (self->profile, index);

  self->pid = self->names.pids[thread->process];
  self->tid = self->names.tids[index];
  begin_event (self, "thread_name", "__metadata", 'M', 0);
  end_event_with_text (self, "name", self->tid == thread->tid ? thread->name : self->names.threads[index]);
  if (thread->unsampled != NULL)
    write_notice (self, "Profiler: Unsampled thread", MAX (thread->start, self->info->start),
                  thread->unsampled);

  guint first_step = self->flow_steps->len;
  for (guint32 i = 0; i < thread->n_markers && self->out->error == NULL; i++)
    write_marker (self, index, gprof_profile_get_marker (self->profile, index, i));
  write_samples (self, index, thread->samples, first_step);
}

static int
compare_flow_steps (gconstpointer a, gconstpointer b)
{
  const FlowStep *first = a, *second = b;

  if (first->process != second->process)
    return first->process < second->process ? -1 : 1;
  if (first->flow != second->flow)
    return first->flow < second->flow ? -1 : 1;
  return (first->marker->start > second->marker->start) - (first->marker->start < second->marker->start);
}

/* An arrow ends on a slice of the thread's own track, which a marker is not, so each end gets an empty one.
 */
static void
write_arrow_end (Chrome *self, const FlowStep *step, char phase, guint id)
{
  g_autofree char *name = g_strconcat ("Flow: ", step->marker->name, NULL);
  gint64 timestamp = to_timestamp (self, get_shown_start (self, step->marker));

  self->pid = self->names.pids[step->process];
  self->tid = self->names.tids[step->thread];
  begin_event (self, name, FLOW_CATEGORY, 'X', timestamp);
  gprof_write (self->out, ",\"dur\":0,\"args\":{}}");
  begin_event (self, "Flow", FLOW_CATEGORY, phase, timestamp);
  put_integer (self->out, "id", id);
  gprof_write (self->out, phase == 'f' ? ",\"bp\":\"e\",\"args\":{}}" : ",\"args\":{}}");
}

static void
write_flows (Chrome *self)
{
  const FlowStep *steps = (const FlowStep *) self->flow_steps->data;

  g_array_sort (self->flow_steps, compare_flow_steps);
  for (guint i = 1, first = 0; i < self->flow_steps->len && self->out->error == NULL; i++)
    if (steps[i].process != steps[first].process || steps[i].flow != steps[first].flow)
      first = i;
    else
      {
        write_arrow_end (self, &steps[first], 's', i);
        write_arrow_end (self, &steps[i], 'f', i);
      }
}

/* What concerns a whole process goes on its first thread, so that it adds no track. */
static void
select_process (Chrome *self, guint32 process)
{
  self->pid = self->tid = self->names.pids[process];
  for (guint32 i = 0; i < gprof_profile_get_n_threads (self->profile); i++)
    if (gprof_profile_get_thread (self->profile, i)->process == process)
      {
        self->tid = self->names.tids[i];
        break;
      }
}

static void
write_process (Chrome *self, guint32 index)
{
  const GprofProcess *process = gprof_profile_get_process (self->profile, index);

  select_process (self, index);
  begin_event (self, "process_name", "__metadata", 'M', 0);
  end_event_with_text (self, "name",
                       self->pid == process->pid ? process->name : self->names.processes[index]);
  /* DevTools draws no samples for a process that has no other event. */
  write_notice (self, "Profiler: Recording begins", MAX (process->start, self->info->start),
                process->command_line);
  write_notice (self, "Profiler: Recording ends", MIN (process->end, self->info->end), "");
}

static void
write_series (Chrome *self, const GprofSeries *series)
{
  static const char *const units[] = { "value", "bytes", "percent" };
  g_autofree char *name = g_strconcat (series->is_history ? "History: " : "Counter: ", series->name, NULL);

  select_process (self, series->process);
  for (guint32 i = 0; i < series->length; i++)
    {
      /* Hours of history would squeeze the samples into a corner of the time line. */
      if (series->times[i] < self->info->start)
        continue;
      begin_event (self, name, "counter", 'C', to_timestamp (self, series->times[i]));
      put_json (self->out, "args", "{");
      put_number (self->out, units[series->unit < G_N_ELEMENTS (units) ? series->unit : 0],
                  series->values[i]);
      gprof_write (self->out, "}}");
    }
}

/* Ends the events with the losses and warnings, and lists every note after them. */
static void
write_notes (Chrome *self)
{
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);

  for (guint32 i = 0; i < gprof_profile_get_n_notes (self->profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (self->profile, i);

      g_ptr_array_add (lines, gprof_names_describe_note (&self->names, note));
      if (!gprof_note_is_caveat (note) || gprof_profile_get_n_processes (self->profile) == 0)
        continue;
      select_process (self, note->process != GPROF_NONE ? note->process : 0);
      write_notice (self, note->kind == GPROF_NOTE_WARNING ? "Profiler: Warning" : "Profiler: Lost data",
                    self->info->start, lines->pdata[i]);
    }

  gprof_write (self->out, "\n],\"metadata\":{");
  PUT_ARRAY (self->out, "notes", i, lines->len)
    put_text (self->out, NULL, lines->pdata[i]);
  gprof_write (self->out, "}}\n");
}

static gboolean
write_chrome (GprofProfile *profile, GOutputStream *stream, GprofExport *job, GError **error)
{
  guint32 n_threads = gprof_profile_get_n_threads (profile);
  g_autoptr (GArray) chunk = g_array_sized_new (FALSE, FALSE, sizeof (Sample), CHUNK_LENGTH);
  g_autoptr (GArray) flow_steps = g_array_new (FALSE, FALSE, sizeof (FlowStep));
  Chrome self = {
    .out = gprof_writer_new (stream, job),
    .profile = profile,
    .info = gprof_profile_get_info (profile),
    .with_waits = g_str_equal (gprof_export_get_string (job, "time"), "wall"),
    .next_node_id = 1,
    .chunk = chunk,
    .flow_steps = flow_steps,
  };

  gprof_names_init (&self.names, profile, "");
  gprof_call_tree_init (&self.calls, profile, NULL);
  self.node_ids = g_new0 (guint32, self.calls.tree.nodes->len);

  gprof_write (self.out, "{\"traceEvents\":[");
  for (guint32 i = 0; i < gprof_profile_get_n_processes (profile); i++)
    write_process (&self, i);
  /* Viewers refuse a trace without events. */
  if (gprof_profile_get_n_processes (profile) == 0)
    write_notice (&self, "Profiler: Nothing was recorded", self.info->start, "");
  for (guint32 i = 0; i < n_threads && self.out->error == NULL; i++)
    {
      write_thread (&self, i);
      gprof_export_set_progress (job, (i + 1.0) / n_threads);
    }
  write_flows (&self);
  for (guint32 i = 0; i < gprof_profile_get_n_series (profile); i++)
    write_series (&self, gprof_profile_get_series (profile, i));
  write_notes (&self);

  g_free (self.node_ids);
  gprof_call_tree_clear (&self.calls);
  gprof_names_clear (&self.names);
  return gprof_writer_finish (self.out, error);
}

const GprofExporterInfo *
gprof_exporter_query_v1 (void)
{
  static const GprofExporterOption options[] = {
    { "time", GPROF_OPTION_STRING, "wall", "cpu|wall", N_ ("Count only running time, or waiting too") },
    { NULL },
  };
  static const GprofExporterInfo info = {
    sizeof info, "chrome",     N_ ("Chrome trace events"), ".trace.json", GETTEXT_PACKAGE,
    options,     write_chrome, GPROF_MINOR_VERSION,
  };

  return &info;
}
