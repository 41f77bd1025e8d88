/* Times dispatches by replacing function pointers. GLib takes a reference to a source's callback just before
 * it dispatches the source, and drops it just after, through one table for all that g_source_set_callback()
 * has made. The few sources with a closure or no callback need a stand-in for their kind's dispatch function.
 */

#include "gprof-dispatch-private.h"

#include <dlfcn.h>

#include "gprof-calibration-private.h"
#include "gprof-markers-private.h"
#include "recorder/gprof-loop.h"
#include "recorder/gprof-patch.h"

#define MAX_KINDS 64
#define CALLER_SP() ((uintptr_t) __builtin_dwarf_cfa ())

typedef gboolean (*DispatchFunc) (GSource *source, GSourceFunc callback, gpointer user_data);

typedef struct
{
  const GSourceFuncs *funcs;
  DispatchFunc original;
} Kind;

static GMutex wrapping;
static Kind kinds[MAX_KINDS];
static guint n_kinds;
static GSourceCallbackFuncs original_callback_funcs;
static const GSourceCallbackFuncs *timed_callback_funcs;

/* GLib also gets callbacks when it searches for a source, but takes no reference then. */
static GPROF_THREAD_LOCAL gpointer about_to_dispatch;

static void
ref_callback (gpointer data)
{
  about_to_dispatch = data;
  original_callback_funcs.ref (data);
}

static void
get_callback (gpointer data, GSource *source, GSourceFunc *callback, gpointer *user_data)
{
  original_callback_funcs.get (data, source, callback, user_data);
  if (g_steal_pointer (&about_to_dispatch) == data && gprof_markers_are_on ())
    gprof_loop_begin_dispatch ((const GprofSource *) source, (uintptr_t) *callback, CALLER_SP (), data);
}

static void
unref_callback (gpointer data)
{
  gprof_loop_end_dispatch (CALLER_SP (), data);
  original_callback_funcs.unref (data);
}

static void
wrap_plain_callbacks (void)
{
  g_autoptr (GSource) source = g_idle_source_new ();

  /* Never called: any function does. */
  g_source_set_callback (source, G_SOURCE_FUNC (ref_callback), NULL, NULL);

  GSourceCallbackFuncs *funcs = source->callback_funcs;
  original_callback_funcs = *funcs;
  /* In this order, no dispatch begins without an end. */
  if (gprof_patch_pointer (&funcs->unref, unref_callback) &&
      gprof_patch_pointer (&funcs->get, get_callback) && gprof_patch_pointer (&funcs->ref, ref_callback))
    g_atomic_pointer_set (&timed_callback_funcs, funcs);
}

static G_GNUC_NO_INLINE gboolean
timed_dispatch (GSource *source, GSourceFunc callback, gpointer user_data, const Kind *kind, uintptr_t sp)
{
  if (!gprof_markers_are_on () ||
      (callback != NULL && source->callback_funcs == g_atomic_pointer_get (&timed_callback_funcs)))
    return kind->original (source, callback, user_data);

  gprof_loop_begin_dispatch ((const GprofSource *) source,
                             callback != NULL ? (uintptr_t) callback : (uintptr_t) kind->original, sp,
                             source);
  gboolean result = kind->original (source, callback, user_data);
  gprof_loop_end_dispatch (sp, source);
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
  { return timed_dispatch (source, callback, user_data, &kinds[octal], CALLER_SP ()); }
#define LIST_STAND_IN(octal) stand_in_##octal,

FOR_EACH_KIND (DEFINE_STAND_IN)
static const DispatchFunc stand_ins[MAX_KINDS] = { FOR_EACH_KIND (LIST_STAND_IN) };
/* clang-format on */

static void
wrap (const GSourceFuncs *funcs)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&wrapping);
  guint index = 0;

  while (index < n_kinds && kinds[index].funcs != funcs)
    index++;
  if (index < n_kinds || index == MAX_KINDS)
    return;

  kinds[index] = (Kind){ funcs, funcs->dispatch };
  n_kinds += funcs->dispatch != NULL && gprof_patch_pointer ((void *) &funcs->dispatch, stand_ins[index]);
}

void
gprof_dispatch_update (void)
{
  static gsize has_begun;
  struct dl_find_object object;
  void *dispatch;

  if (g_once_init_enter (&has_begun))
    {
      wrap_plain_callbacks ();
      for (const GprofSourceKind *kind = gprof_calibration.facts.kinds; kind->name != NULL; kind++)
        wrap (kind->funcs);
      g_once_init_leave (&has_begun, TRUE);
    }

  /* Only static data: a table on the heap may be gone by now, and another library may have taken its place.
   */
  const GSourceFuncs *funcs = gprof_loop_take_untimed_kind (&dispatch);
  if (funcs != NULL && _dl_find_object ((void *) funcs, &object) == 0 && (void *) funcs->dispatch == dispatch)
    wrap (funcs);
}
