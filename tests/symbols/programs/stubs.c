/* Calls a function of the C library for the first time, with a signal after each instruction, and marks every
 * stack in this program's code. So each instruction of the stubs is seen, those for lazy binding too. */

#include <gprof.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __x86_64__

extern const char __ehdr_start[], etext[];

static void
on_step (int number, siginfo_t *info, void *data)
{
  greg_t *registers = ((ucontext_t *) data)->uc_mcontext.gregs;
  const char *pc = (const char *) registers[REG_RIP];

  if (number == SIGUSR1)
    registers[REG_EFL] ^= 0x100;
  else if (pc >= __ehdr_start && pc < etext)
    gprof_mark_with_stack ("test", "step");
}

static __attribute__ ((noinline)) int
caller (void)
{
  return getppid () + 1;
}

int
main (void)
{
  const struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };

  sigaction (SIGUSR1, &action, NULL);
  sigaction (SIGTRAP, &action, NULL);
  raise (SIGUSR1);
  int result = caller ();
  raise (SIGUSR1);
  return result == 0;
}

#endif
