/* Tells ThreadSanitizer how GLib orders threads. GLib is not instrumented, and its locks are futexes rather
 * than pthread's. This module is preloaded, so it sees every call into GLib from outside that library. */

#include <dlfcn.h>
#include <glib-object.h>
#include <sanitizer/tsan_interface.h>

#define NEXT(name)                                                                                           \
  ({                                                                                                         \
    static __typeof__ (name) *next;                                                                          \
    next = next ?: (__typeof__ (next)) dlsym (RTLD_NEXT, #name);                                             \
  })

void
g_mutex_lock (GMutex *mutex)
{
  NEXT (g_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

gboolean
g_mutex_trylock (GMutex *mutex)
{
  gboolean is_locked = NEXT (g_mutex_trylock) (mutex);

  if (is_locked)
    __tsan_acquire (mutex);
  return is_locked;
}

void
g_mutex_unlock (GMutex *mutex)
{
  __tsan_release (mutex);
  NEXT (g_mutex_unlock) (mutex);
}

void
g_cond_wait (GCond *cond, GMutex *mutex)
{
  __tsan_release (mutex);
  NEXT (g_cond_wait) (cond, mutex);
  __tsan_acquire (mutex);
}

gboolean
g_cond_wait_until (GCond *cond, GMutex *mutex, gint64 end)
{
  __tsan_release (mutex);
  gboolean was_signalled = NEXT (g_cond_wait_until) (cond, mutex, end);
  __tsan_acquire (mutex);
  return was_signalled;
}

void
g_rec_mutex_lock (GRecMutex *mutex)
{
  NEXT (g_rec_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

void
g_rec_mutex_unlock (GRecMutex *mutex)
{
  __tsan_release (mutex);
  NEXT (g_rec_mutex_unlock) (mutex);
}

gboolean (g_once_init_enter) (volatile void *location)
{
  gboolean is_first = NEXT (g_once_init_enter) (location);

  __tsan_acquire ((void *) location);
  return is_first;
}

void (g_once_init_leave) (volatile void *location, gsize result)
{
  __tsan_release ((void *) location);
  NEXT (g_once_init_leave) (location, result);
}

/* Whoever drops the last reference comes after all who dropped one before. The lock makes sure that it knows
 * itself to be the last, and is one that ThreadSanitizer cannot see. */
void (g_object_unref) (gpointer object)
{
  static GMutex lock;

  NEXT (g_mutex_lock) (&lock);
  gboolean is_last = g_atomic_int_get (&((GObject *) object)->ref_count) == 1;
  __tsan_release (object);
  if (!is_last)
    NEXT (g_object_unref) (object);
  NEXT (g_mutex_unlock) (&lock);

  if (is_last)
    {
      __tsan_acquire (object);
      NEXT (g_object_unref) (object);
    }
}

/* The same holds for a box, which GLib clears on the thread that releases it last. */
static _Thread_local GDestroyNotify box_clear_func;

static void
clear_box (gpointer box)
{
  __tsan_acquire (box);
  if (box_clear_func != NULL)
    box_clear_func (box);
}

void
g_atomic_rc_box_release_full (gpointer box, GDestroyNotify clear_func)
{
  __tsan_release (box);
  box_clear_func = clear_func;
  NEXT (g_atomic_rc_box_release_full) (box, clear_box);
}

/* A source's callback comes after the attaching of the source, on whichever thread. */
typedef struct
{
  gatomicrefcount ref_count;
  GSourceFunc func;
  gpointer data;
  GDestroyNotify destroy;
} Callback;

static void
callback_ref (gpointer callback)
{
  g_atomic_ref_count_inc (&((Callback *) callback)->ref_count);
}

static void
callback_unref (gpointer data)
{
  Callback *callback = data;

  __tsan_release (callback);
  if (!g_atomic_ref_count_dec (&callback->ref_count))
    return;
  __tsan_acquire (callback);
  if (callback->destroy != NULL)
    callback->destroy (callback->data);
  g_free (callback);
}

static void
callback_get (gpointer callback, GSource *source, GSourceFunc *func, gpointer *data)
{
  __tsan_acquire (callback);
  *func = ((Callback *) callback)->func;
  *data = ((Callback *) callback)->data;
}

void
g_source_set_callback (GSource *source, GSourceFunc func, gpointer data, GDestroyNotify destroy)
{
  static GSourceCallbackFuncs funcs = { callback_ref, callback_unref, callback_get };
  Callback *callback = g_new (Callback, 1);

  *callback = (Callback){ 0, func, data, destroy };
  g_atomic_ref_count_init (&callback->ref_count);
  g_source_set_callback_indirect (source, callback, &funcs);
}

guint
g_source_attach (GSource *source, GMainContext *context)
{
  if (source->callback_data != NULL)
    __tsan_release (source->callback_data);
  return NEXT (g_source_attach) (source, context);
}
