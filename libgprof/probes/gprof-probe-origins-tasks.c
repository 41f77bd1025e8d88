/* Follows each GTask from its creation, through the pool's queue and a worker, to its callback. */

#include <dlfcn.h>
#include <errno.h>

#include "../recorder/gprof-probes.h"
#include "../recorder/gprof-sources.h"
#include "gprof-patch.h"
#include "gprof-probe-origins.h"

/* As for dispatches. */
#define SHORTEST_MARKER GPROF_MS

typedef void (*Constructed) (void *object);
typedef void (*PoolFunc) (void *task, void *user_data);

/* The first members of GObjectClass and of GThreadPool, which are part of GLib's ABI. */
typedef struct
{
  void *others[9];
  _Atomic Constructed constructed;
} ObjectClass;

typedef struct
{
  _Atomic PoolFunc func;
  void *user_data;
} ThreadPool;

static struct
{
  uintptr_t (*type_from_name) (const char *name);
  ObjectClass *(*type_class_peek) (uintptr_t type);
  int (*thread_pool_push) (ThreadPool *pool, void *data, void *error);
  void (*source_set_callback) (GprofSource *source, void *function, void *data, void *destroy);
  void (*push_thread_default) (void *context);
  void *(*ref_thread_default) (void);
} glib;

static _Atomic bool is_installed;
static ObjectClass *_Atomic task_class;
static _Atomic Constructed next_constructed;
static _Atomic PoolFunc next_pool_func;

static void
write_phase (const char *name, const GprofOrigin *origin, int64_t start, int64_t end)
{
  int saved_errno = errno;

  if (start == 0 || end - start <= SHORTEST_MARKER || !gprof_probe_is_active (GPROF_PROBE_ORIGINS))
    return;
  gprof_events_write (&(GprofEvent){ GPROF_SHAPE_SPAN, GPROF_CATEGORY_TASK, name, start, end,
                                     GPROF_SCHEMA_TASK, "w", &(GprofRawValue){ origin->links[0].flow } });
  gprof_origins_write (origin, false);
  errno = saved_errno;
}

static void
constructed (void *task)
{
  gprof_probe_origins_note (task, GPROF_ORIGIN_TASK, &GPROF_CALLER ());
  gprof_load (&next_constructed) (task);
}

/* Asking for the type would create it, and with it a thread. */
void
gprof_tasks_update (void)
{
  if (gprof_load (&task_class) != NULL || !gprof_acquire (&is_installed))
    return;

  uintptr_t type = glib.type_from_name ("GTask");
  ObjectClass *class = type != 0 ? glib.type_class_peek (type) : NULL;

  if (class != NULL && atomic_compare_exchange_strong (&task_class, &(ObjectClass *){ NULL }, class))
    {
      atomic_store (&next_constructed, atomic_load (&class->constructed));
      atomic_store (&class->constructed, constructed);
    }
}

/* g_task_new() calls this, so only the first task is made before its class is wrapped. */
static void *
ref_thread_default (void)
{
  gprof_tasks_update ();
  return glib.ref_thread_default ();
}

/* One that was made too early may have the address of a source that is gone. */
static bool
find_task (const void *task, GprofOrigin *origin)
{
  if (gprof_origins_find (task, NULL, origin) && origin->links[0].kind != NULL)
    return true;
  *origin = (GprofOrigin){ 0 };
  return false;
}

static void
run_task (void *task, void *user_data)
{
  int64_t start = gprof_probe_is_active (GPROF_PROBE_ORIGINS) ? gprof_now () : 0;
  GprofOrigin origin = { 0 };

  if (start != 0 && find_task (task, &origin))
    write_phase (GPROF_NAME_TASK_QUEUED, &origin, origin.queued_at, start);
  gprof_running_task = &origin;
  gprof_load (&next_pool_func) (task, user_data);
  gprof_running_task = NULL;
  write_phase (GPROF_NAME_TASK_RUNNING, &origin, start, gprof_now ());
}

/* GIO's other pools have user data, or are not given objects. */
static bool
wrap_pool (ThreadPool *pool, void *data)
{
  PoolFunc func = atomic_load (&pool->func);

  if (func == run_task)
    return true;
  if (pool->user_data != NULL || data == NULL || *(void **) data != gprof_load (&task_class) ||
      !atomic_compare_exchange_strong (&next_pool_func, &(PoolFunc){ NULL }, func))
    return func == atomic_load (&next_pool_func);
  atomic_store (&pool->func, run_task);
  return true;
}

static int
thread_pool_push (ThreadPool *pool, void *data, void *error)
{
  GprofOrigin origin;

  if (gprof_probe_is_active (GPROF_PROBE_ORIGINS) && wrap_pool (pool, data))
    {
      if (!find_task (data, &origin))
        gprof_probe_origins_note (data, GPROF_ORIGIN_TASK, &GPROF_CALLER ());
      if (origin.links[0].flow != 0 || find_task (data, &origin))
        {
          origin.queued_at = gprof_now ();
          gprof_origins_replace (data, &origin);
        }
    }
  return glib.thread_pool_push (pool, data, error);
}

/* The idle that calls a task back has the task's origin, and not that of whoever finished it. */
static void
source_set_callback (GprofSource *source, void *function, void *data, void *destroy)
{
  GprofOrigin origin;

  if (gprof_probe_is_active (GPROF_PROBE_ORIGINS) && source->name != NULL &&
      strstr (source->name, "complete_in_idle_cb") != NULL)
    {
      if (find_task (data, &origin))
        {
          origin.queued_at = gprof_now ();
          gprof_origins_replace (source, &origin);
        }
      else
        gprof_origins_remove (source);
    }
  glib.source_set_callback (source, function, data, destroy);
}

/* GIO calls this just before a task's callback. */
static void
push_thread_default (void *context)
{
  GprofOrigin origin;
  const void *source =
      gprof_probe_is_active (GPROF_PROBE_ORIGINS) ? gprof_probe_origins_find_dispatched (&origin) : NULL;

  if (source != NULL && origin.queued_at != 0)
    {
      write_phase (GPROF_NAME_TASK_WAITING, &origin, origin.queued_at, gprof_now ());
      origin.queued_at = 0;
      gprof_origins_replace (source, &origin);
    }
  glib.push_thread_default (context);
}

/* What GIO's import is or would be bound to: a library that interposes on GLib comes first. */
static void *
find_function (void *gio, const char *name)
{
  void *own = dlsym (gio, name);

  return own != NULL ? dlsym (RTLD_DEFAULT, name) ?: own : NULL;
}

void
gprof_tasks_install (void)
{
  static const struct
  {
    const char *name;
    void *next;
    void *stand_in;
  } functions[] = {
    { "g_type_from_name", &glib.type_from_name },
    { "g_type_class_peek", &glib.type_class_peek },
    { "g_main_context_push_thread_default", &glib.push_thread_default, push_thread_default },
    { "g_main_context_ref_thread_default", &glib.ref_thread_default, ref_thread_default },
    { "g_source_set_callback", &glib.source_set_callback, source_set_callback },
    { "g_thread_pool_push", &glib.thread_pool_push, thread_pool_push },
  };
  static _Atomic bool is_claimed;
  void *gio = gprof_load (&is_claimed) ? NULL : gprof_patch_open_loaded ("/libgio-2.0.so");
  bool has_all = true;

  if (gio == NULL || atomic_exchange (&is_claimed, true))
    return;
  for (size_t i = 0; i < GPROF_LENGTH (functions); i++)
    has_all &= (*(void **) functions[i].next = find_function (gio, functions[i].name)) != NULL;
  dlerror ();
  gprof_release (&is_installed, has_all);
  for (size_t i = 0; has_all && i < GPROF_LENGTH (functions); i++)
    if (functions[i].stand_in != NULL)
      gprof_patch_import ("/libgio-2.0.so", functions[i].name, functions[i].stand_in);
}
