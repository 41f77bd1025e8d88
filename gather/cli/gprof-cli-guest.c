#include "gprof-cli-guest.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "libgprof/recorder/signal/gprof-base.h"

#define STATUS_NOT_EXECUTABLE 126
#define STATUS_NOT_FOUND 127

extern const ElfW (Ehdr) __ehdr_start;

static gboolean
has_interpreter (int fd, const ElfW (Ehdr) * header)
{
  ElfW (Phdr) segment;

  for (guint i = 0; i < header->e_phnum && pread (fd, &segment, sizeof segment,
                                                  header->e_phoff + i * sizeof segment) == sizeof segment;
       i++)
    if (segment.p_type == PT_INTERP)
      return TRUE;
  return FALSE;
}

static gboolean
gains_privileges (const char *path)
{
  struct stat file;

  return stat (path, &file) == 0 && (((file.st_mode & S_ISUID) != 0 && file.st_uid != getuid ()) ||
                                     ((file.st_mode & S_ISGID) != 0 && file.st_gid != getgid ()) ||
                                     (getuid () != 0 && getxattr (path, "security.capability", NULL, 0) > 0));
}

const char *
gprof_guest_find_obstacle (const char *path, gboolean *warns)
{
  int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const char *obstacle = NULL;
  ElfW (Ehdr) header;
  gboolean is_elf = fd >= 0 && pread (fd, &header, sizeof header, 0) == sizeof header &&
                    memcmp (header.e_ident, ELFMAG, SELFMAG) == 0;

  if (is_elf && (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
                 header.e_machine != __ehdr_start.e_machine))
    obstacle = header.e_ident[EI_CLASS] == ELFCLASS32 ? _ ("it is a 32-bit program")
                                                      : _ ("it is built for another processor");
  else if (gains_privileges (path))
    obstacle = _ ("it is setuid or has other privileges, so the loader preloads nothing into it");

  *warns = obstacle != NULL;
  if (obstacle == NULL && is_elf && !has_interpreter (fd, &header))
    obstacle = _ ("it is statically linked, so nothing can be preloaded into it");

  if (fd >= 0)
    close (fd);
  return obstacle;
}

static void
take_signals (GprofGuest *self, struct sigaction *child_action)
{
  static const int numbers[] = { SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };

  sigemptyset (&self->awaited);
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    sigaddset (&self->awaited, numbers[i]);
  pthread_sigmask (SIG_BLOCK, &self->awaited, &self->original_mask);
  /* Were it ignored, there would be no status to wait for. */
  sigaction (SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, child_action);
}

/* Not GSubprocess: the guest is to have our descriptors, signal dispositions and mask exactly as we got them.
 */
gboolean
gprof_guest_spawn (GprofGuest *self, char **argv, char **environment, int *status, GError **error)
{
  struct sigaction child_action;
  int report[2], failure = 0;

  take_signals (self, &child_action);
  if (pipe2 (report, O_CLOEXEC) != 0 || (self->pid = fork ()) < 0)
    failure = errno;
  else if (self->pid == 0)
    {
      sigaction (SIGCHLD, &child_action, NULL);
      sigprocmask (SIG_SETMASK, &self->original_mask, NULL);
      execvpe (argv[0], argv, environment);
      _exit (write (report[1], &errno, sizeof errno) > 0 ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
    }
  else
    {
      close (report[1]);
      if (read (report[0], &failure, sizeof failure) > 0)
        waitpid (self->pid, NULL, 0);
      close (report[0]);
    }

  if (failure == 0)
    return TRUE;

  g_autofree char *shown = g_filename_display_name (argv[0]);
  *status = failure == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (failure), _ ("Cannot run %s: %s"), shown,
               g_strerror (failure));
  return FALSE;
}

/* A terminal signals its foreground process group, but a hang-up only to the session's leader. */
static gboolean
has_reached_guest (const GprofGuest *self, const siginfo_t *info)
{
  if (info->si_code != SI_KERNEL)
    return info->si_pid == self->pid;
  return getpgid (self->pid) == getpgrp () && info->si_signo != SIGALRM &&
         !(info->si_signo == SIGHUP && getsid (0) == getpid ());
}

gboolean
gprof_guest_wait (GprofGuest *self, gint64 timeout)
{
  struct timespec limit = gprof_timespec (MAX (timeout, 0));
  struct rusage usage;
  siginfo_t info;

  if (self->has_ended)
    return TRUE;

  if (sigtimedwait (&self->awaited, &info, &limit) > 0 && info.si_signo != SIGCHLD &&
      !has_reached_guest (self, &info))
    kill (self->pid, info.si_signo);
  if (wait4 (self->pid, &self->wait_status, WNOHANG, &usage) != self->pid)
    return FALSE;
  self->cpu_time = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * GPROF_SECOND +
                   (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * GPROF_US;

  /* The Ctrl-C that ended it must not end us too. */
  while (sigtimedwait (&self->awaited, NULL, &(struct timespec){ 0 }) > 0)
    ;
  pthread_sigmask (SIG_SETMASK, &self->original_mask, NULL);
  return self->has_ended = TRUE;
}

void
gprof_guest_end (GprofGuest *self)
{
  kill (self->pid, SIGTERM);
  kill (self->pid, SIGCONT);
}

int
gprof_guest_get_status (const GprofGuest *self)
{
  return WIFSIGNALED (self->wait_status) ? 128 + WTERMSIG (self->wait_status)
                                         : WEXITSTATUS (self->wait_status);
}
