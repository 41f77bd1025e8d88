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

uint64_t
gprof_proc_find_number (const char *status, const char *key, int base)
{
  const char *line = strstr (status, key);

  return line != NULL ? strtoull (line + strlen (key), NULL, base) : 0;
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

bool
gprof_proc_thread_shuns (int32_t tid, int signal_number)
{
  char text[4096];

  if (gprof_proc_read_thread (tid, "status", text, sizeof text) <= 0)
    return false;

  uint64_t blocked = gprof_proc_find_number (text, "\nSigBlk:", 16);
  if ((blocked >> (signal_number - 1) & 1) != 0)
    return true;

  /* During sigwait the mask lacks the signals that are waited for. */
  return gprof_proc_read_thread (tid, "syscall", text, sizeof text) > 0 &&
         strtol (text, NULL, 10) == SYS_rt_sigtimedwait;
}
