/* Replaces GLib's import of syscall(), through which its contended locks wake their waiters, and other
 * modules' imports of GLib's mutex functions, for a lock that is never released. A hook in which a thread can
 * wait ends in a tail call. */

#include "gprof-lock-hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <linux/futex.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../recorder/gprof-probes.h"
#include "../recorder/gprof-proc.h"
#include "gprof-patch.h"
#include "libgprof/recorder/gprof-at-fork.h"

#define GLIB "libglib-2.0.so"
#define SEARCH_PERIOD (250 * GPROF_MS)
/* A sanitizer's epilogue would undo the tail call. */
#define HOOK __attribute__ ((no_sanitize ("address", "thread", "undefined"))) static

GprofGlibCode gprof_glib_code;

static GprofWakeWatch watches[64];
static _Atomic unsigned n_watches;

static GPROF_THREAD_LOCAL GprofLockList own_list;
/* By thread id. A thread that loses its place to another is not found. */
static const GprofLockList *_Atomic lists[1024];

static struct
{
  void (*lock) (void *mutex);
  int (*trylock) (void *mutex);
  void (*unlock) (void *mutex);
  void (*cond_wait) (void *condition, void *mutex);
  int (*cond_wait_until) (void *condition, void *mutex, int64_t end);
} real;

bool
gprof_code_find_function (GprofCode *self, void *function)
{
  const ElfW (Sym) *symbol = NULL;
  Dl_info info;

  if (function == NULL || dladdr1 (function, &info, (void **) &symbol, RTLD_DL_SYMENT) == 0 || symbol == NULL)
    return false;
  gprof_store (&self->start, (uintptr_t) function);
  gprof_release (&self->size, symbol->st_size);
  return symbol->st_size != 0;
}

void
gprof_code_find_module (GprofCode *self, void *function)
{
  struct dl_find_object object;

  if (_dl_find_object (function, &object) != 0)
    return;
  gprof_store (&self->start, (uintptr_t) object.dlfo_map_start);
  gprof_release (&self->size, (uintptr_t) object.dlfo_map_end - (uintptr_t) object.dlfo_map_start);
}

void
gprof_wake_watch_reset (GprofWakeWatch *self)
{
  gprof_store (&self->time, 0);
  gprof_store (&self->has_others, false);
  gprof_release (&self->waker, 0);
}

GprofWakeWatch *
gprof_wake_watch_new (uintptr_t address, bool is_important)
{
  for (unsigned i = 0; i < GPROF_LENGTH (watches) / (is_important ? 1 : 2); i++)
    if (gprof_load (&watches[i].address) == 0)
      {
        gprof_wake_watch_reset (&watches[i]);
        gprof_release (&watches[i].address, address);
        gprof_release (&n_watches, GPROF_MAX (gprof_load (&n_watches), i + 1));
        return &watches[i];
      }
  return NULL;
}

/* It signs first, as the waiter may run, and be inspected, before the call returns. */
static __attribute__ ((noinline)) long
wake_watched (uintptr_t address, long operation, long count)
{
  _Static_assert(GPROF_LENGTH (watches) <= 64, "each has a bit");
  int32_t tid = gettid ();
  int64_t now = gprof_now ();
  uint64_t signed_first = 0;

  for (unsigned i = 0; i < GPROF_LENGTH (watches); i++)
    if (gprof_acquire (&watches[i].address) == address)
      {
        int32_t waker = 0;

        if (atomic_compare_exchange_strong (&watches[i].waker, &waker, tid))
          signed_first |= UINT64_C (1) << i;
        else if (waker != tid)
          gprof_store (&watches[i].has_others, true);
      }

  long n_woken = syscall (SYS_futex, address, operation, count, NULL);
  for (unsigned i = 0; i < GPROF_LENGTH (watches); i++)
    if ((signed_first >> i & 1) != 0 && gprof_acquire (&watches[i].address) == address &&
        gprof_load (&watches[i].waker) == tid)
      {
        if (n_woken > 0)
          gprof_release (&watches[i].time, now);
        else
          gprof_release (&watches[i].waker, 0);
      }
  return n_woken;
}

/* Like libc's own, it takes six arguments, however many there are. */
HOOK long
hook_syscall (long number, long a, long b, long c, long d, long e, long f)
{
  if (number == SYS_futex && (int) b == FUTEX_WAKE_PRIVATE && gprof_probe_is_active (GPROF_PROBE_WAITS))
    for (unsigned i = 0, n = gprof_acquire (&n_watches); i < n; i++)
      if (gprof_load (&watches[i].address) == (uintptr_t) a)
        return wake_watched (a, b, c);
  return syscall (number, a, b, c, d, e, f);
}

static __attribute__ ((noinline, cold)) void
enter_list (void)
{
  own_list.tid = gettid ();
  gprof_release (&lists[own_list.tid % GPROF_LENGTH (lists)], &own_list);
}

/* Through /proc, since the list goes when its thread does. */
bool
gprof_lock_list_read (int32_t tid, GprofLockList *list)
{
  const GprofLockList *address = gprof_acquire (&lists[tid % GPROF_LENGTH (lists)]);

  return address != NULL && gprof_proc_read_memory (list, (uintptr_t) address, sizeof *list) &&
         list->tid == tid && list->length <= GPROF_LENGTH (list->mutexes);
}

HOOK inline __attribute__ ((always_inline)) void
list_mutex (void *mutex)
{
  if (GPROF_UNLIKELY ((gprof_load (&gprof_active_probes) >> GPROF_PROBE_WAITS & 1) == 0 ||
                      own_list.length >= GPROF_LENGTH (own_list.mutexes)))
    return;
  own_list.mutexes[own_list.length++] = (uintptr_t) mutex;
  if (GPROF_UNLIKELY (own_list.tid == 0))
    enter_list ();
}

HOOK void
hook_lock (void *mutex)
{
  list_mutex (mutex);
  real.lock (mutex);
}

HOOK int
hook_trylock (void *mutex)
{
  int is_locked = real.trylock (mutex);

  if (is_locked)
    list_mutex (mutex);
  return is_locked;
}

/* Also while stopped, or the list would be wrong at the next start. */
HOOK void
hook_unlock (void *mutex)
{
  uint32_t length = own_list.length;

  for (uint32_t i = length; i-- > 0;)
    if (GPROF_LIKELY (own_list.mutexes[i] == (uintptr_t) mutex))
      {
        own_list.mutexes[i] = own_list.mutexes[length - 1];
        own_list.length = length - 1;
        break;
      }
  real.unlock (mutex);
}

HOOK void
hook_cond_wait (void *condition, void *mutex)
{
  own_list.condition = (uintptr_t) condition;
  own_list.waited_with = (uintptr_t) mutex;
  real.cond_wait (condition, mutex);
}

HOOK int
hook_cond_wait_until (void *condition, void *mutex, int64_t end)
{
  own_list.condition = (uintptr_t) condition;
  own_list.waited_with = (uintptr_t) mutex;
  return real.cond_wait_until (condition, mutex, end);
}

/* NULL if another module has a function of that name, or a stub that stands for it: that would call the hook
 * in turn. */
static void *
find_own_function (void *glib, const char *name)
{
  void *function = dlsym (RTLD_DEFAULT, name) ?: dlsym (glib, name);

  return gprof_code_has (&gprof_glib_code.all, (uintptr_t) function) ? function : NULL;
}

/* Returns whether mutexes can be listed too. */
static bool
hook_glib (void *glib, void *any_function)
{
  if (!gprof_code_find_function (&gprof_glib_code.cond_wait, dlsym (glib, "g_cond_wait")) ||
      !gprof_code_find_function (&gprof_glib_code.cond_wait_until, dlsym (glib, "g_cond_wait_until")) ||
      !gprof_patch_import ("/" GLIB, "syscall", hook_syscall))
    {
      gprof_probe_report (GPROF_PROBE_WAITS, GPROF_PROBE_STATE_ON,
                          GPROF_MESSAGE ("GLib’s locks cannot be followed"));
      return false;
    }
  gprof_code_find_module (&gprof_glib_code.all, any_function);

  bool can_list = (real.lock = find_own_function (glib, "g_mutex_lock")) != NULL &&
                  (real.trylock = find_own_function (glib, "g_mutex_trylock")) != NULL &&
                  (real.unlock = find_own_function (glib, "g_mutex_unlock")) != NULL &&
                  (real.cond_wait = find_own_function (glib, "g_cond_wait")) != NULL &&
                  (real.cond_wait_until = find_own_function (glib, "g_cond_wait_until")) != NULL;
  gprof_probe_report (GPROF_PROBE_WAITS, GPROF_PROBE_STATE_ON,
                      can_list ? NULL
                               : GPROF_MESSAGE ("the holder of a GMutex is known only once it unlocks it"));
  return can_list;
}

/* In this order, no module lists a mutex without taking it off again. */
static void
hook_importers (void)
{
  static const GprofImport imports[] = {
    { "g_mutex_unlock", hook_unlock },
    { "g_cond_wait", hook_cond_wait },
    { "g_cond_wait_until", hook_cond_wait_until },
    { "g_mutex_trylock", hook_trylock },
    { "g_mutex_lock", hook_lock },
  };
  static GprofPatchProgress progress;

  gprof_patch_all_imports (imports, GPROF_LENGTH (imports), &progress);
}

static _Atomic bool is_installing;

void
gprof_lock_hooks_install (bool is_running)
{
  static bool has_glib, can_list;
  static int64_t next_search;

  if (atomic_exchange (&is_installing, true))
    return;
  if (!has_glib && (!is_running || gprof_now () >= next_search))
    {
      void *glib = is_running ? dlopen (GLIB ".0", RTLD_LAZY | RTLD_NOLOAD) : RTLD_DEFAULT;
      void *function = dlsym (glib, "g_cond_wait_until");
      struct dl_find_object object;

      has_glib =
          _dl_find_object (function, &object) == 0 && strstr (object.dlfo_link_map->l_name, "/" GLIB) != NULL;
      if (has_glib)
        can_list = hook_glib (glib, function);
      else
        gprof_probe_report (GPROF_PROBE_WAITS, GPROF_PROBE_STATE_ON, NULL);
      next_search = is_running ? gprof_now () + SEARCH_PERIOD : 0;
      dlerror ();
    }
  if (can_list)
    hook_importers ();
  atomic_store (&is_installing, false);
}

static void
after_fork_in_child (void)
{
  own_list.tid = 0;
  atomic_store (&is_installing, false);
}

__attribute__ ((constructor)) static void
load (void)
{
  gprof_at_fork (NULL, NULL, after_fork_in_child);
}
