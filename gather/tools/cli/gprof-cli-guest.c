/* Starts the program that “gprofctl record” runs, and waits for it. */

#include "gprof-cli-guest.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "libgprof/recorder/signal/gprof-base.h"

#define STATUS_NOT_EXECUTABLE 126
#define STATUS_NOT_FOUND 127

extern const ElfW (Ehdr) __ehdr_start;

static const int taken_signals[] = { SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };
/* A pipe of siginfo_t. It stays open, as a handler may still be running on another thread. */
static int signal_queue[2];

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

static int
compare_descriptors (gconstpointer a, gconstpointer b)
{
  return *(const int *) a - *(const int *) b;
}

/* Those that exec keeps, in order, or NULL without /proc. */
static GArray *
list_descriptors (void)
{
  g_autoptr (GDir) dir = g_dir_open ("/proc/self/fd", 0, NULL);

  if (dir == NULL)
    return NULL;

  GArray *descriptors = g_array_new (FALSE, FALSE, sizeof (int));
  for (const char *name; (name = g_dir_read_name (dir)) != NULL;)
    {
      int fd = g_ascii_strtoll (name, NULL, 10);

      if ((fcntl (fd, F_GETFD) & FD_CLOEXEC) == 0)
        g_array_append_val (descriptors, fd);
    }
  g_array_sort (descriptors, compare_descriptors);
  return descriptors;
}

void
gprof_guest_init (GprofGuest *self)
{
  struct sigaction action;

  *self = (GprofGuest){ .given_descriptors = list_descriptors () };
  pthread_sigmask (SIG_SETMASK, NULL, &self->given_mask);
  sigemptyset (&self->given_ignored);
  for (int number = 1; number < NSIG; number++)
    if (sigaction (number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
      sigaddset (&self->given_ignored, number);
}

void
gprof_guest_clear (GprofGuest *self)
{
  g_clear_pointer (&self->given_descriptors, g_array_unref);
}

static void
restore_action (const GprofGuest *self, int number)
{
  signal (number, sigismember (&self->given_ignored, number) ? SIG_IGN : SIG_DFL);
}

/* Runs between fork and exec. */
static void
restore_what_was_given (const GprofGuest *self)
{
  guint first = 0;

  for (guint i = 0; self->given_descriptors != NULL && i <= self->given_descriptors->len; i++)
    {
      guint kept =
          i < self->given_descriptors->len ? g_array_index (self->given_descriptors, int, i) : G_MAXINT;

      if (first < kept)
        close_range (first, kept - 1, CLOSE_RANGE_CLOEXEC);
      first = kept + 1;
    }
  for (int number = 1; number < NSIG; number++)
    restore_action (self, number);
  sigprocmask (SIG_SETMASK, &self->given_mask, NULL);
}

static void
queue_signal (int number, siginfo_t *info, void *context)
{
  int saved = errno;
  G_GNUC_UNUSED gssize n_written = write (signal_queue[1], info, sizeof *info);

  errno = saved;
}

/* With handlers, as a signal that we only block would go to some thread of a GIO module or an exporter. Not
 * g_unix_signal_add(), which has no SIGQUIT or SIGALRM and does not tell the sender. They are left blocked,
 * so that no handler runs in the child. */
static void
take_signals (sigset_t *taken)
{
  sigemptyset (taken);
  for (guint i = 0; i < G_N_ELEMENTS (taken_signals); i++)
    sigaddset (taken, taken_signals[i]);
  pthread_sigmask (SIG_BLOCK, taken, NULL);

  struct sigaction action = { .sa_sigaction = queue_signal,
                              .sa_mask = *taken,
                              .sa_flags = SA_SIGINFO | SA_RESTART };
  for (guint i = 0; i < G_N_ELEMENTS (taken_signals); i++)
    sigaction (taken_signals[i], &action, NULL);
}

static void
give_signals_back (const GprofGuest *self)
{
  pthread_sigmask (SIG_SETMASK, &self->given_mask, NULL);
  /* Whoever starts a viewer may need its status. */
  signal (SIGCHLD, SIG_DFL);
  for (guint i = 0; i < G_N_ELEMENTS (taken_signals); i++)
    if (taken_signals[i] != SIGCHLD)
      restore_action (self, taken_signals[i]);
}

/* Not GSubprocess: the guest is to have our descriptors, signal dispositions and mask exactly as we got them.
 * Returns 0 or an error number. */
static int
fork_and_exec (GprofGuest *self, char **argv, char **environment)
{
  int report[2], failure = 0;

  if (pipe2 (report, O_CLOEXEC) != 0)
    return errno;
  self->pid = fork ();
  if (self->pid == 0)
    {
      restore_what_was_given (self);
      execvpe (argv[0], argv, environment);
      _exit (write (report[1], &errno, sizeof errno) > 0 ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
    }

  if (self->pid < 0)
    failure = errno;
  close (report[1]);
  if (self->pid > 0 && TEMP_FAILURE_RETRY (read (report[0], &failure, sizeof failure)) > 0)
    waitpid (self->pid, NULL, 0);
  close (report[0]);
  return failure;
}

gboolean
gprof_guest_spawn (GprofGuest *self, char **argv, char **environment, int *status, GError **error)
{
  int failure = pipe2 (signal_queue, O_CLOEXEC | O_NONBLOCK) == 0 ? 0 : errno;
  sigset_t taken;

  if (failure == 0)
    {
      take_signals (&taken);
      failure = fork_and_exec (self, argv, environment);
      pthread_sigmask (SIG_UNBLOCK, &taken, NULL);
    }
  if (failure == 0)
    return TRUE;

  give_signals_back (self);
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

  ppoll (&(struct pollfd){ signal_queue[0], POLLIN }, 1, &limit, NULL);
  while (read (signal_queue[0], &info, sizeof info) == sizeof info)
    if (info.si_signo != SIGCHLD && !has_reached_guest (self, &info))
      kill (self->pid, info.si_signo);
  if (wait4 (self->pid, &self->wait_status, WNOHANG, &usage) != self->pid)
    return FALSE;
  self->cpu_time = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * GPROF_SECOND +
                   (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * GPROF_US;

  give_signals_back (self);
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
