/* Reads what a blocked system call waits for from its arguments. It never touches the file itself, which may
 * be on the very disk or server that hangs. */

#include "gprof-targets.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../recorder/gprof-proc.h"

#define MAX_POLLED 8
#define ELLIPSIS "…"

typedef struct
{
  int32_t other; /* the process, or 0 for this one */
  bool is_in_turn;
  bool has_own_descriptors;
  GprofAwaited *awaited;
} Query;

typedef union
{
  struct sockaddr any;
  struct sockaddr_in ipv4;
  struct sockaddr_in6 ipv6;
  struct sockaddr_un local;
  char with_nul[sizeof (struct sockaddr_un) + 1];
} Address;

static int32_t
get_pid (const Query *query)
{
  return query->other ?: getpid ();
}

/* Of a long path the end says most, and of other text the beginning. */
static void
set_target (const Query *query, GprofAwaitedKind kind, const char *text)
{
  char *name = query->awaited->name;
  size_t length = strlen (text), room = sizeof query->awaited->name - sizeof ELLIPSIS;

  query->awaited->kind = kind;
  if (length <= room)
    memcpy (name, text, length + 1);
  else if (kind == GPROF_AWAITED_FILE)
    memcpy (mempcpy (name, ELLIPSIS, sizeof ELLIPSIS - 1), text + length - room, room + 1);
  else
    memcpy (mempcpy (name, text, room), ELLIPSIS, sizeof ELLIPSIS);
}

/* What the descriptor FD of the process PID is open on. */
static bool
read_link (int32_t pid, int fd, char *text, size_t size)
{
  char path[64];

  snprintf (path, sizeof path, fd == AT_FDCWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d", pid, fd);

  ssize_t length = readlink (path, text, size - 1);
  text[GPROF_MAX (length, 0)] = '\0';
  return length > 0;
}

static long
read_process (int32_t pid, const char *file, char *text, size_t size)
{
  char path[64];

  snprintf (path, sizeof path, "/proc/%d/%s", pid, file);
  return gprof_proc_read (path, text, size);
}

static void
describe_process (const Query *query, int32_t pid)
{
  char command[2 * sizeof query->awaited->name];
  long length = pid > 0 ? read_process (pid, "cmdline", command, sizeof command) : 0;

  for (long i = 0; i < length - 1; i++)
    command[i] = (char) (command[i] ?: ' ');
  if (length > 0)
    set_target (query, GPROF_AWAITED_CHILD, command);
}

typedef struct
{
  const char *pipe; /* or NULL for any child */
  bool is_writing;
  int32_t inner_id; /* in its own pid namespace, or 0 for any */
  int32_t parent;
  int32_t found; /* negative if there are several */
} ChildSearch;

static bool
has_open (int32_t pid, int fd, const char *link)
{
  char text[32];

  return read_link (pid, fd, text, sizeof text) && strcmp (text, link) == 0;
}

static int32_t
read_inner_id (int32_t pid)
{
  char path[64], status[1024];

  snprintf (path, sizeof path, "/proc/%d/status", pid);
  gprof_proc_read_status_at (path, status, sizeof status);
  return gprof_proc_find_inner_id (status);
}

static void
check_process (int32_t pid, void *data)
{
  ChildSearch *search = data;
  char stat[512];

  if (pid <= 0 ||
      (search->pipe != NULL && !(search->is_writing ? has_open (pid, STDIN_FILENO, search->pipe)
                                                    : has_open (pid, STDOUT_FILENO, search->pipe) ||
                                                          has_open (pid, STDERR_FILENO, search->pipe))))
    return;
  read_process (pid, "stat", stat, sizeof stat);
  if (strtol (gprof_proc_find_stat_field (stat, 4), NULL, 10) == search->parent &&
      (search->inner_id == 0 || read_inner_id (pid) == search->inner_id))
    search->found = search->found == 0 ? pid : -1;
}

/* Many kernels have no list of a process's children. */
static void
describe_only_child (const Query *query, ChildSearch search)
{
  if (!query->is_in_turn)
    return;
  search.parent = get_pid (query);
  gprof_proc_list ("/proc", check_process, &search);
  describe_process (query, search.found);
}

static void
describe_address (const Query *query, const Address *address, int32_t pid)
{
  char host[INET6_ADDRSTRLEN], program[32] = "", text[256] = "";
  const char *path = address->local.sun_path;

  if (address->any.sa_family == AF_INET)
    snprintf (text, sizeof text, "%s:%u", inet_ntop (AF_INET, &address->ipv4.sin_addr, host, sizeof host),
              ntohs (address->ipv4.sin_port));
  else if (address->any.sa_family == AF_INET6)
    snprintf (text, sizeof text, "[%s]:%u", inet_ntop (AF_INET6, &address->ipv6.sin6_addr, host, sizeof host),
              ntohs (address->ipv6.sin6_port));
  else if (address->any.sa_family == AF_UNIX)
    {
      bool is_abstract = path[0] == '\0' && path[1] != '\0', has_path = is_abstract || path[0] != '\0';

      /* A pair of sockets has its maker at both ends, wherever they went. */
      if (pid > 0 && pid != get_pid (query) && has_path)
        read_process (pid, "comm", program, sizeof program);
      program[strcspn (program, "\n")] = '\0';
      snprintf (text, sizeof text, "%s%.108s%s%s%s", is_abstract ? "@" : "", path + is_abstract,
                *program != '\0' ? " (" : "", program, *program != '\0' ? ")" : "");
    }
  if (*text != '\0')
    set_target (query, GPROF_AWAITED_SOCKET, text);
}

/* Closing a copy of a descriptor in the host's table would release its fcntl() locks, should that have become
 * a file's meanwhile. And a seccomp filter may kill for calls as rare as these. */
static void
describe_socket (const Query *query, int fd)
{
  if (!query->has_own_descriptors || prctl (PR_GET_SECCOMP) != 0)
    return;

  int process = (int) syscall (SYS_pidfd_open, get_pid (query), 0);
  if (process < 0)
    return;

  int copy = (int) syscall (SYS_pidfd_getfd, process, fd, 0);
  gprof_proc_close (process);
  if (copy < 0)
    return;

  Address address = { .with_nul = "" };
  struct ucred peer = { 0 };
  getsockopt (copy, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
  getpeername (copy, &address.any, &(socklen_t){ sizeof address.local });
  gprof_proc_close (copy);
  describe_address (query, &address, peer.pid);
}

static bool
has_prefix (const char *text, const char *prefix)
{
  return strncmp (text, prefix, strlen (prefix)) == 0;
}

static void
describe_descriptor (const Query *query, int fd, bool is_writing)
{
  char link[PATH_MAX];

  read_link (get_pid (query), fd, link, sizeof link);
  if (*link == '/')
    set_target (query, GPROF_AWAITED_FILE, link);
  else if (has_prefix (link, "socket:"))
    describe_socket (query, fd);
  else if (has_prefix (link, "pipe:"))
    describe_only_child (query, (ChildSearch){ link, is_writing });
}

static void
describe_path (const Query *query, int folder, uintptr_t address)
{
  char name[PATH_MAX] = "", path[2 * PATH_MAX] = "";

  /* The read ends early where the mapping does. */
  gprof_proc_read_memory_of (query->other, name, address, sizeof name - 1);
  if (*name != '/' && !read_link (get_pid (query), folder, path, PATH_MAX))
    return;

  size_t length = strlen (path);
  snprintf (path + length, sizeof path - length, "%s%s", length > 1 && *name != '\0' ? "/" : "", name);
  if (*path == '/')
    set_target (query, GPROF_AWAITED_FILE, path);
}

/* A poll waits for one thing if all its descriptors agree, but for those that are there to cancel it. */
static void
describe_poll (const Query *query, uintptr_t address, uint32_t count)
{
  struct pollfd fds[MAX_POLLED];
  GprofAwaited agreed = { 0 };

  /* Other threads' polls of several are their main loops, at rest. */
  if (count > (query->is_in_turn ? MAX_POLLED : 1) ||
      !gprof_proc_read_memory_of (query->other, fds, address, count * sizeof *fds))
    return;
  for (uint32_t i = 0; i < count; i++)
    {
      GprofAwaited each = { 0 };

      if (fds[i].fd < 0 || has_open (get_pid (query), fds[i].fd, "anon_inode:[eventfd]"))
        continue;
      describe_descriptor (&(Query){ query->other, query->is_in_turn, query->has_own_descriptors, &each },
                           fds[i].fd, (fds[i].events & POLLOUT) != 0);
      if (each.kind == GPROF_AWAITED_NOTHING ||
          (agreed.kind != GPROF_AWAITED_NOTHING && strcmp (each.name, agreed.name) != 0))
        return;
      agreed = each;
    }
  *query->awaited = agreed;
}

static void
describe_child (const Query *query, int32_t pid)
{
  /* A process in a sandbox numbers its children in its own way. */
  if (pid > 0 && (query->other == 0 || read_inner_id (query->other) == query->other))
    describe_process (query, pid);
  else
    describe_only_child (query, (ChildSearch){ .inner_id = GPROF_MAX (pid, 0) });
}

void
gprof_targets_describe (int32_t other, const GprofBlockedCall *call, bool is_in_turn,
                        bool has_own_descriptors, GprofAwaited *awaited)
{
  const Query query = { other, is_in_turn, has_own_descriptors, awaited };
  const uintptr_t *arguments = call->arguments;
  Address address = { .with_nul = "" };
  int first = (int) arguments[0];

  switch (call->number)
    {
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_fstat:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_ftruncate:
    case SYS_fallocate:
    case SYS_getdents64:
    case SYS_flock:
    case SYS_fcntl:
      describe_descriptor (&query, first, false);
      break;
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
      describe_descriptor (&query, first, true);
      break;
    case SYS_openat:
    case SYS_openat2:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case SYS_faccessat2:
    case SYS_readlinkat:
    case SYS_mkdirat:
    case SYS_unlinkat:
    case SYS_renameat:
    case SYS_renameat2:
      describe_path (&query, first, arguments[1]);
      break;
#ifdef SYS_open
    case SYS_open:
    case SYS_creat:
    case SYS_stat:
    case SYS_lstat:
    case SYS_access:
    case SYS_readlink:
    case SYS_mkdir:
    case SYS_unlink:
    case SYS_rename:
#endif
    case SYS_statfs:
    case SYS_getxattr:
    case SYS_lgetxattr:
      describe_path (&query, AT_FDCWD, arguments[0]);
      break;
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
      describe_poll (&query, arguments[0], arguments[1]);
      break;
    case SYS_connect:
      if (gprof_proc_read_memory_of (other, &address, arguments[1],
                                     GPROF_MIN ((socklen_t) arguments[2], sizeof address.local)))
        describe_address (&query, &address, 0);
      break;
    case SYS_wait4:
      describe_child (&query, first);
      break;
    case SYS_waitid:
      describe_child (&query, first == P_PID ? (int32_t) arguments[1] : 0);
      break;
    default:
      break;
    }
}
