/* The stack of our own on which libunwind runs, for one thread at a time. */

#include "gprof-unwind-stack.h"

#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gprof-arch.h"

#define HANDLER_TIMEOUT (500 * GPROF_US)
#define THREAD_TIMEOUT (50 * GPROF_MS)

_Alignas(4096) uint8_t gprof_unwind_stack[GPROF_UNWIND_STACK_SIZE];

static _Atomic bool occupied;
static GPROF_THREAD_LOCAL volatile bool is_reserved_here;

static bool
enter (int64_t timeout)
{
  for (int64_t deadline = 0; atomic_exchange_explicit (&occupied, true, memory_order_acquire); sched_yield ())
    {
      int64_t now = gprof_now ();

      if (deadline == 0)
        deadline = now + timeout;
      if (now > deadline)
        return false;
    }
  return true;
}

bool
gprof_unwind_stack_reserve (int64_t timeout)
{
  return is_reserved_here = enter (timeout);
}

void
gprof_unwind_stack_unreserve (void)
{
  is_reserved_here = false;
  gprof_release (&occupied, false);
}

bool
gprof_unwind_stack_run (void (*function) (void *data), void *data, bool in_handler)
{
  uint64_t everything = UINT64_MAX, mask = 0;

  if (!in_handler)
    syscall (SYS_rt_sigprocmask, SIG_SETMASK, &everything, &mask, sizeof mask);

  bool entered = is_reserved_here || enter (in_handler ? HANDLER_TIMEOUT : THREAD_TIMEOUT);
  if (entered)
    gprof_arch_call_on_stack (data, function, gprof_unwind_stack + GPROF_UNWIND_STACK_SIZE);
  if (entered && !is_reserved_here)
    gprof_release (&occupied, false);

  if (!in_handler)
    syscall (SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
  return entered;
}
