#pragma once

#include "gprof-profile.h"

/* What explains a stack is near its leaf. The bound keeps a file of very deep stacks quick to read. */
#define GPROF_MAX_SEARCH_DEPTH 512

/* What a function is to somebody who reads a stack. */
typedef enum
{
  /* Outside GLib, GTK, the C library and what they are built on. */
  GPROF_CLASS_APPLICATION = 1 << 0,
  /* main(), which holds everything and so explains nothing. */
  GPROF_CLASS_MAIN = 1 << 1,
  /* Runs a main loop. */
  GPROF_CLASS_LOOP = 1 << 2,
  /* Calls a main loop's sources. */
  GPROF_CLASS_DISPATCH = 1 << 3,
  /* Only passes control on, as signal emission does. */
  GPROF_CLASS_PLUMBING = 1 << 4,
  /* Has no symbol. */
  GPROF_CLASS_UNNAMED = 1 << 5,
  /* Part of an interpreter or its bindings. It is the application only in a profile without script frames. */
  GPROF_CLASS_INTERPRETER = 1 << 6,
  /* Has no symbol, but a name from its type. */
  GPROF_CLASS_METHOD = 1 << 7,
  /* Stand for what an interpreter is doing. */
  GPROF_CLASS_COLLECTING = 1 << 8,
  GPROF_CLASS_GIL = 1 << 9,
  /* The script function that calls the outermost main loop. */
  GPROF_CLASS_CALLS_LOOP = 1 << 10,
  GPROF_CLASS_NAMELESS = GPROF_CLASS_UNNAMED | GPROF_CLASS_INTERPRETER,
} GprofFrameClass;

typedef enum
{
  GPROF_CAUSE_COMPUTATION,
  GPROF_CAUSE_CPU_WAIT,
  GPROF_CAUSE_COLLECTING,
  GPROF_CAUSE_GIL,
  GPROF_CAUSE_DBUS,
  GPROF_CAUSE_DISPLAY,
  GPROF_CAUSE_CHILD,
  GPROF_CAUSE_THREAD,
  GPROF_CAUSE_MUTEX,
  GPROF_CAUSE_FUTEX,
  GPROF_CAUSE_SLEEP,
  GPROF_CAUSE_READ,
  GPROF_CAUSE_WRITE,
  GPROF_CAUSE_FILE_SYSTEM,
  GPROF_CAUSE_POLL,
  GPROF_CAUSE_BLOCKED,
  GPROF_CAUSE_IDLE,
  GPROF_CAUSE_UNSAMPLED,
  GPROF_CAUSE_UNSELECTED,
  GPROF_N_CAUSES,
} GprofCause;

/* Reads meaning into a profile's stacks. */
typedef struct
{
  GprofProfile *profile;
  const GprofStacks *stacks;
  /* GprofFrameClass for each function. */
  guint16 *flags;
  gboolean has_scripts;
  /* Whether samples were left out on purpose. */
  gboolean is_selection;
} GprofFrameClasses;

void gprof_frame_classes_init (GprofFrameClasses *self, GprofProfile *profile);
void gprof_frame_classes_clear (GprofFrameClasses *self);

/* Whether a function's total time says anything: the toolkit's nameless and connecting code holds it all. */
static inline gboolean
gprof_frame_class_is_informative (GprofFrameClass flags)
{
  return flags & GPROF_CLASS_APPLICATION || !(flags & (GPROF_CLASS_PLUMBING | GPROF_CLASS_UNNAMED));
}

/* Whether it is the application's own function, under the name that its developer gave it. */
static inline gboolean
gprof_frame_class_is_own (GprofFrameClass flags)
{
  return flags & GPROF_CLASS_APPLICATION &&
         !(flags & (GPROF_CLASS_MAIN | GPROF_CLASS_NAMELESS | GPROF_CLASS_METHOD));
}

/* Whether somebody wrote it, unlike a label, a wait or a placeholder. */
static inline gboolean
gprof_function_is_code (const GprofFunction *function)
{
  return function->kind == GPROF_FUNCTION_NATIVE ||
         (function->kind == GPROF_FUNCTION_SCRIPT && function->file != NULL);
}

/* The index of STACK's innermost function. */
static inline guint32
gprof_stack_get_leaf (const GprofFrameClasses *self, guint32 stack)
{
  return gprof_profile_get_frame (self->profile, self->stacks->frames[stack])->function;
}

/* The application's function that the innermost main loop of STACK called, or GPROF_NONE. */
guint32 gprof_stack_find_callback (const GprofFrameClasses *self, guint32 stack);
/* The part of STACK that ends in the application's innermost function. Where that is only main() or outside
 * the dispatch, it ends in the outermost library function that has a telling name. May be GPROF_NONE. */
guint32 gprof_stack_find_caller (const GprofFrameClasses *self, guint32 stack);
/* The script's frames are all there even where the native ones are cut off, so that whatever the loop runs
 * seems to be called by the script. If STACK ends at such a place, returns the cut, and else GPROF_NONE. */
guint32 gprof_stack_find_hidden_loop (const GprofFrameClasses *self, guint32 stack);
/* Whether the application itself called STACK's innermost function, which is a library's. */
gboolean gprof_stack_is_library_call (const GprofFrameClasses *self, guint32 stack);
GprofCause gprof_stack_find_cause (const GprofFrameClasses *self, guint32 stack, GprofSampleState state);

gboolean gprof_library_is_interpreter (const GprofLibrary *library);
gboolean gprof_function_is_unnamed (GprofProfile *profile, const GprofFunction *function);
/* Judges by the name alone, for a callback that has no frame. */
gboolean gprof_name_is_toolkit (const char *name);

/* The name for programs, and the translated words for people. */
const char *gprof_cause_get_id (GprofCause cause);
const char *gprof_cause_describe (GprofCause cause);
