#pragma once

#include "gprof-profile-types.h"

G_BEGIN_DECLS

/* A report owns every structure in this file, and later releases may add members at their ends: reach them
 * through pointers, and never allocate or index one yourself.
 *
 * Times are nanoseconds, and indices are the profile's. Text is UTF-8 and English, and holds the
 * application's names as they are: escape it for your format. */

/**
 * GprofFunctionRole:
 * @GPROF_FUNCTION_ROLE_LIBRARY: a function of the toolkit or the C library, or one that stands for a label or
 *   a wait
 * @GPROF_FUNCTION_ROLE_APPLICATION: the application's code, or that of a library outside the toolkit
 * @GPROF_FUNCTION_ROLE_MACHINERY: it tells a reader nothing: it runs a loop, emits a signal, belongs to an
 *   interpreter, or is the toolkit's and has no name
 *
 * What a function is to somebody who reads a stack. No release will add a value.
 *
 * Since: 1.1
 */
typedef enum
{
  GPROF_FUNCTION_ROLE_LIBRARY,
  GPROF_FUNCTION_ROLE_APPLICATION,
  GPROF_FUNCTION_ROLE_MACHINERY,
} GprofFunctionRole;

/**
 * GprofStackLine:
 * @name: the function's name
 * @place: its file and line, else its library, or empty
 * @frame: the index of its frame
 * @n_skipped: how many frames were left out between this line and the one before it
 * @time: how much of the part's time was spent in this call, with all that it called
 *
 * A frame that the report chose to show.
 *
 * Since: 1.1
 */
typedef struct
{
  const char *name;
  const char *place;
  guint32 frame;
  guint32 n_skipped;
  gint64 time;
} GprofStackLine;

/**
 * GprofExplanationPart:
 * @text: the figures and the cause in words, such as `200 ms (80%) waiting in a read`
 * @cause: the cause's name for programs, such as `read`; running and waiting for a CPU in the same code are
 *   one part, of `computation`
 * @time: its time, which no other part has
 * @cpu_wait: how much of that was a wait for a CPU
 * @n_samples: how many samples it rests on
 * @stack: the index of the whole stack that the lines were chosen from, or `GPROF_NONE`
 * @spread: (nullable): where the time is spread thinly, the types and libraries that have it, in words
 * @n_lines: the number of lines
 * @lines: (array length=n_lines): the frames that tell most, innermost first
 *
 * Time that was spent for one cause in one piece of code.
 *
 * Since: 1.1
 */
typedef struct
{
  const char *text;
  const char *cause;
  gint64 time;
  gint64 cpu_wait;
  guint32 n_samples;
  guint32 stack;
  const char *spread;
  guint32 n_lines;
  GprofStackLine **lines;
} GprofExplanationPart;

/**
 * GprofExplanation:
 * @time: the time that is explained
 * @clue: (nullable): the one function that tells most about it
 * @clue_time: how much of the time was spent in that function, with all that it called
 * @rest: (nullable): what the time outside the parts is, in words, unless they cover four fifths
 * @n_parts: the number of parts
 * @parts: (array length=n_parts): the parts, longest first
 *
 * Where some time went.
 *
 * Since: 1.1
 */
typedef struct
{
  gint64 time;
  const char *clue;
  gint64 clue_time;
  const char *rest;
  guint32 n_parts;
  GprofExplanationPart **parts;
} GprofExplanation;

/**
 * GprofBlocker:
 * @text: the time and the cause in words, such as `350 ms waiting for a mutex that thread db held, in
 * vacuum_db`
 * @kind: that of its `Wait` markers, such as `mutex`, `file` or `dbus`; more may be added
 * @time: how long it was waited for
 * @target: the path, the peer, the destination or the command; empty for a thread, and once redacted
 * @method: the method of a D-Bus call, or empty
 * @holder: the index of the thread on the other side; `GPROF_NONE` if that is unknown, or not in the profile
 * @holder_tid: its id, or 0 if it is unknown
 * @holder_name: its name, or empty
 * @function: (nullable): the function that tells most about what the holder did meanwhile
 * @meanwhile: (nullable): where the holder's time went
 * @next: (nullable): what the holder itself waited for, for most of that time
 *
 * A thread, file, peer or child that was waited for.
 *
 * Since: 1.1
 */
typedef struct _GprofBlocker GprofBlocker;

struct _GprofBlocker
{
  const char *text;
  const char *kind;
  gint64 time;
  const char *target;
  const char *method;
  guint32 holder;
  gint32 holder_tid;
  const char *holder_name;
  const char *function;
  const GprofExplanation *meanwhile;
  const GprofBlocker *next;
};

/**
 * GprofStall:
 * @thread: the index of its thread
 * @marker: its marker, which has its times
 * @callback: the application's callback, else the toolkit's, or empty
 * @source: the name or kind of its source, or empty
 * @cause: the name for programs of what took most of its time
 *
 * One stall of a group.
 *
 * Since: 1.1
 */
typedef struct
{
  guint32 thread;
  const GprofMarker *marker;
  const char *callback;
  const char *source;
  const char *cause;
} GprofStall;

/**
 * GprofOriginStep:
 * @text: all of it in words, such as `queued by on_tag_renamed, notes.c:12`
 * @kind: what was created, such as `idle`, `timeout` or `task`; empty for a source of another kind
 * @name: the application's function that created it, else the toolkit's, or empty
 * @place: that function's file and line, else its library, or empty
 * @is_own: whether that function is the application's
 * @thread: the index of its marker's thread
 * @marker: its marker, which has the time and the whole stack
 * @n_repeats: how many earlier steps had the same stack, and are left out
 * @queued: how long a task waited for a worker; like the next two, 0 where the profile has no marker for it
 * @running: how long it ran there
 * @waiting: how long its result waited for the main loop
 *
 * The creation of one source or task.
 *
 * Since: 1.1
 */
typedef struct
{
  const char *text;
  const char *kind;
  const char *name;
  const char *place;
  gboolean is_own;
  guint32 thread;
  const GprofMarker *marker;
  guint32 n_repeats;
  gint64 queued;
  gint64 running;
  gint64 waiting;
} GprofOriginStep;

/**
 * GprofStallOrigin:
 * @count: the number of stalls
 * @time: their length in all
 * @is_whole: whether the last step happened outside any dispatch or task, so that no earlier one is missing
 * @n_steps: the number of steps, which is 0 if the origin is unknown
 * @steps: (array length=n_steps): the creation of the longest stall's source, then that of the source or task
 *   in which it happened, and so on
 *
 * The stalls of a group whose sources were created at one place.
 *
 * Since: 1.1
 */
typedef struct
{
  guint32 count;
  gint64 time;
  gboolean is_whole;
  guint32 n_steps;
  GprofOriginStep **steps;
} GprofStallOrigin;

/**
 * GprofStallGroup:
 * @signature: what its stalls have in common, made of names alone, so that it is the same in the next build
 *   and on another machine; it begins with the version of the rule that made it
 * @text: its figures, callback and source in words
 * @callback: the callback that has most of its time, or empty
 * @source: the source that has most of its time, or empty
 * @cause: the cause's name for programs, such as `computation` or `read`
 * @cause_text: the cause in words, such as `waiting in a read`
 * @count: the number of its stalls
 * @n_unfinished: how many of them had not ended; each counts with its length so far
 * @total: their length in all
 * @worst: the length of the longest
 * @stack: the index of the stack that shows the cause best, or `GPROF_NONE`
 * @explanation: (not nullable): where the time of all of them went
 * @blockers: (array zero-terminated=1): what they waited for, longest first
 * @n_origins: the number of origins, which is 0 if the probe `origins` was off
 * @origins: (array length=n_origins): where their sources came from, most time first
 *
 * Stalls of one cause.
 *
 * Since: 1.1
 */
typedef struct
{
  const char *signature;
  const char *text;
  const char *callback;
  const char *source;
  const char *cause;
  const char *cause_text;
  guint32 count;
  guint32 n_unfinished;
  gint64 total;
  gint64 worst;
  guint32 stack;
  const GprofExplanation *explanation;
  GprofBlocker **blockers;
  guint32 n_origins;
  GprofStallOrigin **origins;
} GprofStallGroup;

/**
 * GprofHeapSite:
 * @text: how much is live, from where, and what its ages say, in words
 * @pattern: what its ages say, for programs, such as `growing` or `early`; more may be added
 * @type_name: (nullable): the type of the objects, or `NULL` for bytes
 * @heap: the index of its heap
 * @live: the bytes or objects
 * @error: how far that may be from the truth, 19 times in 20
 * @n_ages: the number of ages
 * @ages: (array length=n_ages): how much is from each equal part of the heap's time, oldest first
 * @n_stacks: the number of stacks
 * @stacks: (array length=n_stacks): the indices of its stacks, of which one may be `GPROF_NONE`
 * @amounts: (array length=n_stacks): how much each stack has
 * @stack_share: the share, from 0 to 1, of the stack that has most of it, or most of its growth
 * @n_lines: the number of lines
 * @lines: (array length=n_lines): the frames of that stack that tell most, innermost first; their times mean
 *   nothing
 *
 * The live bytes that one line of code allocated, or the live objects of one type.
 *
 * Since: 1.1
 */
typedef struct
{
  const char *text;
  const char *pattern;
  const char *type_name;
  guint32 heap;
  double live;
  double error;
  guint32 n_ages;
  const double *ages;
  guint32 n_stacks;
  const guint32 *stacks;
  const double *amounts;
  double stack_share;
  guint32 n_lines;
  GprofStackLine **lines;
} GprofHeapSite;

/**
 * GprofFinding:
 * @kind: a name for programs, such as `stalls`, `leak`, `fine` or `unknown`; more may be added
 * @text: one sentence
 * @time: the time that it is about, or 0
 * @group: the index of the group of stalls that it is about, or `GPROF_NONE`
 *
 * One sentence of the verdict.
 *
 * Since: 1.1
 */
typedef struct
{
  const char *kind;
  const char *text;
  gint64 time;
  guint32 group;
} GprofFinding;

G_END_DECLS
