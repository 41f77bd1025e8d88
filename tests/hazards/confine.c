/* Usage: confine HOW COMMAND…
 * Runs COMMAND as a sandbox would: without /proc, or under a filter that refuses some calls or kills for
 * them. */

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "scenario.h"

static const struct
{
  const char *name;
  uint32_t action;
  int calls[2];
} filters[] = {
  { "refuse-perf", SECCOMP_RET_ERRNO | EPERM, { SYS_perf_event_open, -1 } },
  { "kill-for-perf", SECCOMP_RET_KILL_PROCESS, { SYS_perf_event_open, -1 } },
  { "refuse-timers", SECCOMP_RET_ERRNO | EPERM, { SYS_timer_create, -1 } },
  { "refuse-threads", SECCOMP_RET_ERRNO | EPERM, { SYS_clone3, -1 } },
  { "old-kernel", SECCOMP_RET_ERRNO | ENOSYS, { SYS_close_range, SYS_memfd_create } },
};

static void
install_filter (uint32_t action, const int calls[2])
{
  struct sock_filter program[] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, calls[0], 2, 0),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, calls[1], 1, 0),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    BPF_STMT (BPF_RET | BPF_K, action),
  };

  CHECK (prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK (prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ LENGTH (program), program }) == 0);
}

static void
hide_proc (void)
{
  CHECK (unshare (CLONE_NEWNS) == 0 || unshare (CLONE_NEWUSER | CLONE_NEWNS) == 0);
  CHECK (mount (NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
  CHECK (mount ("/dev", "/proc", NULL, MS_BIND | MS_REC, NULL) == 0);
}

int
main (int argc, char **argv)
{
  size_t i = 0;

  CHECK (argc > 2);
  while (i < LENGTH (filters) && strcmp (filters[i].name, argv[1]) != 0)
    i++;
  CHECK (i < LENGTH (filters) || strcmp (argv[1], "no-proc") == 0);
  if (i < LENGTH (filters))
    install_filter (filters[i].action, filters[i].calls);
  else
    hide_proc ();
  CHECK (execv (argv[2], argv + 2) == 0);
}
