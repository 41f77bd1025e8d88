/* Finds the thread on the other side of a wait on a futex. */

#include "gprof-holders.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "../recorder/gprof-proc.h"

/* A thread that has run for this long since it asked for a mutex has got it. */
#define TIME_TO_LOCK (500 * GPROF_US)

static GprofLockCode code = { .glib = &gprof_glib_code };

static void
find_functions (void)
{
  void *library = dlopen (LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);

  if (library == NULL)
    return;
  gprof_code_find_function (&code.mutex_lock, dlsym (library, "pthread_mutex_lock"));
  gprof_code_find_function (&code.read_lock, dlsym (library, "pthread_rwlock_rdlock"));
  gprof_code_find_function (&code.write_lock, dlsym (library, "pthread_rwlock_wrlock"));
  gprof_code_find_module (&code.libc, dlsym (library, "pthread_mutex_lock"));
}

void
gprof_holders_set_up (void)
{
  static _Atomic bool has_begun;

  if (!atomic_exchange (&has_begun, true))
    find_functions ();
}

bool
gprof_holders_begin (GprofFutexWait *self, const GprofBlockedCall *call, int64_t earliest, bool is_in_turn,
                     GprofAwaited *awaited)
{
  struct timespec timeout = { 0 };

  if (call->number != SYS_futex)
    return false;

  GprofFutex futex = gprof_futex_classify (0, &code, call);
  *self = (GprofFutexWait){ futex.type, call->arguments[0], futex.owner_address, .deadline = INT64_MAX };
  awaited->kind = futex.kind;
  if (self->type == GPROF_FUTEX_GLIB_MUTEX || self->type == GPROF_FUTEX_GLIB_CONDITION)
    self->watch = gprof_wake_watch_new (self->address, is_in_turn || self->type == GPROF_FUTEX_GLIB_MUTEX);
  if (self->type == GPROF_FUTEX_GLIB_CONDITION && call->arguments[3] != 0)
    {
      gprof_proc_read_memory (&timeout, call->arguments[3], sizeof timeout);
      self->deadline = earliest + GPROF_MIN (timeout.tv_sec, INT32_MAX) * GPROF_SECOND + timeout.tv_nsec;
    }
  return true;
}

void
gprof_holders_forget (GprofFutexWait *self)
{
  if (self->watch != NULL)
    gprof_release (&self->watch->address, 0);
  *self = (GprofFutexWait){ 0 };
}

/* A thread lists a GMutex from the moment that it asks for it, and also while a GCond has unlocked it.
 * Returns how often THREAD holds it for all that, and sets *IS_AWAKE if it may be on its way into either
 * wait. */
static unsigned
count_holds (const GprofFutexWait *self, const GprofThread *thread, bool *is_awake)
{
  int64_t cpu = gprof_thread_read_cpu (thread);
  GprofBlockedCall call;
  GprofLockList list;
  unsigned count = 0;

  if (!gprof_lock_list_read (gprof_load (&thread->tid), &list))
    return 0;
  for (unsigned i = 0; i < list.length; i++)
    count += list.mutexes[i] == self->address;
  if (count == 0)
    return 0;

  *is_awake = !gprof_observe_call (thread, &call) || gprof_thread_read_cpu (thread) != cpu;
  if (*is_awake || call.number != SYS_futex)
    return count;
  return count -
         (call.arguments[0] == self->address ||
          (list.waited_with == self->address && call.arguments[0] - list.condition < GPROF_GCOND_SIZE));
}

static int32_t
find_lister (GprofFutexWait *self, const GprofThread *waiter)
{
  const GprofThread *found = NULL;
  bool is_awake = false;

  GPROF_FOR_EACH_THREAD (thread)
    {
      bool is_this_awake = false;

      if (count_holds (self, thread, &is_this_awake) == 0)
        continue;
      if (found != NULL || (is_this_awake && thread == waiter))
        return 0;
      found = thread;
      is_awake = is_this_awake;
    }
  if (found == NULL)
    return 0;

  int32_t tid = gprof_load (&found->tid);
  int64_t cpu = gprof_thread_read_cpu (found);
  if (self->suspect != tid)
    {
      self->suspect = tid;
      self->suspect_cpu = cpu;
    }
  return !is_awake || cpu - self->suspect_cpu > TIME_TO_LOCK ? tid : 0;
}

int32_t
gprof_holders_find (GprofFutexWait *self, const GprofThread *waiter)
{
  uint32_t owner;

  /* Without a watch, we would not learn that it has changed hands. */
  if (self->type == GPROF_FUTEX_GLIB_MUTEX && self->watch != NULL)
    return self->holder = self->holder ?: find_lister (self, waiter);
  if (self->type != GPROF_FUTEX_OWNED || !gprof_proc_read_memory (&owner, self->owner_address, sizeof owner))
    return 0;

  /* A lock that is shared with another process may hold an id of its. */
  int32_t tid = (int32_t) (owner & FUTEX_TID_MASK);
  return tid != 0 && gprof_thread_find (tid) != NULL ? tid : 0;
}

GprofWake
gprof_holders_take_missed_wake (GprofFutexWait *self, const GprofThread *waiter, int64_t cpu)
{
  GprofWakeWatch *watch = self->watch;

  if (watch == NULL || gprof_acquire (&watch->waker) == 0 || !gprof_observe_is_asleep (waiter))
    return (GprofWake){ 0 };

  GprofWake wake = { gprof_load (&watch->waker), gprof_load (&watch->time) };
  /* The waker notes the time once the kernel has done its part. A waiter that has run is in its next wait. */
  if (wake.time == 0 || !gprof_observe_is_asleep (waiter) || gprof_thread_read_cpu (waiter) != cpu)
    return (GprofWake){ 0 };
  self->holder = self->suspect = 0;
  gprof_wake_watch_reset (watch);
  return wake;
}

GprofWake
gprof_holders_find_waker (const GprofFutexWait *self, int64_t now)
{
  const GprofWakeWatch *watch = self->watch;

  /* Whoever unlocks a mutex first has held it until then. A condition's wake may have been for another
   * thread. */
  if (watch == NULL || (self->type == GPROF_FUTEX_GLIB_CONDITION &&
                        (gprof_load (&watch->has_others) || now >= self->deadline)))
    return (GprofWake){ 0 };
  return (GprofWake){ gprof_acquire (&watch->waker), gprof_load (&watch->time) ?: now };
}
