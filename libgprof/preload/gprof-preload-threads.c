/* Stands in for libc's thread and namespace functions, to arm each thread as it starts. */

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gprof-preload.h"

/* The kernel counts a thread for a moment after its id is gone. */
#define RETRY_TIME (50 * GPROF_MS)

/* Not from malloc: freeing it would give an arena to a thread that may never need one. */
typedef struct
{
  _Atomic bool is_taken;
  _Atomic uint32_t is_held; /* a futex: until the creator has armed the thread */
  void *(*function) (void *data);
  void *data;
} NewThread;

static NewThread slots[256];

static NewThread *
take_slot (void)
{
  for (unsigned i = 0; i < GPROF_LENGTH (slots); i++)
    if (!gprof_load (&slots[i].is_taken) && !atomic_exchange (&slots[i].is_taken, true))
      return &slots[i];
  return NULL;
}

static void *
start_thread (void *argument)
{
  NewThread *slot = argument;
  void *(*function) (void *data) = slot->function;
  void *data = slot->data;

  while (gprof_acquire (&slot->is_held))
    syscall (SYS_futex, &slot->is_held, FUTEX_WAIT_PRIVATE, 1, NULL);
  errno = 0;
  gprof_release (&slot->is_taken, false);
  gprof_recorder_adopt_this_thread ();
  return function (data);
}

static bool
inherits_mask (const pthread_attr_t *attributes)
{
  sigset_t mask;

  return attributes == NULL || pthread_attr_getsigmask_np (attributes, &mask) == PTHREAD_ATTR_NO_SIGMASK_NP;
}

static void
arm_and_let_go (NewThread *slot, pthread_t thread)
{
  gprof_recorder_adopt_new_thread (thread);
  gprof_release (&slot->is_held, false);
  syscall (SYS_futex, &slot->is_held, FUTEX_WAKE_PRIVATE, 1);
}

/* Arms a thread as it starts; a short one would be gone before the watcher found it. */
GPROF_STAND_IN int
pthread_create (pthread_t *thread, const pthread_attr_t *attributes, void *(*function) (void *data),
                void *data)
{
  NewThread *slot = gprof_recorder_wants_new_thread () ? take_slot () : NULL;
  bool holds = slot != NULL && gprof_recorder_arms_with_descriptor () && inherits_mask (attributes);

  if (slot != NULL)
    {
      slot->function = function;
      slot->data = data;
      gprof_store (&slot->is_held, holds);
    }

  int error = GPROF_NEXT (pthread_create) (thread, attributes, slot != NULL ? start_thread : function,
                                           slot != NULL ? slot : data);
  if (holds && error == 0)
    arm_and_let_go (slot, *thread);
  if (slot != NULL && error != 0)
    gprof_release (&slot->is_taken, false);
  else if (slot != NULL)
    gprof_recorder_restore_watcher ();
  return error;
}

static int
call_unshare (int unused, int flags)
{
  return GPROF_NEXT (unshare) (flags);
}

/* Some namespaces can be entered only by a process with one thread. */
static int
call_alone (int (*function) (int fd, int flags), int fd, int flags)
{
  int saved_errno = errno, result;
  bool has_withdrawn = gprof_recorder_withdraw_watcher ();
  int64_t deadline = gprof_now () + RETRY_TIME;

  errno = saved_errno;
  while ((result = function (fd, flags)) != 0 && has_withdrawn && (errno == EINVAL || errno == EUSERS) &&
         gprof_now () < deadline)
    {
      errno = saved_errno;
      sched_yield ();
    }

  saved_errno = errno;
  if (has_withdrawn)
    gprof_recorder_restore_watcher ();
  errno = saved_errno;
  return result;
}

GPROF_STAND_IN int
unshare (int flags)
{
  return call_alone (call_unshare, -1, flags);
}

GPROF_STAND_IN int
setns (int fd, int type)
{
  return call_alone (GPROF_NEXT (setns), fd, type);
}
