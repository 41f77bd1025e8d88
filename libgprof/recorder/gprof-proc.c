/* Reads /proc with bare system calls. */

#include "gprof-proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Signals 32 and 33, in a mask. */
#define GLIBC_SIGNALS (UINT64_C (3) << 31)

int
gprof_proc_open (const char *path)
{
  return syscall (SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

void
gprof_proc_close (int fd)
{
  int saved_errno = errno;

  syscall (SYS_close, fd);
  errno = saved_errno;
}

long
gprof_proc_read (const char *path, char *buffer, size_t size)
{
  int fd = gprof_proc_open (path);
  long length = -1;

  if (fd >= 0)
    {
      length = syscall (SYS_read, fd, buffer, size - 1);
      gprof_proc_close (fd);
    }
  buffer[GPROF_MAX (length, 0)] = '\0';
  return length;
}

long
gprof_proc_read_thread (int32_t tid, const char *file, char *buffer, size_t size)
{
  char path[64];

  snprintf (path, sizeof path, "/proc/self/task/%d/%s", tid, file);
  return gprof_proc_read (path, buffer, size);
}

bool
gprof_proc_read_memory_of (int32_t pid, void *out, uintptr_t address, size_t size)
{
  char path[32];

  snprintf (path, sizeof path, pid == 0 ? "/proc/self/mem" : "/proc/%d/mem", pid);

  int fd = gprof_proc_open (path);
  if (fd < 0)
    return false;

  long length = syscall (SYS_pread64, fd, out, size, address);
  gprof_proc_close (fd);
  return length == (long) size;
}

bool
gprof_proc_read_memory (void *out, uintptr_t address, size_t size)
{
  return gprof_proc_read_memory_of (0, out, address, size);
}

int64_t
gprof_proc_read_run_delay (int32_t tid)
{
  char text[96], *second;

  gprof_proc_read_thread (tid, "schedstat", text, sizeof text);
  strtoll (text, &second, 10);
  return strtoll (second, NULL, 10);
}

long
gprof_proc_read_status (int32_t tid, char *buffer, size_t size)
{
  char path[64];

  snprintf (path, sizeof path, "/proc/self/task/%d/status", tid);
  return gprof_proc_read_status_at (path, buffer, size);
}

long
gprof_proc_read_status_at (const char *path, char *buffer, size_t size)
{
  static const char key[] = "\nGroups:";
  size_t length = 0;

  *buffer = '\0';

  int fd = gprof_proc_open (path);
  if (fd < 0)
    return -1;
  for (bool is_full = true; is_full && length < size - 1;)
    {
      long count = syscall (SYS_read, fd, buffer + length, size - 1 - length);

      length += GPROF_MAX (count, 0);
      buffer[length] = '\0';
      is_full = length == size - 1;

      char *groups = strstr (buffer, key);
      if (groups != NULL)
        {
          char *start = groups + strlen (key), *end = strchrnul (start, '\n');

          memmove (start, end, strlen (end) + 1);
          length -= end - start;
        }
    }
  gprof_proc_close (fd);
  return length;
}

uint64_t
gprof_proc_find_number (const char *status, const char *key, int base)
{
  const char *line = strstr (status, key);

  return line != NULL ? strtoull (line + strlen (key), NULL, base) : 0;
}

int32_t
gprof_proc_find_inner_id (const char *status)
{
  const char *line = strstr (status, "\nNSpid:");
  const char *last = line != NULL ? memrchr (line, '\t', strchrnul (line + 1, '\n') - line) : NULL;

  return (int32_t) (last != NULL ? strtoull (last, NULL, 10) : gprof_proc_find_number (status, "\nPid:", 10));
}

const char *
gprof_proc_find_stat_field (const char *stat, unsigned number)
{
  /* The second field is the name, which may hold anything. */
  const char *next = strrchr (stat, ')');

  for (unsigned field = 2; next != NULL && field < number; field++)
    next = strchr (next + 1, ' ');
  return next != NULL ? next + 1 : "";
}

bool
gprof_proc_parse_call (const char *text, GprofBlockedCall *call, uintptr_t *sp)
{
  char *next;

  *call = (GprofBlockedCall){ strtol (text, &next, 10) };
  if (next == text)
    return false;
  for (size_t i = 0; call->number >= 0 && i < GPROF_LENGTH (call->arguments); i++)
    call->arguments[i] = strtoull (next, &next, 16);
  *sp = strtoull (next, &next, 16);
  call->places[0] = strtoull (next, &next, 16);
  return true;
}

int
gprof_proc_list (const char *path, void (*function) (int32_t number, void *data), void *data)
{
  _Alignas(struct dirent64) char buffer[2048];
  int fd = gprof_proc_open (path);
  int count = 0;
  long length;

  if (fd < 0)
    return -1;
  while ((length = getdents64 (fd, buffer, sizeof buffer)) > 0)
    for (long offset = 0; offset < length;)
      {
        const struct dirent64 *entry = (struct dirent64 *) (buffer + offset);

        offset += entry->d_reclen;
        if (entry->d_name[0] == '.')
          continue;
        count++;
        if (function != NULL)
          function (strtol (entry->d_name, NULL, 10), data);
      }
  gprof_proc_close (fd);
  return count;
}

bool
gprof_proc_is_ours (void)
{
  char pid[16] = "";

  return readlink ("/proc/self", pid, sizeof pid - 1) > 0 && strtol (pid, NULL, 10) == getpid ();
}

uint32_t
gprof_proc_count_threads (void)
{
  struct stat folder;

  return stat ("/proc/self/task", &folder) == 0 && folder.st_nlink > 2 ? folder.st_nlink - 2 : 0;
}

/* During sigwait the mask lacks the signals that are waited for. */
static uint64_t
read_awaited_signals (int32_t tid)
{
  uint64_t awaited = UINT64_MAX;
  char text[256], *arguments;

  if (gprof_proc_read_thread (tid, "syscall", text, sizeof text) <= 0 ||
      strtol (text, &arguments, 10) != SYS_rt_sigtimedwait)
    return 0;

  gprof_proc_read_memory (&awaited, strtoull (arguments, NULL, 16), sizeof awaited);
  return awaited;
}

GprofSignalStatus
gprof_proc_get_signal_status (int32_t tid, int signal_number)
{
  uint64_t bit = UINT64_C (1) << (signal_number - 1);
  char status[4096];

  if (gprof_proc_read_status (tid, status, sizeof status) <= 0)
    return GPROF_SIGNAL_HANDLED;

  uint64_t blocked = gprof_proc_find_number (status, "\nSigBlk:", 16);
  if ((blocked & bit) != 0)
    return (blocked & GLIBC_SIGNALS) == GLIBC_SIGNALS ? GPROF_SIGNAL_ALL_HELD : GPROF_SIGNAL_BLOCKED;
  return (read_awaited_signals (tid) & bit) != 0 ? GPROF_SIGNAL_BLOCKED : GPROF_SIGNAL_HANDLED;
}
