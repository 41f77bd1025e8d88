#include "gprof-dispatch-private.h"

#include <glib-unix.h>

#include "gprof-markers-private.h"
#include "recorder/gprof-loop.h"
#include "recorder/gprof-patch.h"

#define MAX_KINDS 64
/* Ids rise by one, so after this many unused ones there are probably no more. */
#define LOOK_AHEAD 32
#define MAX_IDS_PER_SCAN 4096

typedef gboolean (*DispatchFunc) (GSource *source, GSourceFunc callback, gpointer user_data);

typedef struct
{
  const GSourceFuncs *funcs;
  DispatchFunc original;
  const char *name; /* for its sources that have none */
} Kind;

static GMutex wrapping;
static Kind kinds[MAX_KINDS];
static guint n_kinds;
static const GSourceFuncs *refused[16];

static GPROF_THREAD_LOCAL guint last_dispatched_id;
static GPROF_THREAD_LOCAL GMainContext *current_context;

void
gprof_dispatch_set_current (GMainContext *context)
{
  if (current_context != context)
    last_dispatched_id = 0;
  current_context = context;
}

static G_GNUC_NO_INLINE gboolean
timed_dispatch (GSource *source, GSourceFunc callback, gpointer user_data, const Kind *kind)
{
  GprofDispatch outer;

  if (source->context != current_context || !gprof_markers_are_on () ||
      !gprof_loop_begin_dispatch (source->name ?: kind->name,
                                  callback != NULL ? (uintptr_t) callback : (uintptr_t) kind->original,
                                  &outer))
    return kind->original (source, callback, user_data);

  int priority = source->priority;
  last_dispatched_id = source->source_id;
  gboolean result = kind->original (source, callback, user_data);
  gprof_loop_end_dispatch (&outer, priority);
  return result;
}

/* One stand-in for each kind, since a source may borrow another kind's dispatch function. */
/* clang-format off */
#define FOR_EIGHT(macro, high) \
  macro (high##0) macro (high##1) macro (high##2) macro (high##3) \
  macro (high##4) macro (high##5) macro (high##6) macro (high##7)
#define FOR_EACH_KIND(macro) \
  FOR_EIGHT (macro, 00) FOR_EIGHT (macro, 01) FOR_EIGHT (macro, 02) FOR_EIGHT (macro, 03) \
  FOR_EIGHT (macro, 04) FOR_EIGHT (macro, 05) FOR_EIGHT (macro, 06) FOR_EIGHT (macro, 07)
#define DEFINE_STAND_IN(octal) \
  static gboolean stand_in_##octal (GSource *source, GSourceFunc callback, gpointer user_data) \
  { return timed_dispatch (source, callback, user_data, &kinds[octal]); }
#define LIST_STAND_IN(octal) stand_in_##octal,

FOR_EACH_KIND (DEFINE_STAND_IN)
static const DispatchFunc stand_ins[MAX_KINDS] = { FOR_EACH_KIND (LIST_STAND_IN) };
/* clang-format on */

static void
wrap (GSourceFuncs *funcs, const char *name)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&wrapping);
  guint verdict = ((uintptr_t) funcs >> 4) % G_N_ELEMENTS (refused);
  guint index = 0;

  if (refused[verdict] == funcs)
    return;
  while (index < n_kinds && kinds[index].funcs != funcs)
    index++;
  if (index < n_kinds || index == MAX_KINDS)
    return;

  /* Only static data: a table on the heap may be gone at any time. */
  kinds[index] = (Kind){ funcs, funcs->dispatch, name };
  if (funcs->dispatch != NULL && gprof_patch_pointer (&funcs->dispatch, stand_ins[index]))
    n_kinds++;
  else
    refused[verdict] = funcs;
}

static void
wrap_common_kinds (void)
{
  wrap (&g_idle_funcs, "idle");
  wrap (&g_timeout_funcs, "timeout");
  wrap (&g_io_watch_funcs, "I/O watch");
  wrap (&g_child_watch_funcs, "child watch");
  wrap (&g_unix_fd_source_funcs, "descriptor");
  wrap (&g_unix_signal_funcs, "signal");
}

/* GLib lends no reference, so another thread may free the source as we read it. Ids are not reused: if it is
 * still there afterwards, what we read was true. */
static __attribute__ ((no_sanitize ("address", "thread"))) gboolean
look_at_source (GMainContext *context, guint id)
{
  GSource *source = g_main_context_find_source_by_id (context, id);
  const GSourceFuncs *funcs = source != NULL ? source->source_funcs : NULL;

  if (funcs != NULL && funcs != &g_idle_funcs && funcs != &g_timeout_funcs &&
      g_main_context_find_source_by_id (context, id) == source)
    wrap ((GSourceFuncs *) funcs, NULL);
  return source != NULL;
}

void
gprof_dispatch_scan_newest (GprofSourceScan *scan)
{
  for (guint i = 0; i < LOOK_AHEAD && scan->next_id != 0 && look_at_source (scan->context, scan->next_id);
       i++)
    {
      scan->highest_id = MAX (scan->highest_id, scan->next_id);
      scan->next_id++;
    }
}

void
gprof_dispatch_scan (GprofSourceScan *scan)
{
  guint budget = MAX_IDS_PER_SCAN;

  if (scan->next_id == 0)
    wrap_common_kinds ();
  if (current_context == scan->context)
    scan->highest_id = MAX (scan->highest_id, last_dispatched_id);

  /* The oldest sources first, which last; after that, only the newest are worth catching up with. */
  guint id =
      scan->next_id == 0 ? 1 : MAX (scan->next_id, scan->highest_id - MIN (scan->highest_id, budget / 2));
  for (; budget > 0 && id != 0 && id <= scan->highest_id + LOOK_AHEAD; id++, budget--)
    if (look_at_source (scan->context, id))
      scan->highest_id = MAX (scan->highest_id, id);
  scan->next_id = MIN (id, scan->highest_id + 1);
}
