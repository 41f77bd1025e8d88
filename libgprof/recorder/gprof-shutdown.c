/* Starts gprof-collect, and has it write GPROF_SHUTDOWN's file. */

#include "gprof-shutdown.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gprof-handoff.h"
#include "gprof-proc.h"
#include "gprof-ring.h"

#define FILE_VARIABLE "GPROF_SHUTDOWN"
#define RUN_VARIABLE "GPROF_SHUTDOWN_RUN"
#define PLACEHOLDER "%p"
#define ENVIRONMENT_LENGTH 12
#define FINISH_TIMEOUT_MS (10 * 60 * 1000)

static char pattern[PATH_MAX];
static char collector[PATH_MAX];
static char collector_socket[64];
/* What the first process tells its descendants. */
static struct
{
  uint64_t pattern_hash;
  uint64_t pid;
  uint64_t pid_namespace;
  uint64_t start; /* on the clock that dates files */
} run;
/* The collector's environment, taken at the start: the host may clear its own. */
static char *collector_environment[ENVIRONMENT_LENGTH];

static void
complain (const char *what, int error)
{
  dprintf (STDERR_FILENO, "libgprof: no profile for %s: %s%s%s\n", pattern, what, error != 0 ? ": " : "",
           error != 0 ? strerror (error) : "");
}

/* The environment may let go of a block, which a leak checker in the host would then report. */
static void *
keep (void *block)
{
  static void *volatile kept[8];
  static unsigned n_kept;

  return kept[n_kept++ % GPROF_LENGTH (kept)] = block;
}

/* Not setenv, which some hosts, such as bash, replace with one that does not work before their main. */
static void
export_variable (const char *name, const char *value)
{
  size_t count = 0, position = 0, length = strlen (name);
  char *entry;

  while (environ[count] != NULL)
    count++;
  while (position < count &&
         !(strncmp (environ[position], name, length) == 0 && environ[position][length] == '='))
    position++;

  char **copy = calloc (count + 2, sizeof *copy);
  if (copy == NULL || asprintf (&entry, "%s=%s", name, value) < 0)
    {
      free (copy);
      return;
    }
  /* In place where possible, since some runtimes read the array that the kernel made. */
  if (position < count)
    {
      environ[position] = keep (entry);
      free (copy);
      return;
    }
  memcpy (copy, environ, count * sizeof *copy);
  copy[count] = keep (entry);
  environ = keep (copy);
}

/* Only what it needs: the host's preloads, library path and GPROF_STARTUP are not for it. */
static void
copy_environment (char **out)
{
  static const char *const names[] = {
    "GPROF_EXPORTER", "GPROF_EXPORTER_PATH", "HOME",   "LANG", "LANGUAGE",    "LC_ALL",
    "LC_CTYPE",       "LC_MESSAGES",         "TMPDIR", "TZ",   "ASAN_OPTIONS"
  };

  _Static_assert(GPROF_LENGTH (names) < ENVIRONMENT_LENGTH, "room for each, and a NULL");
  for (unsigned i = 0; i < GPROF_LENGTH (names); i++)
    if (secure_getenv (names[i]) != NULL && asprintf (out, "%s=%s", names[i], secure_getenv (names[i])) > 0)
      out++;
  *out = NULL;
}

/* At load, since the loader may know us by a relative path. */
static void
find_collector (void)
{
  char library[PATH_MAX];
  Dl_info info;

  if (dladdr (collector, &info) != 0 && realpath (info.dli_fname, library) != NULL)
    snprintf (collector, sizeof collector, "%.*s/gprof-collect", (int) (strrchr (library, '/') - library),
              library);
}

typedef struct
{
  char *arguments[4];
  char **environment;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  pid_t pid;
} Launch;

static int
spawn (void *data)
{
  Launch *self = data;

  return posix_spawn (&self->pid, collector, &self->actions, &self->attributes, self->arguments,
                      self->environment);
}

/* Without the wrapper of sanitizers, which takes every clone for a fork. */
extern __typeof__ (clone) clone_directly __asm__("__clone");

/* A child that never execs can end without a signal, unseen by the host's wait(), and its own child then goes
 * to init. It shares our memory while this thread is suspended, so nothing is copied and no fork handler
 * runs. */
static int
spawn_as_orphan (void *data)
{
  _Alignas(16) char stack[64 << 10];
  pid_t pid = clone_directly (spawn, stack + sizeof stack, CLONE_VM | CLONE_VFORK, data);
  int status = 0;

  if (pid < 0)
    return errno;
  while (waitpid (pid, &status, __WCLONE) < 0 && errno == EINTR)
    ;
  return WEXITSTATUS (status);
}

/* Returns 0 or an errno. */
static int
launch (Launch *self, int fd, int (*start) (void *data))
{
  sigset_t none;

  sigemptyset (&none);
  posix_spawnattr_init (&self->attributes);
  posix_spawnattr_setsigmask (&self->attributes, &none);
  /* A session of its own keeps the terminal's Ctrl-C from it. */
  posix_spawnattr_setflags (&self->attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
  posix_spawn_file_actions_init (&self->actions);
  posix_spawn_file_actions_adddup2 (&self->actions, fd, GPROF_COLLECT_FD);
  posix_spawn_file_actions_addclosefrom_np (&self->actions, GPROF_COLLECT_FD + 1);
  for (int standard = 0; standard <= (start == spawn ? STDOUT_FILENO : STDERR_FILENO); standard++)
    posix_spawn_file_actions_addopen (&self->actions, standard, "/", O_RDONLY, 0);

  int error = start (self);
  posix_spawn_file_actions_destroy (&self->actions);
  posix_spawnattr_destroy (&self->attributes);
  return error;
}

bool
gprof_private_launch_collect (const char *mode, int fd)
{
  char *environment[ENVIRONMENT_LENGTH];
  int is_subreaper = 0;

  prctl (PR_GET_CHILD_SUBREAPER, &is_subreaper);
  if (is_subreaper || getpid () == 1)
    return false;

  copy_environment (environment);
  int error = launch (&(Launch){ { collector, (char *) mode }, environment }, fd, spawn_as_orphan);
  for (char **entry = environment; *entry != NULL; entry++)
    free (*entry);
  return error == 0;
}

/* Closes FD. */
static bool
run_collector (const char *mode, const char *file, int fd)
{
  Launch child = { { collector, (char *) mode, (char *) file }, collector_environment };
  int error = launch (&child, fd, spawn);

  gprof_proc_close (fd);
  if (error != 0)
    complain (collector, error);
  while (error == 0 && waitpid (child.pid, NULL, 0) < 0 && errno == EINTR)
    ;
  return error == 0;
}

/* A folder whose name happens to hold the placeholder is just a folder. */
static const char *
get_file_name (void)
{
  return strrchr (pattern, '/') ?: pattern;
}

static bool
is_per_process (void)
{
  return strstr (get_file_name (), PLACEHOLDER) != NULL;
}

static bool
shares_pids_with_first (void)
{
  uint64_t namespace = gprof_ring_get_pid_namespace ();

  return namespace == run.pid_namespace || namespace == 0 || run.pid_namespace == 0;
}

static bool
is_first (void)
{
  return (uint64_t) getpid () == run.pid && shares_pids_with_first ();
}

/* A descendant that has been given another file begins a run of its own. */
static bool
join_run (void)
{
  char *next = secure_getenv (RUN_VARIABLE);

  if (next == NULL || strtoull (next, &next, 10) != run.pattern_hash)
    return false;
  run.pid = strtoull (next, &next, 10);
  run.pid_namespace = strtoull (next, &next, 10);
  run.start = strtoull (next, &next, 10);
  snprintf (collector_socket, sizeof collector_socket, "%s", secure_getenv (GPROF_SHUTDOWN_VARIABLE) ?: "");
  return true;
}

static void
begin_run (void)
{
  char text[96];

  run.pid = getpid ();
  run.pid_namespace = gprof_ring_get_pid_namespace ();
  run.start = gprof_read_clock (CLOCK_REALTIME_COARSE);
  snprintf (text, sizeof text, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, run.pattern_hash, run.pid,
            run.pid_namespace, run.start);
  export_variable (RUN_VARIABLE, text);
  export_variable (FILE_VARIABLE, pattern);
  if (is_per_process ())
    return;

  int listener = gprof_handoff_listen (collector_socket);
  if (listener < 0)
    complain ("cannot listen for rings", errno);
  else if (run_collector ("--listen", pattern, listener))
    export_variable (GPROF_SHUTDOWN_VARIABLE, collector_socket);
}

void
gprof_shutdown_prepare (void)
{
  const char *file = secure_getenv (FILE_VARIABLE);
  char folder[PATH_MAX] = "";

  find_collector ();
  if (file == NULL || *file == '\0' || &gprof_private_writes_no_shutdown_profile != NULL)
    return;

  /* The process, or a child, may change folder before it exits. */
  if (*file != '/' && getcwd (folder, sizeof folder) == NULL)
    *folder = '\0';
  if (snprintf (pattern, sizeof pattern, "%s%s%s", folder, *folder != '\0' ? "/" : "", file) >=
      (int) sizeof pattern)
    {
      complain ("the path is too long", 0);
      *pattern = '\0';
      return;
    }

  copy_environment (collector_environment);
  run.pattern_hash = gprof_hash_bytes (pattern, strlen (pattern), 0);
  if (!join_run ())
    begin_run ();
}

bool
gprof_shutdown_is_wanted (void)
{
  return *pattern != '\0';
}

static void
fill_in_pattern (char file[2 * PATH_MAX], const char *tag)
{
  const char *next = get_file_name ();
  char *out = mempcpy (file, pattern, next - pattern);

  while (*next != '\0' && out < file + PATH_MAX)
    if (strncmp (next, PLACEHOLDER, strlen (PLACEHOLDER)) == 0)
      {
        out = stpcpy (out, tag);
        next += strlen (PLACEHOLDER);
      }
    else
      *out++ = *next++;
  *out = '\0';
}

/* A pid that this run has used before, or that another namespace may be using now, is followed by the time.
 */
static void
choose_file (char file[2 * PATH_MAX])
{
  char tag[48];
  int length = snprintf (tag, sizeof tag, "%c%d", is_first () ? 'P' : 'S', getpid ());
  struct stat older;

  fill_in_pattern (file, tag);
  if (shares_pids_with_first () &&
      (stat (file, &older) != 0 ||
       (uint64_t) older.st_mtim.tv_sec * GPROF_SECOND + older.st_mtim.tv_nsec < run.start))
    return;
  snprintf (tag + length, sizeof tag - length, "+%" PRId64, gprof_now ());
  fill_in_pattern (file, tag);
}

static void
write_own_file (void)
{
  char file[2 * PATH_MAX];
  int fd = gprof_ring_duplicate ();

  if (fd < 0)
    {
      complain ("cannot copy the ring", errno);
      return;
    }
  choose_file (file);
  run_collector ("--ring", file, fd);
}

/* So that the file is there when the process is gone. */
static void
wait_for_collector (void)
{
  int connection =
      gprof_handoff_send_to (collector_socket, &(GprofHandoffMessage){ GPROF_HANDOFF_FINISH }, -1);

  if (connection < 0)
    return;
  while (poll (&(struct pollfd){ connection, POLLIN }, 1, FINISH_TIMEOUT_MS) < 0 && errno == EINTR)
    ;
  gprof_proc_close (connection);
}

void
gprof_shutdown_write (bool has_recording)
{
  if (!gprof_shutdown_is_wanted ())
    return;

  if (is_per_process () && has_recording)
    write_own_file ();
  else if (is_per_process () && is_first ())
    complain (gprof_recorder_get_failure ().message ?: "nothing was recorded; set GPROF_STARTUP=1 as well",
              0);
  else if (is_first ())
    wait_for_collector ();
}
