#include "gprof-fixtures.h"

#define MS(milliseconds) ((gint64) ((milliseconds) *1000000))

typedef struct
{
  GprofBuilder *builder;
  guint32 app, gtk, libc, helper;
  guint32 thread;
  gint64 now;
  gint64 last_poll; /* -1 without a main loop */
} Fixture;

typedef struct
{
  const char *name;
  const char *file;
  guint32 line;
  guint64 address;
} Code;

static guint32
call (Fixture *self, guint32 parent, guint32 library, Code code)
{
  GprofFunction function = { code.name, code.file, code.line, library, GPROF_FUNCTION_NATIVE };
  GprofSymbol symbol = { code.name, library, code.address, 0x100 };
  GprofFrame frame = { .address = code.address + 0x10, .line = code.line != 0 ? code.line + 2 : 0 };

  frame.function = gprof_builder_add_function (self->builder, &function, 0);
  frame.symbol = gprof_builder_add_symbol (self->builder, &symbol);
  return gprof_builder_add_stack (self->builder, parent, gprof_builder_add_frame (self->builder, &frame));
}

static guint32
named (Fixture *self, guint32 parent, GprofFunctionKind kind, const char *name)
{
  return gprof_builder_add_stack (self->builder, parent,
                                  gprof_builder_add_named_frame (self->builder, kind, name));
}

static guint32
wait_in (Fixture *self, guint32 parent, GprofWaitKind wait, const char *system_call)
{
  return gprof_builder_add_stack (self->builder, parent,
                                  gprof_builder_add_wait_frame (self->builder, wait, system_call));
}

static guint32
unnamed (Fixture *self, guint32 parent, guint32 library, guint64 address)
{
  return gprof_builder_add_stack (self->builder, parent,
                                  gprof_builder_add_address_frame (self->builder, library, address));
}

static void
begin_thread (Fixture *self, GprofThread thread)
{
  self->thread = gprof_builder_add_thread (self->builder, &thread);
  self->now = thread.start;
  self->last_poll = -1;
}

static void
spend (Fixture *self, GprofSampleState state, gint64 duration, guint32 stack)
{
  self->now += duration;
  if (state == GPROF_SAMPLE_IDLE)
    self->last_poll = self->now;

  guint32 delay = self->last_poll < 0 ? GPROF_NONE : (self->now - self->last_poll) / 1000;
  gprof_builder_add_sample (self->builder, self->thread,
                            &(GprofSample){ self->now, duration, stack, delay, state });
}

static void
run (Fixture *self, int n_samples, guint32 stack)
{
  for (int i = 0; i < n_samples; i++)
    spend (self, GPROF_SAMPLE_RUNNING, MS (1), stack);
}

static void
mark (Fixture *self, GprofMarker marker, const GprofSchema *schema)
{
  marker.schema = schema != NULL ? gprof_builder_add_schema (self->builder, schema) : GPROF_NONE;
  gprof_builder_add_marker (self->builder, self->thread, &marker);
}

static void
mark_plain (Fixture *self, const char *name, const char *category, int start, int end, GprofMarkerPhase phase)
{
  mark (self, (GprofMarker){ name, category, MS (start), MS (end), phase, GPROF_NONE }, NULL);
}

static void
add_main_markers (Fixture *self, guint32 callback, guint32 reading)
{
  static const GprofField dispatch[] = { { "source", "Source", GPROF_FIELD_STRING },
                                         { "callback", "Callback", GPROF_FIELD_STRING },
                                         { "priority", "Priority", GPROF_FIELD_INTEGER } };
  static const GprofField frame[] = { { "late", "Late", GPROF_FIELD_INTEGER },
                                      { "budget", "Budget", GPROF_FIELD_DURATION } };
  static const GprofField load[] = {
    { "count", "Count", GPROF_FIELD_INTEGER }, { "ratio", "Ratio", GPROF_FIELD_FLOAT },
    { "size", "Size", GPROF_FIELD_BYTES },     { "wait", "Wait", GPROF_FIELD_DURATION },
    { "codec", NULL, GPROF_FIELD_STRING },     { "path", "Path", GPROF_FIELD_PATH },
  };
  static const GprofValue dispatched[] = { { .text = "redraw" }, { .text = "on_draw" }, { .integer = 120 } };
  static const GprofValue framed[] = { { .integer = 1 }, { .integer = 16666667 } };
  static const GprofValue loaded[] = {
    { .integer = -3 },      { .number = 0.25 }, { .integer = 4096 },
    { .integer = 1500000 }, { .text = "png" },  { .text = "/home/user/photo.png" },
  };

  mark_plain (self, "Startup", "Process", 0, 10, GPROF_MARKER_INTERVAL);
  mark (self,
        (GprofMarker){ "Stall", "Main loop", MS (30), MS (150.5), GPROF_MARKER_INTERVAL, callback, 0,
                       dispatched },
        &(GprofSchema){ "Stall", 2, dispatch });
  mark (self,
        (GprofMarker){ "Dispatch", "Main loop", MS (30), MS (100), GPROF_MARKER_INTERVAL, callback, 0,
                       dispatched },
        &(GprofSchema){ "Dispatch", 3, dispatch });
  mark (self,
        (GprofMarker){ "Frame", "GTK", MS (30), MS (120), GPROF_MARKER_INTERVAL, GPROF_NONE, 0, framed },
        &(GprofSchema){ "Frame", 2, frame });
  mark_plain (self, "Paint", "GTK", 30, 100, GPROF_MARKER_INTERVAL);
  mark_plain (self, "Layout", "GTK", 100, 120, GPROF_MARKER_INTERVAL);
  mark (self, (GprofMarker){ "load", "io", MS (110), MS (150.5), GPROF_MARKER_INTERVAL, reading, 0, loaded },
        &(GprofSchema){ "Load", G_N_ELEMENTS (load), load });
  mark (self, (GprofMarker){ "sync read", "io", MS (134), MS (134), GPROF_MARKER_INSTANT, reading }, NULL);
  mark_plain (self, "cache miss", "io", 135, 135, GPROF_MARKER_INSTANT);
  mark_plain (self, "cache miss", "io", 135, 135, GPROF_MARKER_INSTANT);
  mark_plain (self, "connect", "net", 5, 5, GPROF_MARKER_ORPHAN);
  mark_plain (self, "download", "net", 160, 200, GPROF_MARKER_UNFINISHED);
  mark_plain (self, "Profiler paused", "Profiler", 180, 200, GPROF_MARKER_INTERVAL);
}

static guint32
inline_blend_pixel (Fixture *self, guint32 caller, guint32 caller_frame)
{
  GprofFrame frame = *gprof_profile_get_frame (gprof_builder_peek (self->builder), caller_frame);

  frame.function = gprof_builder_add_function (
      self->builder, &(GprofFunction){ "blend_pixel", "src/blend.h", 1, self->app }, 0);
  frame.line = 2;
  frame.inline_depth = 1;
  return gprof_builder_add_stack (self->builder, caller, gprof_builder_add_frame (self->builder, &frame));
}

static void
add_main_thread (Fixture *self)
{
  const Code walk = { "walk", "src/layout.c", 5, 0x1300 }, on_draw = { "on_draw", "src/draw.c", 20, 0x1100 };
  guint32 root = call (self, GPROF_NONE, self->app, (Code){ "main", "src/main.c", 10, 0x1000 });
  guint32 draw = call (self, root, self->app, on_draw);
  guint32 blend =
      inline_blend_pixel (self, draw, gprof_profile_get_n_frames (gprof_builder_peek (self->builder)) - 1);
  guint32 layout = named (self, root, GPROF_FUNCTION_LABEL, "layout");
  guint32 reading = call (self, root, self->libc, (Code){ "read", NULL, 0, 0xf8000 });
  guint32 polling = call (self, root, self->libc, (Code){ "poll", NULL, 0, 0xfc000 });
  guint32 idle = wait_in (self, polling, GPROF_WAIT_IDLE, NULL);

  for (int i = 0; i < 3; i++)
    layout = call (self, layout, self->app, walk);

  begin_thread (self, (GprofThread){ "demo-app", 0, 100, TRUE, 0, MS (200) });
  spend (self, GPROF_SAMPLE_IDLE, MS (30), idle);
  run (self, 50, blend);
  run (self, 20, draw);
  run (self, 12, call (self, layout, self->app, (Code){ "measure", "src/layout.c", 30, 0x1400 }));
  run (self, 4, unnamed (self, root, self->gtk, 0x1a2b30));
  spend (self, GPROF_SAMPLE_RUNNING, MS (4), unnamed (self, root, self->gtk, 0x1a2b30));
  run (self, 3,
       unnamed (self, named (self, GPROF_NONE, GPROF_FUNCTION_CUT, "[incomplete]"), GPROF_NONE,
                0x7f00dead0000));
  run (self, 2, call (self, named (self, GPROF_NONE, GPROF_FUNCTION_CUT, "[truncated]"), self->app, walk));
  spend (self, GPROF_SAMPLE_RUNNING, MS (5), GPROF_NONE);
  spend (self, GPROF_SAMPLE_RUNNABLE, MS (4), wait_in (self, GPROF_NONE, GPROF_WAIT_CPU, NULL));
  spend (self, GPROF_SAMPLE_BLOCKED, MS (16.5), wait_in (self, reading, GPROF_WAIT_BLOCKED, "read"));
  spend (self, GPROF_SAMPLE_IDLE, MS (29.5), idle);
  add_main_markers (self, call (self, GPROF_NONE, self->app, on_draw), reading);
}

static void
add_other_threads (Fixture *self)
{
  static const GprofField message[] = { { "text", "Text", GPROF_FIELD_STRING } };
  static const GprofValue text[] = { { .text = "hashed 30 blocks" } };
  guint32 root = call (self, GPROF_NONE, self->libc, (Code){ "start_thread", NULL, 0, 0x89000 });

  begin_thread (self, (GprofThread){ "worker", 0, 101, FALSE, MS (10), MS (60), TRUE });
  run (self, 30, call (self, root, self->app, (Code){ "hash_block", "src/hash.c", 12, 0x2000 }));
  run (self, 10, call (self, root, self->app, (Code){ "init", "src/hash.c", 3, 0x2100 }));
  run (self, 5, call (self, root, self->app, (Code){ "init", "src/draw.c", 3, 0x1200 }));
  mark (self,
        (GprofMarker){ "progress", "hash", MS (40), MS (40), GPROF_MARKER_INSTANT, GPROF_NONE, 0, text },
        &(GprofSchema){ "Message", 1, message });

  begin_thread (self, (GprofThread){ "pool", 0, 101, FALSE, MS (80), MS (200), FALSE,
                                     "it blocks the profiler's signal" });
  spend (self, GPROF_SAMPLE_RUNNING, MS (7), GPROF_NONE);

  root = call (self, GPROF_NONE, self->helper, (Code){ "main", "src/helper.c", 40, 0x1000 });
  guint32 parse = call (self, root, self->helper, (Code){ "parse_file", "src/helper.c", 8, 0x1100 });
  begin_thread (self, (GprofThread){ "demo-helper", 1, 200, TRUE, MS (20), MS (70), TRUE });
  run (self, 40, parse);
  begin_thread (self, (GprofThread){ "sandboxed", 2, 200, TRUE, MS (100), MS (120), TRUE });
  run (self, 6, parse);
}

static void
add_series_and_notes (GprofBuilder *builder)
{
  static const gint64 times[] = { 0, MS (50), MS (100), MS (150) };
  static const gint64 history[] = { MS (-2000), MS (-1000), 0, MS (150) };
  static const double bytes[] = { 10485760, 12582912, 20971520, 16777216 };
  static const double percent[] = { 0.1, 99.7, 100, 12.3 };
  static const double items[] = { 3, -1, 0, 42 };
  static const GprofSeries series[] = {
    { "Resident memory", 0, GPROF_UNIT_BYTES, FALSE, 4, times, bytes },
    { "CPU use", 0, GPROF_UNIT_PERCENT, FALSE, 4, times, percent },
    { "queue length", 0, GPROF_UNIT_NUMBER, FALSE, 4, times, items },
    { "Anonymous memory", 0, GPROF_UNIT_BYTES, TRUE, 4, history, bytes },
    { "Resident memory", 1, GPROF_UNIT_BYTES, FALSE, 1, times + 1, bytes },
  };
  static const GprofNote notes[] = {
    { GPROF_NOTE_METADATA, 0, "application-id", "org.example.Demo" },
    { GPROF_NOTE_METADATA, 0, "application-version", "1.2" },
    { GPROF_NOTE_METADATA, 0, "executable", "/usr/bin/demo-app" },
    { GPROF_NOTE_METADATA, 0, "tick-source", "timer" },
    { GPROF_NOTE_METADATA, GPROF_NONE, "os", "Debian GNU/Linux 12 (bookworm)" },
    { GPROF_NOTE_METADATA, GPROF_NONE, "host-name", "workstation" },
    { GPROF_NOTE_WARNING, 0, "old-metadata", "The main thread did not answer, so the metadata is old." },
    { GPROF_NOTE_MEMORY, 0, "ring/used", "The part of the ring that holds records", 0, 65536 },
    { GPROF_NOTE_LOST_RECORDS, 0, "recycled", "The ring wrapped; a larger buffer keeps more.", 120, 8192 },
    { GPROF_NOTE_LOST_DETAIL, 0, "stack-too-deep", "Stacks were cut at their root.", 2 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (series); i++)
    gprof_builder_add_series (builder, &series[i]);
  for (gsize i = 0; i < G_N_ELEMENTS (notes); i++)
    gprof_builder_add_note (builder, &notes[i]);
}

GprofProfile *
gprof_fixture_full (void)
{
  static const GprofLibrary libraries[] = {
    { "demo-app", "/usr/bin/demo-app", "00112233445566778899aabbccddeeff01234567", "x86_64", 0x4000,
      GPROF_SYMBOLS_LINES },
    { "libgtk-4.so.1", "/usr/lib/libgtk-4.so.1", "a1b2c3d4e5f60718", "x86_64", 0x800000,
      GPROF_SYMBOLS_EXPORTED },
    { "libc.so.6", "/usr/lib/libc.so.6", "ffeeddccbbaa99887766554433221100fedcba98", "x86_64", 0x1e0000,
      GPROF_SYMBOLS_NAMES },
    { "demo-helper", "/home/user/bin/demo-helper", "", "x86_64", 0x3000, GPROF_SYMBOLS_LINES },
  };
  static const GprofProcess processes[] = {
    { "fixture-a", "demo-app", "demo-app --open 'my photo.png'", 100, 1, 0, MS (200), GPROF_ENDING_NONE, 0,
      140, 210000, 900, 12000 },
    { "fixture-b", "demo-helper", "demo-helper", 200, 100, MS (20), MS (70), GPROF_ENDING_SIGNAL, 11, 40,
      48000, 1000, 3000 },
    { "fixture-c", "sandboxed", "sandboxed", 200, 100, MS (100), MS (120), GPROF_ENDING_EXIT, 3 },
  };
  static const GprofProfileInfo info = {
    MS (1), 1700000000123456789, 5000000000, "fixture-boot", 0, MS (200)
  };
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  Fixture self = { builder, .app = 0, .gtk = 1, .libc = 2, .helper = 3 };

  for (gsize i = 0; i < G_N_ELEMENTS (libraries); i++)
    gprof_builder_add_library (builder, &libraries[i]);
  for (gsize i = 0; i < G_N_ELEMENTS (processes); i++)
    gprof_builder_add_process (builder, &processes[i]);
  add_main_thread (&self);
  add_other_threads (&self);
  add_series_and_notes (builder);
  return gprof_builder_finish (builder, &info);
}
