/* Tells what kind of lock a futex belongs to. Many kinds make the very same call, so only the function that
 * made it tells what the memory around the futex means. */

#include "gprof-futex.h"

#include <linux/futex.h>
#include <pthread.h>

#include "../recorder/gprof-proc.h"

#define RWLOCK_OFFSET(member) offsetof (pthread_rwlock_t, __data.member)
/* The value of either futex of a pthread_rwlock_t while a writer has it and another thread waits. */
#define RWLOCK_HAS_WRITER 3

/* Only libc's own frames count: past them may be a signal handler, which has interrupted another wait. */
static bool
is_called_by (const GprofLockCode *code, const GprofBlockedCall *call, const GprofCode *function)
{
  for (size_t i = 0; i < GPROF_LENGTH (call->places) && gprof_code_has (&code->libc, call->places[i]); i++)
    if (gprof_code_has (function, call->places[i]))
      return true;
  return false;
}

/* A join waits for the kernel to clear the id in the other thread's descriptor. No function of glibc's with a
 * name is on the stack, but the id is followed by the empty list of that thread's robust mutexes, which
 * points at itself. */
static bool
is_thread_id (int32_t other, uintptr_t address, uint32_t value)
{
  struct
  {
    uint32_t tid;
    uintptr_t previous;
    uintptr_t head;
  } descriptor;

  return gprof_proc_read_memory_of (other, &descriptor, address, sizeof descriptor) &&
         descriptor.tid == value && descriptor.head == address + offsetof (__typeof__ (descriptor), head);
}

static GprofFutex
own (const GprofBlockedCall *call, GprofAwaitedKind kind, size_t offset)
{
  return (GprofFutex){ kind, GPROF_FUTEX_OWNED, call->arguments[0] + offset };
}

GprofFutex
gprof_futex_classify (int32_t other, const GprofLockCode *code, const GprofBlockedCall *call)
{
  int operation = (int) call->arguments[1] & FUTEX_CMD_MASK;
  uint32_t value = call->arguments[2];

  if (operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI2)
    return own (call, GPROF_AWAITED_MUTEX, 0);
  if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
    return (GprofFutex){ GPROF_AWAITED_LOCK };

  if (gprof_code_has (&code->glib->all, call->places[1]) && operation == FUTEX_WAIT)
    {
      bool is_condition = gprof_code_has (&code->glib->cond_wait, call->places[1]) ||
                          gprof_code_has (&code->glib->cond_wait_until, call->places[1]);

      return is_condition ? (GprofFutex){ GPROF_AWAITED_CONDITION, GPROF_FUTEX_GLIB_CONDITION }
                          : (GprofFutex){ GPROF_AWAITED_MUTEX, GPROF_FUTEX_GLIB_MUTEX };
    }
  if (is_called_by (code, call, &code->mutex_lock))
    return own (call, GPROF_AWAITED_MUTEX, offsetof (pthread_mutex_t, __data.__owner));

  bool is_reader = is_called_by (code, call, &code->read_lock);
  if (is_reader || is_called_by (code, call, &code->write_lock))
    {
      size_t futex = is_reader ? RWLOCK_OFFSET (__wrphase_futex) : RWLOCK_OFFSET (__writers_futex);

      /* Readers leave no trace but their number. */
      return value == RWLOCK_HAS_WRITER
                 ? own (call, GPROF_AWAITED_RWLOCK, RWLOCK_OFFSET (__cur_writer) - futex)
                 : (GprofFutex){ GPROF_AWAITED_RWLOCK };
    }
  if (gprof_code_has (&code->libc, call->places[1]) && is_thread_id (other, call->arguments[0], value))
    return own (call, GPROF_AWAITED_JOIN, 0);
  return (GprofFutex){ GPROF_AWAITED_LOCK };
}
