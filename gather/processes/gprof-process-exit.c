/* Learns that, and how, a process has ended. */

#include "gprof-process-exit-private.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Newer than Debian 12's headers: Linux 6.5 and 6.15. */
#define PEER_PIDFD 77
#define PIDFD_INFO_HAS_EXIT (1 << 3)
typedef struct
{
  guint64 mask;
  guint64 cgroup;
  guint32 ids[11];
  gint32 exit_code;
} PidfdInfo;

#define STAT_STATE 0
#define STAT_EXIT_CODE 49

int
gprof_process_exit_open (int socket, pid_t pid)
{
  int pidfd;

  if (getsockopt (socket, SOL_SOCKET, PEER_PIDFD, &pidfd, &(socklen_t){ sizeof pidfd }) == 0)
    return pidfd;
  return pid > 0 ? syscall (SYS_pidfd_open, pid, 0) : -1;
}

gboolean
gprof_process_exit_is_gone (pid_t pid)
{
  return pid > 0 && kill (pid, 0) != 0 && errno == ESRCH;
}

static int
read_zombie_status (pid_t pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/stat", pid);
  g_autofree char *stat = NULL;

  if (!g_file_get_contents (path, &stat, NULL, NULL) || strrchr (stat, ')') == NULL)
    return -1;

  g_auto (GStrv) fields = g_strsplit (g_strstrip (strrchr (stat, ')') + 1), " ", -1);
  if (g_strv_length (fields) <= STAT_EXIT_CODE || *fields[STAT_STATE] != 'Z')
    return -1;
  return g_ascii_strtoll (fields[STAT_EXIT_CODE], NULL, 10);
}

int
gprof_process_exit_read_status (int pidfd, pid_t pid)
{
  PidfdInfo info = { PIDFD_INFO_HAS_EXIT };
  int status = read_zombie_status (pid);

  /* This answers only once the parent has reaped it, so it is asked second. */
  if (status < 0 && ioctl (pidfd, _IOWR (0xff, 11, PidfdInfo), &info) == 0 &&
      (info.mask & PIDFD_INFO_HAS_EXIT) != 0)
    return info.exit_code;
  return status;
}
