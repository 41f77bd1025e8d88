/* Finds out whether a process can be sampled from outside, and why not. */

#include "gprof-access-private.h"

#include <elf.h>
#include <errno.h>
#include <glib/gi18n-lib.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/ptrace.h>
#include <sys/stat.h>

#include "gprof-error.h"
#include "libgprof/recorder/gprof-proc.h"

#define YAMA_NO_ATTACH 3
#define YAMA_COMMAND "sudo sysctl kernel.yama.ptrace_scope=0"

char *
gprof_read_process_file (pid_t pid, const char *name, gsize *length)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/%s", pid, name);
  char *text;

  return g_file_get_contents (path, &text, length, NULL) ? text : g_strdup ("");
}

char
gprof_read_process_state (pid_t pid)
{
  g_autofree char *stat = gprof_read_process_file (pid, "stat", NULL);

  return *gprof_proc_find_stat_field (stat, 3);
}

static void
keep_if_live (int32_t tid, void *data)
{
  pid_t *found = data;
  g_autofree char *status = *found == 0 ? gprof_read_process_file (tid, "status", NULL) : NULL;

  if (status != NULL && strstr (status, "\nVmSize:") != NULL)
    *found = tid;
}

pid_t
gprof_find_live_thread (pid_t pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/task", pid);
  pid_t found = 0;

  gprof_proc_list (path, keep_if_live, &found);
  return found;
}

char *
gprof_explain_yama (void)
{
  g_autofree char *status = gprof_read_process_file (getpid (), "status", NULL);
  gboolean is_exempt = gprof_proc_find_number (status, "\nCapEff:", 16) >> CAP_SYS_PTRACE & 1;
  char text[16];

  gprof_proc_read ("/proc/sys/kernel/yama/ptrace_scope", text, sizeof text);

  int scope = (int) g_ascii_strtoll (text, NULL, 10);
  if (scope >= YAMA_NO_ATTACH)
    return g_strdup (_ ("kernel.yama.ptrace_scope is 3, which forbids all attaching until the next boot. "
                        "Start the program with “gprofctl record -- COMMAND” instead"));
  if (scope <= 0 || is_exempt)
    return NULL;
  return g_strdup_printf (
      _ ("kernel.yama.ptrace_scope is %d, which forbids attaching without privileges. Run "
         "gprofctl with sudo, or allow it until the next boot: %s"),
      scope, YAMA_COMMAND);
}

static gboolean
is_other_users (const char *status, uid_t *user)
{
  *user = gprof_proc_find_number (status, "\nUid:", 10);
  return *user != geteuid ();
}

static char *
explain_refusal (pid_t tid, const char *status, int code)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/mem", tid);
  struct stat memory;
  uid_t user;

  if (is_other_users (status, &user))
    {
      const struct passwd *entry = getpwuid (user);
      g_autofree char *name = entry != NULL ? g_strdup (entry->pw_name) : g_strdup_printf ("%u", user);

      return g_strdup_printf (_ ("it belongs to another user, %s. Run gprofctl as that user, or with sudo"),
                              name);
    }
  /* The kernel gives such a process's files to root. */
  if (stat (path, &memory) == 0 && memory.st_uid != user)
    return g_strdup (
        _ ("it is not dumpable, as it is setuid, has capabilities or guards secrets. Run gprofctl "
           "with sudo"));
  return gprof_explain_yama ()
             ?: g_strdup_printf (
                    _ ("a sandbox or a security policy forbids ptrace (%s). Run gprofctl outside "
                       "the sandbox, or start the program with “gprofctl record -- COMMAND”"),
                    g_strerror (code));
}

/* Opening a process's memory takes the same rights as attaching. Returns an error's number, or 0. */
static int
try_rights (pid_t tid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/mem", tid);
  int memory = gprof_proc_open (path);

  if (memory < 0)
    return errno;
  gprof_proc_close (memory);
  /* For a thread that we do not trace, only a filter gives another answer. */
  return ptrace (PTRACE_GETEVENTMSG, tid, NULL, &(unsigned long){ 0 }) == 0 || errno == ESRCH ? 0 : errno;
}

static gboolean
is_32_bit (pid_t tid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/exe", tid);
  char head[EI_NIDENT + 1];

  return gprof_proc_read (path, head, sizeof head) == EI_NIDENT && head[EI_CLASS] == ELFCLASS32;
}

static char *
find_obstacle (pid_t pid)
{
  g_autofree char *first = gprof_read_process_file (pid, "status", NULL);
  pid_t group = (pid_t) gprof_proc_find_number (first, "\nTgid:", 10), tid = gprof_find_live_thread (pid);

  if (group == 0)
    return g_strdup (_ ("there is no such process. “pidof NAME” finds a program’s"));
  if (group != pid)
    return g_strdup_printf (_ ("that is a thread. Its process is %d"), group);
  if (pid == getpid ())
    return g_strdup (_ ("that is gprofctl itself"));
  if (tid == 0)
    return g_strdup (_ ("it has ended, or is part of the kernel"));

  g_autofree char *status = gprof_read_process_file (tid, "status", NULL);
  int code = try_rights (tid);
  if (code != 0)
    return explain_refusal (tid, status, code);

  pid_t tracer = (pid_t) gprof_proc_find_number (status, "\nTracerPid:", 10);
  g_autofree char *tracer_name = gprof_read_process_file (tracer, "comm", NULL);
  g_autofree char *counters = gprof_read_process_file (tid, "schedstat", NULL);
  if (tracer != 0)
    return g_strdup_printf (_ ("a debugger or tracer, %s (%d), is attached to it. Detach that first"),
                            g_strchomp (tracer_name), tracer);
  if (is_32_bit (tid))
    return g_strdup (
        _ ("it is a 32-bit program, and only 64-bit ones can be read. “gdb -p PID” shows its stacks"));
  if (*counters == '\0')
    return g_strdup (_ ("the kernel was built without CONFIG_SCHED_INFO. Start the program with “gprofctl "
                        "record -- COMMAND” instead"));
  return NULL;
}

gboolean
gprof_check_access (pid_t pid, GError **error)
{
  g_autofree char *obstacle = find_obstacle (pid);

  if (obstacle != NULL)
    g_set_error (error, GPROF_ERROR, GPROF_ERROR_FAILED, _ ("Cannot attach to process %d: %s"), pid,
                 obstacle);
  return obstacle == NULL;
}
