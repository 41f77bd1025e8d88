#pragma once

#include "gather/profile/gprof-builder-private.h"

#define MS(milliseconds) ((gint64) ((milliseconds) *1e6))

/* The frames from a program's entry to its main loop's dispatch, and to its poll. */
#define UNDER_LOOP                                                                                           \
  "_start libc.so.6:__libc_start_main main libglib-2.0.so.0:g_main_loop_run libglib-2.0.so.0:+0x100 "
#define DISPATCH UNDER_LOOP "libglib-2.0.so.0:g_main_context_dispatch "
#define POLL UNDER_LOOP "libc.so.6:poll [idle]"

/* Writes a profile of one process as a story, at an interval of 1 ms. A stack is its frames from the
 * outermost, between spaces: “name” is in the program, “library:name” and “library:+0x10” are in a library,
 * “Type.method” is a learned name, “file.py:name” a script’s function, “0x10” generated code,
 * “[blocked-in-read]” is a wait and “<truncated>” a cut. NULL is no stack. */
typedef struct
{
  GprofBuilder *builder;
  const char *program;
  const char *build_id;
  gint64 interval;
  guint32 thread;
  gboolean has_loop;
  gint64 now;
  gint64 end;
} Sketch;

Sketch sketch_begin (void);
GprofProfile *sketch_finish (Sketch *self);

/* Goes on with a new thread, from time 0. */
void sketch_thread (Sketch *self, const char *name);
guint32 sketch_stack (Sketch *self, const char *frames);

/* These move time on. Running makes a sample for each interval, and waiting makes one. */
void sketch_run (Sketch *self, double milliseconds, const char *frames);
void sketch_wait (Sketch *self, GprofSampleState state, double milliseconds, const char *frames);

/* These mark the last MILLISECONDS. */
void sketch_mark (Sketch *self, const char *name, const char *category, double milliseconds,
                  GprofMarkerPhase phase);
void sketch_stall (Sketch *self, double milliseconds, const char *source, const char *callback_frame);
void sketch_dispatch (Sketch *self, double milliseconds, const char *source, const char *callback_frame);
void sketch_frame (Sketch *self, double milliseconds);

void sketch_note (Sketch *self, GprofNoteKind kind, const char *key, const char *text);

#define assert_contains(text, part) assert_text ((text), (part), TRUE, G_STRLOC)
#define assert_lacks(text, part) assert_text ((text), (part), FALSE, G_STRLOC)
void assert_text (const char *text, const char *part, gboolean is_wanted, const char *place);

/* Compares TEXT with the file NAME in golden/. With GPROF_UPDATE_GOLDEN set it writes the file, and fails. */
void assert_golden (const char *text, const char *name);
