/* All use of ptrace: stops one thread for a moment, in such a way that the kernel undoes everything if we
 * die.
 *
 * The thread is seized, which unlike attaching sends it no SIGSTOP, and is traced only during this call. */

#include "gprof-tracer-private.h"

#include <elf.h>
#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

/* A thread that has a CPU stops within this. Falling asleep meanwhile would add our waking to its stop. */
#define SPIN_TIME (100 * GPROF_US)
/* The kernel's own code for a call that is made again, unless a signal handler runs first. */
#define ERESTARTNOHAND 514
/* Of any id, since a thread that calls exec takes its process's. */
#define WAIT_FLAGS (WSTOPPED | WEXITED | __WALL | __WNOTHREAD)

typedef struct user_regs_struct Registers;

#if defined(__x86_64__)

static void
convert (const Registers *from, guint64 registers[GPROF_N_REGISTERS], GprofBlockedCall *call)
{
  const guint64 ordered[GPROF_N_REGISTERS] = { from->rax, from->rdx, from->rcx, from->rbx, from->rsi,
                                               from->rdi, from->rbp, from->rsp, from->r8,  from->r9,
                                               from->r10, from->r11, from->r12, from->r13, from->r14,
                                               from->r15, from->rip };

  memcpy (registers, ordered, sizeof ordered);
  *call = (GprofBlockedCall){ (long) from->orig_rax,
                              { from->rdi, from->rsi, from->rdx, from->r10, from->r8, from->r9 } };
}

/* The thread may have begun to wait since it was seen running. The kernel resumes most waits after a stop,
 * but lets these fail, as signal(7) lists. None of them has done anything by then, so they can be made again.
 */
static void
undo_interruption (pid_t tid, const Registers *registers)
{
  static const long calls[] = { SYS_epoll_wait, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_rt_sigtimedwait,
                                SYS_semop,      SYS_semtimedop,  SYS_io_getevents, SYS_accept,
                                SYS_accept4,    SYS_connect,     SYS_read,         SYS_readv,
                                SYS_recvfrom,   SYS_recvmsg,     SYS_recvmmsg,     SYS_write,
                                SYS_writev,     SYS_sendto,      SYS_sendmsg,      SYS_sendmmsg };

  for (gsize i = 0; i < G_N_ELEMENTS (calls) && (long) registers->rax == -EINTR; i++)
    if ((long) registers->orig_rax == calls[i])
      ptrace (PTRACE_POKEUSER, tid, offsetof (Registers, rax), (long) -ERESTARTNOHAND);
}

#else

static void
convert (const Registers *from, guint64 registers[GPROF_N_REGISTERS], GprofBlockedCall *call)
{
  memcpy (registers, from->regs, sizeof from->regs);
  registers[GPROF_ARCH_SP] = from->sp;
  registers[GPROF_ARCH_PC] = from->pc;
  *call = (GprofBlockedCall){ -1 };
}

/* The kernel has by now overwritten the call's first argument. */
static void
undo_interruption (pid_t tid, const Registers *registers)
{
}

#endif

/* It leaves the report in place. Taking it would also take the signal that the thread may have stopped for,
 * which would be lost if we died before passing it on. *LATEST is when the thread was last known to run. */
static gboolean
peek_at_stop (siginfo_t *report, gint64 *latest)
{
  gint64 deadline = *latest + SPIN_TIME;

  for (*report = (siginfo_t){ 0 }; report->si_pid == 0;)
    {
      gint64 now = gprof_now ();

      if (waitid (P_ALL, 0, report, WAIT_FLAGS | WNOWAIT | (now < deadline ? WNOHANG : 0)) != 0 &&
          errno != EINTR)
        return FALSE;
      if (report->si_pid == 0)
        *latest = now;
    }
  return TRUE;
}

gint64
gprof_trace_thread (pid_t tid, GprofStoppedFunc func, gpointer data)
{
  gboolean is_read = FALSE;
  siginfo_t report;

  if (ptrace (PTRACE_SEIZE, tid, NULL, NULL) != 0)
    return -1;

  gint64 start = gprof_now ();
  ptrace (PTRACE_INTERRUPT, tid, NULL, NULL);
  /* It cannot be let go if it is killed meanwhile, and then its end is reported. */
  while (peek_at_stop (&report, &start))
    {
      if (report.si_code != CLD_TRAPPED)
        {
          /* Only this passes the news on to its parent. */
          waitid (P_PID, report.si_pid, &report, WAIT_FLAGS);
          break;
        }

      gboolean is_for_signal = report.si_status >> 8 != PTRACE_EVENT_STOP;
      gboolean is_ours = report.si_status == (PTRACE_EVENT_STOP << 8 | SIGTRAP);
      guint64 registers[GPROF_N_REGISTERS];
      GprofBlockedCall call;
      Registers raw;
      struct iovec set = { &raw, sizeof raw };

      if (report.si_pid == tid && ptrace (PTRACE_GETREGSET, tid, NT_PRSTATUS, &set) == 0 &&
          set.iov_len == sizeof raw)
        {
          if (is_ours)
            undo_interruption (tid, &raw);
          convert (&raw, registers, &call);
          func (registers, &call, data);
          is_read = TRUE;
        }

      /* Once it runs again it may take our CPU. If its process has been stopped, the kernel stops it again.
       */
      gint64 length = gprof_now () - start;
      if (ptrace (PTRACE_DETACH, report.si_pid, NULL, (long) (is_for_signal ? report.si_status : 0)) == 0)
        return is_read ? length : -1;
    }
  return -1;
}
