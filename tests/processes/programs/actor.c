/* Does what its arguments say, in order, as in: burn=20 fork [ burn=50 report=child signal=9 ] wait */

#include "actor.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/work.h"

/* So that a failed test leaves nothing behind for long. */
#define LONGEST_LIFE 150

static void obey_all (char **words);

static int folder;

bool
is (const Command *command, const char *name)
{
  return strcspn (command->name, "=") == strlen (name) && strncmp (command->name, name, strlen (name)) == 0;
}

void
require (bool holds, const char *what)
{
  if (holds)
    return;
  perror (what);
  _exit (99);
}

/* On a busy machine, a thread that often reads its clock is switched out there, and can miss many of the
 * kernel's ticks in a row. So this reads it only every few milliseconds. */
static WORK_FUNCTION void
burn (long milliseconds)
{
  for (double end = work_cpu_ms () + milliseconds; work_cpu_ms () < end;)
    for (long i = (milliseconds < 20 ? 1 : 20) * 1000000L; i > 0; i--)
      __asm__ volatile("");
}

/* The file appears whole, so it is also a sign that the process has come this far. */
static void
report (const char *name)
{
  char partial[128];

  snprintf (partial, sizeof partial, "%s.partial", name);

  int fd = openat (folder, partial, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
  require (dprintf (fd, "%d %f\n", getpid (), work_cpu_ms ()) > 0, partial);
  close (fd);
  require (renameat (folder, partial, folder, name) == 0, name);
}

static void
print_file (const char *path, const char *prefix)
{
  FILE *file = fopen (path, "re");
  char line[512];

  require (file != NULL, path);
  while (fgets (line, sizeof line, file) != NULL)
    if (strncmp (line, prefix, strlen (prefix)) == 0)
      fputs (line, stdout);
  fclose (file);
}

static void
print_folder (const char *path)
{
  DIR *entries = opendir (path);
  int count = 0;

  require (entries != NULL, path);
  while (readdir (entries) != NULL)
    count++;
  closedir (entries);
  printf ("%s: %d\n", path, count - 2);
}

/* All that a program inherits. */
static void
describe (void)
{
  struct sigaction action;

  print_file ("/proc/self/status", "SigBlk");
  for (int number = 1; number < NSIG; number++)
    if (sigaction (number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
      printf ("ignores %d\n", number);
  print_file ("/proc/self/timers", "ID");
  print_folder ("/proc/self/fd");
  fflush (stdout);
}

static void
wait_for_all (void)
{
  int status;

  while (wait (&status) > 0)
    if (WIFSIGNALED (status))
      dprintf (STDOUT_FILENO, "killed by %d\n", WTERMSIG (status));
    else
      require (WEXITSTATUS (status) != 99, "a child");
  require (errno == ECHILD, "wait");
}

/* Once COUNT children have stopped themselves. */
static void
resume_all (long count)
{
  pid_t pid = waitpid (-1, NULL, WUNTRACED);

  require (pid > 0, "waitpid");
  if (count > 1)
    resume_all (count - 1);
  kill (pid, SIGCONT);
}

static void
fork_child (char **block)
{
  pid_t pid = fork ();

  require (pid >= 0, "fork");
  if (pid == 0)
    {
      alarm (LONGEST_LIFE);
      obey_all (block);
      exit (0);
    }
}

static void *
churn_memory (void *unused)
{
  for (void *volatile block;;)
    {
      block = malloc (100000);
      free (block);
    }
  return NULL;
}

static void
print_signal (int number)
{
  const char line[] = { '0' + number / 10, '0' + number % 10, '\n' };

  if (write (STDOUT_FILENO, line, sizeof line) < 0)
    _exit (99);
}

static void
call_plugin (const char *path)
{
  void *plugin = dlopen (path, RTLD_NOW);
  const char *(*describe_plugin) (void) = plugin != NULL ? dlsym (plugin, "describe_plugin") : NULL;

  puts (describe_plugin != NULL ? describe_plugin () : dlerror ());
}

static void
enter_namespace (const char *path)
{
  int fd = open (path, O_RDONLY | O_CLOEXEC);

  require (setns (fd, CLONE_NEWUSER) == 0, "setns");
  close (fd);
}

static void
write_file (const char *path, const char *format, long number)
{
  int fd = open (path, O_WRONLY | O_CLOEXEC);

  require (dprintf (fd, format, number) > 0, path);
  close (fd);
}

/* Keeps the user's id, as sandbox launchers do. */
static void
leave_namespaces (int flags)
{
  long uid = geteuid (), gid = getegid ();

  require (unshare (CLONE_NEWUSER | flags) == 0, "unshare");
  write_file ("/proc/self/uid_map", "%1$ld %1$ld 1", uid);
  write_file ("/proc/self/setgroups", "deny", 0);
  write_file ("/proc/self/gid_map", "%1$ld %1$ld 1", gid);
}

static bool
obey_about_processes (const Command *command)
{
  const char *program = command->block[0] ?: "";
  pid_t pid;

  if (is (command, "fork"))
    fork_child (command->block);
  else if (is (command, "spawn"))
    require ((errno = posix_spawnp (&pid, program, NULL, NULL, command->block, environ)) == 0, "spawn");
  else if (is (command, "exec"))
    require (execvp (program, command->block) == 0, "exec");
  else if (is (command, "wait"))
    wait_for_all ();
  else if (is (command, "resume-all"))
    resume_all (command->number);
  else if (is (command, "next-pid"))
    write_file ("/proc/sys/kernel/ns_last_pid", "%ld", command->number - 1);
  else if (is (command, "exit"))
    exit (command->number);
  else if (is (command, "_exit"))
    _exit (command->number);
  else if (is (command, "signal"))
    raise (command->number);
  else if (is (command, "setsid"))
    require (setsid () > 0, "setsid");
  else if (is (command, "unshare"))
    leave_namespaces (0);
  else if (is (command, "unshare-pids"))
    leave_namespaces (CLONE_NEWPID);
  else if (is (command, "setns"))
    enter_namespace (command->argument);
  else
    return false;
  return true;
}

static void
obey (const Command *command)
{
  pthread_t thread;

  if (is (command, "burn"))
    burn (command->number);
  else if (is (command, "report"))
    report (command->argument);
  else if (is (command, "await"))
    while (faccessat (folder, command->argument, F_OK, 0) != 0)
      usleep (2000);
  else if (is (command, "hang"))
    for (;;)
      pause ();
  else if (is (command, "repeat"))
    for (long i = 0; i < command->number; i++)
      obey_all (command->block);
  else if (is (command, "close-streams"))
    require (close (STDOUT_FILENO) == 0 && close (STDERR_FILENO) == 0, "close");
  else if (is (command, "chdir"))
    require (chdir (command->argument) == 0, "chdir");
  else if (is (command, "setenv"))
    putenv ((char *) command->argument);
  else if (is (command, "clearenv"))
    clearenv ();
  else if (is (command, "catch"))
    sigaction (command->number, &(struct sigaction){ .sa_handler = print_signal }, NULL);
  else if (is (command, "busy-thread"))
    pthread_create (&thread, NULL, churn_memory, NULL);
  else if (is (command, "describe"))
    describe ();
  else if (is (command, "count"))
    print_folder (command->argument);
  else if (is (command, "plugin"))
    call_plugin (command->argument);
  else
    require (obey_about_processes (command) || obey_more (command), command->name);
  fflush (stdout);
}

static void
obey_all (char **words)
{
  while (*words != NULL)
    {
      const char *equals = strchr (*words, '='), *argument = equals != NULL ? equals + 1 : "";
      Command command = { *words++, argument, strtol (argument, NULL, 10), NULL };
      char *block[256] = { NULL };

      if (*words != NULL && strcmp (*words, "[") == 0)
        for (int depth = 1, length = 0; *++words != NULL && length < 255; block[length++] = *words)
          if ((depth += (strcmp (*words, "[") == 0) - (strcmp (*words, "]") == 0)) == 0)
            {
              words++;
              break;
            }
      command.block = block;
      obey (&command);
    }
}

int
main (int argc, char **argv)
{
  /* The program may run in a test of crashes. */
  setrlimit (RLIMIT_CORE, &(struct rlimit){ 0, 0 });
  signal (SIGSEGV, SIG_DFL);
  alarm (LONGEST_LIFE);
  folder = open (".", O_PATH | O_CLOEXEC);
  obey_all (argv + 1);
  return 0;
}
