/* Asks the probes' readers what another process's thread waits for. */

#include "gprof-remote-waits-private.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "gather/profile/gprof-kinds-private.h"
#include "gather/rings/gprof-decoder-private.h"
#include "libgprof/probes/gprof-targets.h"

#ifndef SYS_poll
#define SYS_poll SYS_ppoll
#endif

void
gprof_wait_code_find (GprofWaitCode *self, GprofAddressSpace *space)
{
  GprofModule *libc = gprof_address_space_find_module (space, "libc.so*");
  GprofModule *glib = gprof_address_space_find_module (space, "libglib-2.0.so*");

  *self = (GprofWaitCode){
    { gprof_module_get_range (libc), gprof_module_find_symbol (libc, "pthread_mutex_lock"),
      gprof_module_find_symbol (libc, "pthread_rwlock_rdlock"),
      gprof_module_find_symbol (libc, "pthread_rwlock_wrlock"), &self->glib },
    { gprof_module_get_range (glib), gprof_module_find_symbol (glib, "g_cond_wait"),
      gprof_module_find_symbol (glib, "g_cond_wait_until") },
    gprof_module_find_symbol (libc, "poll"),
    gprof_module_find_symbol (libc, "clock_nanosleep"),
  };
}

void
gprof_wait_code_complete_call (const GprofWaitCode *self, GprofBlockedCall *call,
                               const GprofRemoteStack *stack)
{
  /* The kernel resumes only these three in this way, and leaves their arguments in place. */
  long resumed = stack->depth > 0 ? SYS_futex : SYS_restart_syscall;

  for (gsize i = 0; i < MIN (stack->depth, G_N_ELEMENTS (call->places)); i++)
    {
      call->places[i] = stack->frames[i].address;
      if (gprof_code_has (&self->poll, call->places[i]))
        resumed = SYS_poll;
      else if (gprof_code_has (&self->sleep, call->places[i]))
        resumed = SYS_clock_nanosleep;
    }
  if (call->number == SYS_restart_syscall && self->poll.size != 0)
    call->number = resumed;
}

gboolean
gprof_call_is_poll (const GprofBlockedCall *call)
{
  return call->number == SYS_poll || call->number == SYS_ppoll;
}

gboolean
gprof_call_is_wait (const GprofBlockedCall *call)
{
  const char *name = gprof_name_system_call (call->number) ?: "";
  int operation = (int) call->arguments[1] & FUTEX_CMD_MASK;

  if (call->number == SYS_futex)
    return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
  return gprof_name_is_listed ("*poll *select pselect6 epoll_wait epoll_pwait* *nanosleep wait4 waitid", name,
                               strlen (name));
}

static void
describe (GprofRemoteWait *self, const GprofWaitCode *code, pid_t pid, pid_t tid, gboolean is_in_turn)
{
  if (self->call.number != SYS_futex)
    {
      gprof_targets_describe (pid, &self->call, is_in_turn, true, &self->awaited);
      return;
    }

  GprofFutex futex = gprof_futex_classify (tid, &code->locks, &self->call);
  self->owner_address = futex.owner_address;
  /* Outside a loop's turn, a wait for a condition is as a rule a thread without work. */
  if (is_in_turn || (futex.kind != GPROF_AWAITED_CONDITION && futex.kind != GPROF_AWAITED_LOCK))
    self->awaited.kind = futex.kind;
}

void
gprof_remote_wait_update (GprofRemoteWait *self, const GprofWaitCode *code, pid_t pid, pid_t tid,
                          gboolean is_in_turn)
{
  guint32 owner;

  if (!self->is_described)
    describe (self, code, pid, tid, is_in_turn);
  self->is_described = TRUE;
  if (self->owner_address != 0 && gprof_proc_read_memory_of (tid, &owner, self->owner_address, sizeof owner))
    self->awaited.holder = (gint32) (owner & FUTEX_TID_MASK);
}
