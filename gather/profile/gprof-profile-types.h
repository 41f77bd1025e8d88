#pragma once

#include "gprof-built-in.h"
#include "gprof-field.h"

G_BEGIN_DECLS

/* A profile owns every structure in this file, and later releases may add members at their ends: reach
 * them through the profile's functions, and never allocate or index one yourself.
 *
 * Strings are valid UTF-8 and interned, so equal strings of one profile have one address. Times are
 * nanoseconds from the profile's origin. */

/**
 * GPROF_NONE: (value 4294967295) (type guint32)
 *
 * An index that refers to nothing.
 *
 * Since: 1.0
 */
#define GPROF_NONE 0xffffffffu

/**
 * GPROF_NO_ADDRESS: (skip)
 *
 * The address of a frame that is not machine code.
 *
 * Since: 1.0
 */
#define GPROF_NO_ADDRESS G_MAXUINT64

/**
 * GprofProfileInfo:
 * @interval: the sampling interval in nanoseconds
 * @origin_real: the origin, in nanoseconds since the Unix epoch
 * @origin_monotonic: the origin on the monotonic clock, in nanoseconds
 * @clock_id: names that clock: profiles with the same id, unless it is empty, can be aligned by it
 * @start: when the profile begins
 * @end: when it ends
 *
 * A profile's time line.
 *
 * Since: 1.0
 */
typedef struct
{
  gint64 interval;
  gint64 origin_real;
  gint64 origin_monotonic;
  const char *clock_id;
  gint64 start;
  gint64 end;
} GprofProfileInfo;

/**
 * GprofSymbolLevel:
 * @GPROF_SYMBOLS_NONE: no file that matches the library was read
 * @GPROF_SYMBOLS_EXPORTED: the library is stripped, so only exported functions have names
 * @GPROF_SYMBOLS_NAMES: a symbol table names its functions
 * @GPROF_SYMBOLS_LINES: debug information also gives files, lines and inlined calls
 *
 * How much was found out about a library's code.
 *
 * Since: 1.0
 */
typedef enum
{
  GPROF_SYMBOLS_NONE,
  GPROF_SYMBOLS_EXPORTED,
  GPROF_SYMBOLS_NAMES,
  GPROF_SYMBOLS_LINES,
} GprofSymbolLevel;

/**
 * GprofLibrary:
 * @name: the file's base name
 * @path: where it was loaded from
 * @build_id: its GNU build id in lower-case hex, or empty
 * @arch: the architecture, such as `x86_64`
 * @size: how many bytes of address space it spans
 * @symbols: how much is known about its code
 *
 * A program or shared library. Addresses in it count from the start of its first mapped page.
 *
 * Since: 1.0
 */
typedef struct
{
  const char *name;
  const char *path;
  const char *build_id;
  const char *arch;
  guint64 size;
  GprofSymbolLevel symbols;
} GprofLibrary;

/**
 * GprofLibraryFamily:
 * @GPROF_FAMILY_TOOLKIT: GLib, GTK, the C library and what they are built on: code that is not the
 *   application's to change. It overlaps the other families, which do not overlap each other.
 * @GPROF_FAMILY_GLIB: GLib, GObject, GIO and GModule
 * @GPROF_FAMILY_GTK: GTK and libraries of widgets
 * @GPROF_FAMILY_GRAPHICS: libraries that draw, shape text or talk to the display
 * @GPROF_FAMILY_SYSTEM: the loader, and the C and C++ runtimes
 *
 * A group of well-known libraries. Ask for one with [method@Gprof.Library.is_in_family].
 *
 * Since: 1.1
 */
typedef enum
{
  GPROF_FAMILY_TOOLKIT,
  GPROF_FAMILY_GLIB,
  GPROF_FAMILY_GTK,
  GPROF_FAMILY_GRAPHICS,
  GPROF_FAMILY_SYSTEM,
} GprofLibraryFamily;

/**
 * GprofSymbol:
 * @name: its name, demangled
 * @library: the index of its library
 * @address: where it starts in the library
 * @size: its length in bytes, or 0
 *
 * One function's machine code.
 *
 * Since: 1.0
 */
typedef struct
{
  const char *name;
  guint32 library;
  guint64 address;
  guint64 size;
} GprofSymbol;

/**
 * GprofFunctionKind:
 * @GPROF_FUNCTION_NATIVE: compiled code
 * @GPROF_FUNCTION_LABEL: a name that the application pushed
 * @GPROF_FUNCTION_WAIT: the leaf of a sample that was not running, such as `[blocked in read]`
 * @GPROF_FUNCTION_CUT: the root of a stack whose outer frames are missing, such as `[truncated]`
 * @GPROF_FUNCTION_SCRIPT: a Python or JavaScript function; without a file, something that its interpreter
 *   does, such as `[collecting garbage]` (since 1.1)
 *
 * What a function in a stack stands for.
 *
 * Since: 1.0
 */
typedef enum
{
  GPROF_FUNCTION_NATIVE,
  GPROF_FUNCTION_LABEL,
  GPROF_FUNCTION_WAIT,
  GPROF_FUNCTION_CUT,
  GPROF_FUNCTION_SCRIPT,
} GprofFunctionKind;

/**
 * GprofWaitKind:
 * @GPROF_WAIT_NONE: the function is no wait
 * @GPROF_WAIT_CPU: the thread could run, and had no CPU
 * @GPROF_WAIT_BLOCKED: it waited for anything but the main loop's next event
 * @GPROF_WAIT_IDLE: it waited in a watched main loop's poll
 * @GPROF_WAIT_BEFORE_START: it was off the CPU before the profiler started, for a reason that nobody saw
 * @GPROF_WAIT_UNSAMPLED: it was off the CPU, and not idle, while the mode `stalls` was not sampling it
 *
 * Why a thread was not running.
 *
 * Since: 1.1
 */
typedef enum
{
  GPROF_WAIT_NONE,
  GPROF_WAIT_CPU,
  GPROF_WAIT_BLOCKED,
  GPROF_WAIT_IDLE,
  GPROF_WAIT_BEFORE_START,
  GPROF_WAIT_UNSAMPLED,
} GprofWaitKind;

/**
 * GprofFunction:
 * @name: its name; for code without a symbol, the library and an offset, as in `libgtk-4.so.1+0x1a2b30`
 * @file: (nullable): the source file that defines it
 * @line: the line of its definition, or 0
 * @library: the index of its library, or `GPROF_NONE`
 * @kind: what it stands for
 * @wait: the reason of a `GPROF_FUNCTION_WAIT` (since 1.1)
 * @system_call: (nullable): the call that it was blocked in, such as `read` (since 1.1)
 * @is_learned: whether it has no symbol, and @name is what the running process knew, such as
 *   `GtkLabel.measure` or `main` (since 1.1)
 * @type_name: (nullable): the type whose method a learned function is, such as `GtkLabel` (since 1.1)
 *
 * A function as people think of it. Two functions may have the same name.
 *
 * Since: 1.0
 */
typedef struct
{
  const char *name;
  const char *file;
  guint32 line;
  guint32 library;
  GprofFunctionKind kind;
  GprofWaitKind wait;
  const char *system_call;
  gboolean is_learned;
  const char *type_name;
} GprofFunction;

/**
 * GprofFrame:
 * @address: the address in the function's library (absolute without one), or `GPROF_NO_ADDRESS`; a return
 *   address is reduced by one, so that it lies in the call
 * @function: the index of its function
 * @symbol: the index of the symbol that holds @address, or `GPROF_NONE`
 * @line: the line in the function's file, or 0
 * @inline_depth: 0 for a real call; a call inlined into it has the same address and depth 1, and so on
 *
 * A place in a function.
 *
 * Since: 1.0
 */
typedef struct
{
  guint64 address;
  guint32 function;
  guint32 symbol;
  guint32 line;
  guint32 inline_depth;
} GprofFrame;

/**
 * GprofStacks:
 * @length: the number of stacks
 * @parents: (array length=length): each stack's caller, which has a lower index, or `GPROF_NONE` at a root
 * @frames: (array length=length): each stack's innermost frame
 *
 * Every stack of a profile, as a tree.
 *
 * Since: 1.0
 */
typedef struct
{
  guint32 length;
  const guint32 *parents;
  const guint32 *frames;
} GprofStacks;

/**
 * GprofSampleState:
 * @GPROF_SAMPLE_RUNNING: on a CPU
 * @GPROF_SAMPLE_RUNNABLE: waiting for a CPU
 * @GPROF_SAMPLE_BLOCKED: waiting for anything but the main loop's next event
 * @GPROF_SAMPLE_IDLE: waiting in a watched main loop's poll
 *
 * What a thread was doing. The stack of a sample that is not running ends in a `GPROF_FUNCTION_WAIT`.
 *
 * Since: 1.0
 */
typedef enum
{
  GPROF_SAMPLE_RUNNING,
  GPROF_SAMPLE_RUNNABLE,
  GPROF_SAMPLE_BLOCKED,
  GPROF_SAMPLE_IDLE,
} GprofSampleState;

/**
 * GprofSamples:
 * @length: the number of samples
 * @times: (array length=length): when each was taken, in rising order
 * @durations: (array length=length): the nanoseconds that each stands for, which end at its time; all of
 *   them are CPU time in a running sample, and none in any other
 * @stacks: (array length=length): each one's stack, or `GPROF_NONE` for time that could not be sampled
 * @states: (array length=length): each one's [enum@Gprof.SampleState]
 * @event_delays: (array length=length): microseconds since the thread's main loop last polled, or
 *   `GPROF_NONE` where it has no watched loop
 *
 * One thread's samples, by column.
 *
 * Since: 1.0
 */
typedef struct
{
  guint32 length;
  const gint64 *times;
  const gint64 *durations;
  const guint32 *stacks;
  const guint8 *states;
  const guint32 *event_delays;
} GprofSamples;

/**
 * GprofThread:
 * @name: its last known name
 * @process: the index of its process
 * @tid: its kernel id, which another thread may also have had
 * @is_main: whether it is its process's first thread
 * @start: when it was first seen, which may be before the profile begins
 * @end: when it ended, or the end of its process's recording
 * @has_ended: whether it ended while it was recorded
 * @unsampled: (nullable): why its CPU time has no stacks
 * @n_markers: how many markers it has
 * @samples: (not nullable): its samples
 *
 * A thread.
 *
 * Since: 1.0
 */
typedef struct
{
  const char *name;
  guint32 process;
  gint32 tid;
  gboolean is_main;
  gint64 start;
  gint64 end;
  gboolean has_ended;
  const char *unsampled;
  guint32 n_markers;
  const GprofSamples *samples;
} GprofThread;

/**
 * GprofSchema:
 * @name: its name, which no other schema of the profile has
 * @n_fields: the number of fields
 * @fields: (array length=n_fields): the fields, each with a label
 *
 * The layout of a kind of marker payload.
 *
 * Since: 1.0
 */
typedef struct
{
  const char *name;
  guint32 n_fields;
  const GprofField *fields;
} GprofSchema;

/**
 * GprofMarkerPhase:
 * @GPROF_MARKER_INSTANT: a moment; it ends where it starts
 * @GPROF_MARKER_INTERVAL: a span of time
 * @GPROF_MARKER_UNFINISHED: a span that had not ended; its end is that of the recording
 * @GPROF_MARKER_ORPHAN: a span whose beginning was not recorded, or was recycled; it starts where it ends
 *
 * Which of a marker's times are known.
 *
 * Since: 1.0
 */
typedef enum
{
  GPROF_MARKER_INSTANT,
  GPROF_MARKER_INTERVAL,
  GPROF_MARKER_UNFINISHED,
  GPROF_MARKER_ORPHAN,
} GprofMarkerPhase;

/**
 * GprofMarker:
 * @name: its name
 * @category: its category
 * @start: when it began
 * @end: when it ended
 * @phase: which of those times are known
 * @stack: the index of its stack, or `GPROF_NONE`
 * @schema: the index of its payload's schema, or `GPROF_NONE`
 * @values: (nullable): one value for each of the schema's fields; text is never `NULL`, a float may be NaN
 *
 * An event on a thread. Intervals may overlap without nesting.
 *
 * Since: 1.0
 */
typedef struct
{
  const char *name;
  const char *category;
  gint64 start;
  gint64 end;
  GprofMarkerPhase phase;
  guint32 stack;
  guint32 schema;
  const GprofValue *values;
} GprofMarker;

/**
 * GprofSeries:
 * @name: its name
 * @process: the index of its process
 * @unit: what it measures
 * @is_history: whether it is the thinned history of the whole run, which may begin before the profile
 * @length: the number of readings
 * @times: (array length=length): when each was taken, in rising order
 * @values: (array length=length): the readings, which are absolute and finite
 *
 * A counter's readings.
 *
 * Since: 1.0
 */
typedef struct
{
  const char *name;
  guint32 process;
  GprofUnit unit;
  gboolean is_history;
  guint32 length;
  const gint64 *times;
  const double *values;
} GprofSeries;

/**
 * GprofEnding:
 * @GPROF_ENDING_NONE: it was still running
 * @GPROF_ENDING_UNKNOWN: it ended, and nobody saw how
 * @GPROF_ENDING_EXIT: it exited with a status
 * @GPROF_ENDING_SIGNAL: a signal killed it
 *
 * How a process ended.
 *
 * Since: 1.0
 */
typedef enum
{
  GPROF_ENDING_NONE,
  GPROF_ENDING_UNKNOWN,
  GPROF_ENDING_EXIT,
  GPROF_ENDING_SIGNAL,
} GprofEnding;

/**
 * GprofProcess:
 * @id: the same in every profile of this process, and in no other's
 * @name: its program's name
 * @command_line: its arguments, quoted as for a shell; empty when redacted
 * @pid: its id, which another process of the profile may also have
 * @parent_pid: its parent's id, or 0
 * @start: when its recording begins
 * @end: when its recording ends
 * @ending: how it ended
 * @ending_code: the exit status or the signal
 * @n_ticks: how often the profiler's signal handler ran
 * @tick_cost_total: the nanoseconds spent in the handler
 * @tick_cost_min: the nanoseconds of its shortest run
 * @tick_cost_max: the nanoseconds of its longest run
 *
 * A process. One that called exec is still one process, named after its last program.
 *
 * Since: 1.0
 */
typedef struct
{
  const char *id;
  const char *name;
  const char *command_line;
  gint32 pid;
  gint32 parent_pid;
  gint64 start;
  gint64 end;
  GprofEnding ending;
  gint32 ending_code;
  guint64 n_ticks;
  guint64 tick_cost_total;
  guint64 tick_cost_min;
  guint64 tick_cost_max;
} GprofProcess;

/**
 * GprofNoteKind:
 * @GPROF_NOTE_METADATA: a fact about the program or the machine; the text is its value
 * @GPROF_NOTE_WARNING: something that a reader should know before trusting the profile
 * @GPROF_NOTE_MEMORY: a part of the profiler's own memory; it has bytes, and the key is its path
 * @GPROF_NOTE_LOST_RECORDS: samples or markers that are missing; it has a count, and often bytes
 * @GPROF_NOTE_LOST_DETAIL: stacks or texts that were cut, or ticks that were missed; it has a count
 *
 * What a note is about.
 *
 * Since: 1.0
 */
typedef enum
{
  GPROF_NOTE_METADATA,
  GPROF_NOTE_WARNING,
  GPROF_NOTE_MEMORY,
  GPROF_NOTE_LOST_RECORDS,
  GPROF_NOTE_LOST_DETAIL,
} GprofNoteKind;

/**
 * GprofNote:
 * @kind: what it is about
 * @process: the index of its process, or `GPROF_NONE` when it is about the whole profile
 * @key: a name for programs, such as `tick-source`; for a loss, its cause
 * @text: the value, or a description in English
 * @count: how many things were lost
 * @bytes: how many bytes were lost or used
 *
 * Something that a profile says about itself.
 *
 * Since: 1.0
 */
typedef struct
{
  GprofNoteKind kind;
  guint32 process;
  const char *key;
  const char *text;
  guint64 count;
  guint64 bytes;
} GprofNote;

G_END_DECLS
