/* Has gprof-collect write GPROF_SHUTDOWN's file. */

#include "gprof-shutdown.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gprof-handoff.h"
#include "gprof-proc.h"
#include "gprof-ring.h"

#define FILE_VARIABLE "GPROF_SHUTDOWN"
#define RUN_VARIABLE "GPROF_SHUTDOWN_RUN"
#define PLACEHOLDER "%p"
#define FINISH_TIMEOUT_MS (10 * 60 * 1000)

static char pattern[PATH_MAX];
static char collector[PATH_MAX];
static char gatherer[64];
/* What the first process tells its descendants. */
static struct
{
  uint64_t pattern_hash;
  uint64_t pid;
  uint64_t pid_namespace;
  uint64_t start; /* on the clock that dates files */
} run;
/* The collector's environment, taken at the start: the host may clear its own. */
static char *collector_environment[12];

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
keep_environment (void)
{
  static const char *const names[] = {
    "GPROF_EXPORTER", "GPROF_EXPORTER_PATH", "HOME",   "LANG",        "LANGUAGE", "LC_ALL",
    "LC_CTYPE",       "LC_MESSAGES",         "TMPDIR", "ASAN_OPTIONS"
  };
  char **out = collector_environment;

  _Static_assert(GPROF_LENGTH (names) < GPROF_LENGTH (collector_environment), "room for each, and a NULL");
  for (unsigned i = 0; i < GPROF_LENGTH (names); i++)
    if (secure_getenv (names[i]) != NULL && asprintf (out, "%s=%s", names[i], secure_getenv (names[i])) > 0)
      out++;
  *out = NULL;
}

static void
find_collector (void)
{
  char library[PATH_MAX];
  Dl_info info;

  if (dladdr (collector, &info) != 0 && realpath (info.dli_fname, library) != NULL)
    snprintf (collector, sizeof collector, "%.*s/gprof-collect", (int) (strrchr (library, '/') - library),
              library);
}

/* Closes FD. */
static bool
run_collector (const char *mode, const char *file, int fd)
{
  char *arguments[] = { collector, (char *) mode, (char *) file, NULL };
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t none;
  pid_t pid;

  sigemptyset (&none);
  posix_spawnattr_init (&attributes);
  posix_spawnattr_setsigmask (&attributes, &none);
  /* A session of its own keeps the terminal's Ctrl-C from it. */
  posix_spawnattr_setflags (&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
  posix_spawn_file_actions_init (&actions);
  posix_spawn_file_actions_adddup2 (&actions, fd, GPROF_COLLECT_FD);
  posix_spawn_file_actions_addclosefrom_np (&actions, GPROF_COLLECT_FD + 1);
  posix_spawn_file_actions_addopen (&actions, STDIN_FILENO, "/", O_RDONLY, 0);
  posix_spawn_file_actions_addopen (&actions, STDOUT_FILENO, "/", O_RDONLY, 0);

  int error = posix_spawn (&pid, collector, &actions, &attributes, arguments, collector_environment);
  posix_spawn_file_actions_destroy (&actions);
  posix_spawnattr_destroy (&attributes);
  gprof_proc_close (fd);
  if (error != 0)
    complain (collector, error);
  while (error == 0 && waitpid (pid, NULL, 0) < 0 && errno == EINTR)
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
  snprintf (gatherer, sizeof gatherer, "%s", secure_getenv (GPROF_SHUTDOWN_VARIABLE) ?: "");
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

  int listener = gprof_handoff_listen (gatherer);
  if (listener < 0)
    complain ("cannot listen for rings", errno);
  else if (run_collector ("--listen", pattern, listener))
    export_variable (GPROF_SHUTDOWN_VARIABLE, gatherer);
}

void
gprof_shutdown_prepare (void)
{
  const char *file = secure_getenv (FILE_VARIABLE);
  char folder[PATH_MAX] = "";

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

  find_collector ();
  keep_environment ();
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
  int connection = gprof_handoff_send_to (gatherer, &(GprofHandoffMessage){ GPROF_HANDOFF_FINISH }, -1);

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
