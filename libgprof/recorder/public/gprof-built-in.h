#pragma once

/* The markers that libgprof records by itself. The recorder includes this too, so it has no GLib. */

/**
 * GprofMarkerKind:
 * @GPROF_MARKER_KIND_STALL: a turn of the main loop that took too long; it has the text fields
 *   `GPROF_KEY_SOURCE` and `GPROF_KEY_CALLBACK`
 * @GPROF_MARKER_KIND_DISPATCH: a call of one source; it has those fields, and the integer
 * `GPROF_KEY_PRIORITY`
 * @GPROF_MARKER_KIND_FRAME: a frame of GTK; it has the integer `GPROF_KEY_LATE`, which is 0 or 1, and the
 *   duration `GPROF_KEY_BUDGET`
 * @GPROF_MARKER_KIND_UPDATE: the phase of a frame that runs animations
 * @GPROF_MARKER_KIND_LAYOUT: the phase of a frame that measures and places widgets
 * @GPROF_MARKER_KIND_PAINT: the phase of a frame that draws
 * @GPROF_MARKER_KIND_STARTUP: the time that the program took to start
 * @GPROF_MARKER_KIND_PAUSED: a time in which the profiler recorded nothing
 * @GPROF_MARKER_KIND_STOPPED: a time in which the whole process did not run
 * @GPROF_MARKER_KIND_SUSPENDED: the moment at which the machine was suspended; it has the duration
 *   `GPROF_KEY_LENGTH`, which the time line leaves out
 * @GPROF_MARKER_KIND_LOG: a log message; it has the text fields `GPROF_KEY_LEVEL`, `GPROF_KEY_DOMAIN` and
 *   `GPROF_KEY_TEXT`
 * @GPROF_MARKER_KIND_DISPATCHES: the sum of one source's calls, short ones included, in about a quarter of a
 *   second; it has `GPROF_KEY_SOURCE`, `GPROF_KEY_CALLBACK`, the integer `GPROF_KEY_COUNT` and the duration
 *   `GPROF_KEY_TIME`
 * @GPROF_MARKER_KIND_STARVATION: a time in which a ready source was kept waiting; `GPROF_KEY_SOURCE` and
 *   `GPROF_KEY_CALLBACK` name what had most of the loop, and the text `GPROF_KEY_WAITER` and
 *   `GPROF_KEY_PRIORITY` the source that waited
 * @GPROF_MARKER_KIND_WAIT: a long wait of one thread; its text field `GPROF_KEY_KIND` says which others it
 * has. `mutex`, `rwlock`, `gil`, `condition`, `join` and `lock` have the thread id `GPROF_KEY_HOLDER`, which
 * is 0 if that is unknown, and `GPROF_KEY_HOLDER_NAME`; `file` has `GPROF_KEY_PATH`; `socket` has
 * `GPROF_KEY_PEER`; `dbus` has that and `GPROF_KEY_METHOD`; and `child` has `GPROF_KEY_COMMAND`
 * @GPROF_MARKER_KIND_AWAITED: on a holder's thread, the end of a wait for it; the two share the flow
 * `GPROF_KEY_FLOW`
 * @GPROF_MARKER_KIND_ORIGIN: the creation of a source or task, with its stack, which may be before the
 * profile begins. Its flow `GPROF_KEY_ORIGIN` is also that of the stalls, dispatches and task markers that it
 * led to, and its flow `GPROF_KEY_CAUSE` is the origin of the dispatch or task that it happened in. It also
 * has the text `GPROF_KEY_KIND`, and the integers `GPROF_KEY_REPEATS` and `GPROF_KEY_TID`
 * @GPROF_MARKER_KIND_TASK_QUEUED: the time that a `GTask` waited for a worker
 * @GPROF_MARKER_KIND_TASK_RUNNING: the time that it ran on its worker
 * @GPROF_MARKER_KIND_TASK_WAITING: the time that its result waited for the main loop
 *
 * A marker that libgprof records by itself. Ask for one with [method@Gprof.Marker.has_kind], and read its
 * fields with [method@Gprof.Profile.lookup_value].
 *
 * Since: 1.1
 */
typedef enum
{
  GPROF_MARKER_KIND_STALL,
  GPROF_MARKER_KIND_DISPATCH,
  GPROF_MARKER_KIND_FRAME,
  GPROF_MARKER_KIND_UPDATE,
  GPROF_MARKER_KIND_LAYOUT,
  GPROF_MARKER_KIND_PAINT,
  GPROF_MARKER_KIND_STARTUP,
  GPROF_MARKER_KIND_PAUSED,
  GPROF_MARKER_KIND_STOPPED,
  GPROF_MARKER_KIND_SUSPENDED,
  GPROF_MARKER_KIND_LOG,
  GPROF_MARKER_KIND_DISPATCHES,
  GPROF_MARKER_KIND_STARVATION,
  GPROF_MARKER_KIND_WAIT,
  GPROF_MARKER_KIND_AWAITED,
  GPROF_MARKER_KIND_ORIGIN,
  GPROF_MARKER_KIND_TASK_QUEUED,
  GPROF_MARKER_KIND_TASK_RUNNING,
  GPROF_MARKER_KIND_TASK_WAITING,
} GprofMarkerKind;

/* Each category, the names in it, and the keys of their fields. Saved files hold them, so none may change. */
#ifndef __GI_SCANNER__

#define GPROF_CATEGORY_LOOP "Main loop"
#define GPROF_NAME_STALL "Stall"
#define GPROF_NAME_DISPATCH "Dispatch"
#define GPROF_NAME_DISPATCHES "Dispatches"
#define GPROF_NAME_STARVATION "Starvation"
#define GPROF_KEY_SOURCE "source"
#define GPROF_KEY_CALLBACK "callback"
#define GPROF_KEY_PRIORITY "priority"
#define GPROF_KEY_COUNT "count"
#define GPROF_KEY_TIME "busy"
#define GPROF_KEY_WAITER "waiter"
#define GPROF_NAME_ORIGIN "Origin"
#define GPROF_KEY_ORIGIN "origin"
#define GPROF_KEY_CAUSE "parent"
#define GPROF_KEY_REPEATS "repeats"
#define GPROF_KEY_TID "tid"
#define GPROF_ORIGIN_TASK "task"

#define GPROF_CATEGORY_TASK "GTask"
#define GPROF_NAME_TASK_QUEUED "Task queued"
#define GPROF_NAME_TASK_RUNNING "Task running"
#define GPROF_NAME_TASK_WAITING "Task waiting"

#define GPROF_CATEGORY_GTK "GTK"
#define GPROF_NAME_FRAME "Frame"
#define GPROF_NAME_UPDATE "Update"
#define GPROF_NAME_LAYOUT "Layout"
#define GPROF_NAME_PAINT "Paint"
#define GPROF_KEY_LATE "late"
#define GPROF_KEY_BUDGET "budget"

#define GPROF_CATEGORY_PROCESS "Process"
#define GPROF_NAME_STARTUP "Startup"

#define GPROF_CATEGORY_PROFILER "Profiler"
#define GPROF_NAME_PAUSED "Profiler paused"
#define GPROF_NAME_STOPPED "Process stopped"
#define GPROF_NAME_SUSPENDED "Machine suspended"
#define GPROF_KEY_LENGTH "length"

#define GPROF_CATEGORY_WAITS "Waits"
#define GPROF_NAME_WAIT "Wait"
#define GPROF_NAME_AWAITED "Awaited"
#define GPROF_KEY_KIND "kind"
#define GPROF_KEY_HOLDER "holder"
#define GPROF_KEY_HOLDER_NAME "holder-name"
#define GPROF_KEY_PATH "path"
#define GPROF_KEY_PEER "peer"
#define GPROF_KEY_METHOD "method"
#define GPROF_KEY_COMMAND "command"
#define GPROF_KEY_FLOW "flow"

#define GPROF_CATEGORY_LOG "Log"
#define GPROF_NAME_LOG "Log"
#define GPROF_KEY_LEVEL "level"
#define GPROF_KEY_DOMAIN "domain"
#define GPROF_KEY_TEXT "text"

#endif
