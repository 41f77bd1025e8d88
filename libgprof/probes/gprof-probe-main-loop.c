/* Times the dispatches of watched contexts. GLib takes a reference to a source's callback just before it
 * dispatches the source, and drops it just after, through a GSourceCallbackFuncs. One such table serves all
 * plain callbacks and one all closures, and we patch both. A source without a callback is given an empty one.
 * No function of ours is on the stack during a dispatch. */

#include <glib-object.h>

#include "../gprof-calibration-private.h"
#include "../recorder/gprof-loop.h"
#include "../recorder/gprof-probes.h"
#include "gprof-callbacks.h"
#include "gprof-patch.h"
#include "gprof-ready-sources.h"

#define CALLER_SP() ((uintptr_t) __builtin_dwarf_cfa ())
/* A context with more sources than this is searched on fewer turns, for the same cost. */
#define SOURCES_PER_TURN 128

static GPROF_THREAD_LOCAL struct
{
  /* GLib also gets callbacks when it searches for a source, but takes no reference then. */
  gpointer about_to_dispatch;
  gboolean is_searching;
  guint n_turns_to_skip;
  GprofReadySearch *ready_search;
} this_thread;

static void
begin_dispatch (gpointer data, GSource *source, GSourceFunc callback, uintptr_t sp)
{
  if (g_steal_pointer (&this_thread.about_to_dispatch) == data &&
      gprof_probe_is_active (GPROF_PROBE_MAIN_LOOP))
    gprof_loop_begin_dispatch ((const GprofSource *) source,
                               (uintptr_t) callback ?: (uintptr_t) source->source_funcs->dispatch, sp, data);
}

static void
ref_empty (gpointer source)
{
  this_thread.about_to_dispatch = source;
}

static void
get_empty (gpointer data, GSource *source, GSourceFunc *callback, gpointer *user_data)
{
  *callback = NULL;
  /* A search passes over a source that has no callback, so it must not find this one by a NULL. */
  *user_data = this_thread.about_to_dispatch == data ? NULL : &this_thread.n_turns_to_skip;
  begin_dispatch (data, source, NULL, CALLER_SP ());
}

static void
unref_empty (gpointer source)
{
  gprof_loop_end_dispatch (CALLER_SP (), source);
}

/* This is what g_source_set_callback_indirect() does, which would take the lock. */
static void
give_empty_callback (GSource *source)
{
  static GSourceCallbackFuncs empty_funcs = { ref_empty, unref_empty, get_empty };

  if (source->callback_funcs == NULL && (g_atomic_int_get (&source->flags) & G_HOOK_FLAG_ACTIVE) != 0 &&
      source->source_funcs->dispatch != NULL)
    {
      source->callback_data = source;
      source->callback_funcs = &empty_funcs;
    }
}

/* With the context locked. */
static G_GNUC_NO_INLINE void
visit_sources (GMainContext *context)
{
  GprofReadySearch *search = this_thread.ready_search;
  gint64 now = search != NULL ? g_get_monotonic_time () : 0;
  guint n_sources = 0;

  for (GList *link = G_STRUCT_MEMBER (GList *, context, gprof_calibration.source_lists_offset); link != NULL;
       link = link->next)
    for (GSource *source = G_STRUCT_MEMBER (GSource *, link->data, gprof_calibration.first_source_offset);
         source != NULL; source = source->next, n_sources++)
      {
        give_empty_callback (source);
        if (search != NULL)
          gprof_ready_search_consider (search, source, now);
      }
  if (search != NULL)
    gprof_starvation_note_search (search->found);
  this_thread.n_turns_to_skip = n_sources / SOURCES_PER_TURN;
}

static void
got_callback (gpointer data, GSource *source, GSourceFunc callback, gpointer *user_data, uintptr_t sp)
{
  if (!this_thread.is_searching)
    begin_dispatch (data, source, callback, sp);
  else
    {
      visit_sources (source->context);
      *user_data = &this_thread.is_searching;
    }
}

#define DEFINE_WRAPPERS(kind)                                                                                \
  static GSourceCallbackFuncs original_##kind;                                                               \
  static void ref_##kind (gpointer data)                                                                     \
  {                                                                                                          \
    this_thread.about_to_dispatch = data;                                                                    \
    original_##kind.ref (data);                                                                              \
  }                                                                                                          \
  static void get_##kind (gpointer data, GSource *source, GSourceFunc *callback, gpointer *user_data)        \
  {                                                                                                          \
    original_##kind.get (data, source, callback, user_data);                                                 \
    got_callback (data, source, gprof_callbacks_find_##kind (data, source, *callback, *user_data),           \
                  user_data, CALLER_SP ());                                                                  \
  }                                                                                                          \
  static void unref_##kind (gpointer data)                                                                   \
  {                                                                                                          \
    gprof_loop_end_dispatch (CALLER_SP (), data);                                                            \
    original_##kind.unref (data);                                                                            \
  }                                                                                                          \
  static const GSourceCallbackFuncs kind##_wrappers = { ref_##kind, unref_##kind, get_##kind };

DEFINE_WRAPPERS (plain)
DEFINE_WRAPPERS (closure)

static gboolean
wrap (GSourceCallbackFuncs *funcs, GSourceCallbackFuncs *original, const GSourceCallbackFuncs *wrappers)
{
  *original = *funcs;
  /* In this order, no dispatch begins without an end. */
  return gprof_patch_pointer (&funcs->unref, wrappers->unref) &&
         gprof_patch_pointer (&funcs->get, wrappers->get) && gprof_patch_pointer (&funcs->ref, wrappers->ref);
}

/* Returns whether contexts can be searched. */
static gboolean
install (void)
{
  g_autoptr (GSource) plain = g_idle_source_new ();
  g_autoptr (GSource) closure = g_idle_source_new ();

  /* Never called: any function does. */
  g_source_set_callback (plain, G_SOURCE_FUNC (install), NULL, NULL);
  g_source_set_closure (closure, g_cclosure_new (G_CALLBACK (install), NULL, NULL));
  gprof_callbacks_learn_closures ();
  gprof_ready_sources_set_up ();
  if (plain->callback_funcs == closure->callback_funcs ||
      !wrap (plain->callback_funcs, &original_plain, &plain_wrappers) ||
      !wrap (closure->callback_funcs, &original_closure, &closure_wrappers))
    {
      gprof_probe_report (GPROF_PROBE_MAIN_LOOP, GPROF_PROBE_STATE_UNAVAILABLE,
                          GPROF_MESSAGE ("GLib’s tables of callback functions cannot be changed"));
      return FALSE;
    }

  gboolean has_lists = gprof_calibration.source_lists_offset != 0;
  gprof_probe_report (GPROF_PROBE_MAIN_LOOP, GPROF_PROBE_STATE_ON,
                      has_lists ? NULL : GPROF_MESSAGE ("sources without a callback cannot be found"));
  return has_lists;
}

/* GLib has no call that lists sources. But its search holds the context's lock, which keeps them all alive,
 * while it asks each for its callback; and the first to be asked is the watch, whose callback is plain. */
static void
after_poll (void *context)
{
  static gsize can_search; /* plus one */

  if (g_once_init_enter (&can_search))
    g_once_init_leave (&can_search, install () + 1);
  if (can_search == 1)
    return;

  GprofReadySearch search = { 0 };
  gboolean wants_ready = gprof_starvation_wants_search (&search.passed_priority, &search.waiter);
  if (!wants_ready && this_thread.n_turns_to_skip > 0)
    {
      this_thread.n_turns_to_skip--;
      return;
    }
  this_thread.ready_search = wants_ready ? &search : NULL;
  this_thread.is_searching = TRUE;
  g_main_context_find_source_by_user_data (context, &this_thread.is_searching);
  this_thread.is_searching = FALSE;
  this_thread.ready_search = NULL;
}

const GprofProbe gprof_probe_main_loop = { { [GPROF_HOOK_AFTER_POLL] = after_poll } };
