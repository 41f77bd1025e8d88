#include "sketch.h"

#define FRAME_BUDGET MS (16.667)

Sketch
sketch_begin (void)
{
  Sketch self = { gprof_builder_new (), "app", "01", MS (1), .has_loop = TRUE };

  gprof_builder_add_thread (self.builder, &(GprofThread){ "app", 0, 100, TRUE, 0, G_MAXINT64 / 4 });
  return self;
}

GprofProfile *
sketch_finish (Sketch *self)
{
  static guint n_runs;
  g_autoptr (GprofBuilder) builder = self->builder;
  g_autofree char *id = g_strdup_printf ("run-%u", n_runs++);

  gprof_builder_add_process (builder,
                             &(GprofProcess){ id, "app", "app", 100, 1, 0, self->end, GPROF_ENDING_EXIT });
  sketch_note (self, GPROF_NOTE_METADATA, "executable", self->program);
  return gprof_builder_finish (builder, &(GprofProfileInfo){ self->interval, .end = self->end });
}

void
sketch_thread (Sketch *self, const char *name)
{
  self->thread = gprof_builder_add_thread (
      self->builder, &(GprofThread){ name, 0, 101 + self->thread, FALSE, 0, G_MAXINT64 / 4 });
  self->has_loop = FALSE;
  self->now = 0;
}

static guint32
add_wait (Sketch *self, char *word)
{
  GprofWaitKind wait = g_str_equal (word, "[idle]")                          ? GPROF_WAIT_IDLE
                       : g_str_equal (word, "[waiting-for-a-CPU]")           ? GPROF_WAIT_CPU
                       : g_str_equal (word, "[before-the-profiler-started]") ? GPROF_WAIT_BEFORE_START
                       : g_str_equal (word, "[unsampled-wait]")              ? GPROF_WAIT_UNSAMPLED
                                                                             : GPROF_WAIT_BLOCKED;
  char *call = g_str_has_prefix (word, "[blocked-in-")
                   ? g_strdelimit (word + strlen ("[blocked-in-"), "]", '\0')
                   : NULL;

  return gprof_builder_add_wait_frame (self->builder, wait, call);
}

static guint32
add_frame_without_library (Sketch *self, char *word)
{
  char *name = strchr (word, ':');

  if (name != NULL)
    *name++ = '\0';

  GprofFunction function = { name ?: word, name != NULL ? word : NULL, name != NULL, GPROF_NONE,
                             name != NULL ? GPROF_FUNCTION_SCRIPT : GPROF_FUNCTION_NATIVE };
  return gprof_builder_add_frame (self->builder,
                                  &(GprofFrame){ 0, gprof_builder_add_function (self->builder, &function, 0),
                                                 GPROF_NONE, function.line });
}

static guint32
add_frame (Sketch *self, char *word)
{
  if (*word == '[')
    return add_wait (self, word);
  if (*word == '<')
    return gprof_builder_add_named_frame (self->builder, GPROF_FUNCTION_CUT, "[truncated]");
  if (strstr (word, ".py:") != NULL || g_str_has_prefix (word, "0x"))
    return add_frame_without_library (self, word);

  char *name = strstr (word, ".so") != NULL ? strchr (word, ':') : NULL;
  const char *file = name != NULL ? word : self->program;
  if (name != NULL)
    *name++ = '\0';

  guint32 library = gprof_builder_add_library (self->builder, &(GprofLibrary){ file, file, self->build_id });
  if (name != NULL && *name == '+')
    return gprof_builder_add_address_frame (self->builder, library, g_ascii_strtoull (name + 1, NULL, 0));

  GprofFunction function = { name ?: word, name != NULL ? NULL : "src/app.c",
                             name != NULL ? 0 : 10 * strlen (word), library };
  g_autofree char *type_name = g_ascii_isupper (*function.name) && strchr (function.name, '.') != NULL
                                   ? g_strndup (function.name, strcspn (function.name, "."))
                                   : NULL;

  function.is_learned = type_name != NULL;
  function.type_name = type_name;

  GprofFrame frame = { 16, gprof_builder_add_function (self->builder, &function, 0), GPROF_NONE,
                       function.line > 0 ? function.line + 3 : 0 };
  return gprof_builder_add_frame (self->builder, &frame);
}

guint32
sketch_stack (Sketch *self, const char *frames)
{
  g_auto (GStrv) words = g_strsplit (frames ?: "", " ", -1);
  guint32 stack = GPROF_NONE;

  for (char **word = words; *word != NULL; word++)
    stack = gprof_builder_add_stack (self->builder, stack, add_frame (self, *word));
  return stack;
}

static void
spend (Sketch *self, GprofSampleState state, gint64 duration, guint32 stack)
{
  self->now += duration;
  self->end = MAX (self->end, self->now);
  gprof_builder_add_sample (
      self->builder, self->thread,
      &(GprofSample){ self->now, duration, stack, self->has_loop ? 0 : GPROF_NONE, state });
}

void
sketch_run (Sketch *self, double milliseconds, const char *frames)
{
  guint32 stack = sketch_stack (self, frames);

  for (gint64 left = MS (milliseconds); left >= self->interval; left -= self->interval)
    spend (self, GPROF_SAMPLE_RUNNING, self->interval, stack);
}

void
sketch_wait (Sketch *self, GprofSampleState state, double milliseconds, const char *frames)
{
  spend (self, state, MS (milliseconds), sketch_stack (self, frames));
}

static void
add_marker (Sketch *self, GprofMarker marker, double milliseconds, const GprofSchema *schema)
{
  marker.start = self->now - MS (milliseconds);
  marker.end = self->now;
  marker.schema = schema != NULL ? gprof_builder_add_schema (self->builder, schema) : GPROF_NONE;
  gprof_builder_add_marker (self->builder, self->thread, &marker);
}

void
sketch_mark (Sketch *self, const char *name, const char *category, double milliseconds,
             GprofMarkerPhase phase)
{
  add_marker (self, (GprofMarker){ name, category, .phase = phase, .stack = GPROF_NONE }, milliseconds, NULL);
}

static void
mark_loop (Sketch *self, const char *name, double milliseconds, const char *source,
           const char *callback_frame)
{
  static const GprofField fields[] = { { "source", NULL, GPROF_FIELD_STRING },
                                       { "callback", NULL, GPROF_FIELD_STRING },
                                       { "count", NULL, GPROF_FIELD_INTEGER },
                                       { "busy", NULL, GPROF_FIELD_DURATION } };
  const char *colon = callback_frame != NULL ? strchr (callback_frame, ':') : NULL;
  const GprofValue values[] = { { .text = source },
                                { .text = colon != NULL ? colon + 1 : callback_frame },
                                { .integer = 1 },
                                { .integer = MS (milliseconds) } };

  add_marker (self,
              (GprofMarker){ name, "Main loop", .phase = GPROF_MARKER_INTERVAL,
                             .stack = sketch_stack (self, callback_frame), .values = values },
              milliseconds, &(GprofSchema){ name, g_str_equal (name, "Stall") ? 2 : 4, fields });
}

void
sketch_stall (Sketch *self, double milliseconds, const char *source, const char *callback_frame)
{
  mark_loop (self, "Stall", milliseconds, source, callback_frame);
}

void
sketch_dispatch (Sketch *self, double milliseconds, const char *source, const char *callback_frame)
{
  mark_loop (self, "Dispatches", milliseconds, source, callback_frame);
}

void
sketch_frame (Sketch *self, double milliseconds)
{
  static const GprofField fields[] = { { "late", NULL, GPROF_FIELD_INTEGER },
                                       { "budget", NULL, GPROF_FIELD_DURATION } };
  const GprofValue values[] = { { .integer = MS (milliseconds) > FRAME_BUDGET },
                                { .integer = FRAME_BUDGET } };

  add_marker (
      self,
      (GprofMarker){ "Frame", "GTK", .phase = GPROF_MARKER_INTERVAL, .stack = GPROF_NONE, .values = values },
      milliseconds, &(GprofSchema){ "Frame", 2, fields });
}

void
sketch_note (Sketch *self, GprofNoteKind kind, const char *key, const char *text)
{
  gprof_builder_add_note (self->builder, &(GprofNote){ kind, 0, key, text });
}

void
assert_text (const char *text, const char *part, gboolean is_wanted, const char *place)
{
  if ((strstr (text, part) != NULL) != is_wanted)
    g_error ("%s: “%s” should %sbe in:\n%s", place, part, is_wanted ? "" : "not ", text);
}

void
assert_golden (const char *text, const char *name)
{
  g_autofree char *path = g_build_filename (GOLDEN_DIR, name, NULL);
  g_autofree char *expected = NULL;

  if (g_getenv ("GPROF_UPDATE_GOLDEN") != NULL)
    {
      g_assert_true (g_file_set_contents (path, text, -1, NULL));
      g_test_fail_printf ("Rewrote %s; read it before committing it", path);
    }
  g_assert_true (g_file_get_contents (path, &expected, NULL, NULL));
  g_assert_cmpstr (text, ==, expected);
}
