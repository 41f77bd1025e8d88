/* Reads memory that may not be there, without faulting. */

#include "gprof-memory.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_STACK_SIZE ((uintptr_t) 1 << 28)
#define WORD sizeof (uintptr_t)

extern void *__libc_stack_end;

/* The part of this thread's own stack that is known to be mapped. It is learnt by probing, as the calls that
 * would tell allocate. Other stacks, such as a fiber's, can be freed, so nothing is remembered of them. */
static GPROF_THREAD_LOCAL struct
{
  uintptr_t low;
  uintptr_t top;
  uintptr_t foreign_below;
} own;

uintptr_t
gprof_memory_get_initial_sp (void)
{
  return (uintptr_t) __libc_stack_end;
}

static uintptr_t
page_of (uintptr_t address)
{
  return address & -(uintptr_t) GPROF_PAGE;
}

/* The kernel reads the new mask before it rejects the request. No seccomp filter can do without this call. */
static bool
is_readable (uintptr_t page)
{
  return page != 0 && syscall (SYS_rt_sigprocmask, -1, page, NULL, 8) < 0 && errno == EINVAL;
}

static bool
set_window (GprofMemory *self, uintptr_t start, uintptr_t end, uintptr_t shift)
{
  self->start = start;
  self->span = end - start >= WORD ? end - start - WORD + 1 : 0;
  self->shift = shift;
  return true;
}

void
gprof_memory_init_own (GprofMemory *self)
{
  if (GPROF_UNLIKELY (own.top == 0))
    {
      /* glibc keeps a thread's descriptor at the top of its stack. */
      uintptr_t top = gettid () == getpid () ? gprof_memory_get_initial_sp () : (uintptr_t) pthread_self ();

      own.low = page_of (top);
      atomic_signal_fence (memory_order_seq_cst);
      own.top = own.low + GPROF_PAGE;
    }
  self->buffer = NULL;
  set_window (self, own.low, own.top, 0);
}

/* Upwards, because touching the page below the main thread's stack would grow it. */
static void
extend_own_stack (uintptr_t page)
{
  if (page >= own.low || page <= own.foreign_below || own.top - page > MAX_STACK_SIZE)
    return;

  for (uintptr_t next = page; next < own.low; next += GPROF_PAGE)
    if (!is_readable (next))
      {
        own.foreign_below = next == page ? own.foreign_below : next;
        return;
      }
  own.low = page;
}

bool
gprof_memory_move_window (GprofMemory *self, uintptr_t address)
{
  uintptr_t page = page_of (address);

  if (address % WORD != 0)
    return false;

  if (self->buffer != NULL)
    {
      long length = syscall (SYS_pread64, self->fd, self->buffer, 2 * GPROF_PAGE, page);

      return set_window (self, page, page + GPROF_MAX (length, 0), (uintptr_t) self->buffer - page) &&
             length >= GPROF_PAGE;
    }

  extend_own_stack (page);
  if (page >= own.low && page < own.top)
    return set_window (self, own.low, own.top, 0);
  return is_readable (page) && set_window (self, page, page + GPROF_PAGE, 0);
}

__attribute__ ((no_sanitize ("address", "thread"))) bool
gprof_memory_copy_trusted (const GprofMemory *self, void *out, uintptr_t address, size_t length)
{
  if (self->buffer != NULL)
    return syscall (SYS_pread64, self->fd, out, length, address) == (long) length;

  /* Not memcpy, which a host built with AddressSanitizer replaces with one that checks. */
  for (size_t i = 0; i < length; i++)
    ((uint8_t *) out)[i] = ((const volatile uint8_t *) address)[i];
  return true;
}

bool
gprof_memory_copy (const GprofMemory *self, void *out, uintptr_t address, size_t length)
{
  uintptr_t first = page_of (address), last = page_of (address + length - 1);

  if (self->buffer == NULL && !(is_readable (first) && (last == first || is_readable (last))))
    return false;
  return gprof_memory_copy_trusted (self, out, address, length);
}
