/* Programs that keep the loader and the allocator busy. Plugins are found by the program's $ORIGIN run path.
 */

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include "scenario.h"

static void *
load (const char *name)
{
  void *plugin = dlopen (name, RTLD_NOW);

  CHECK (plugin != NULL);
  return plugin;
}

static void *
load_twin (const char *name)
{
  char file[64];

  snprintf (file, sizeof file, "lib%s-%s.so", name, variant);
  return load (file);
}

static WORK_FUNCTION double
run_twin (void *plugin, double milliseconds)
{
  double (*run) (double) = dlsym (plugin, "run");

  return run (milliseconds);
}

static void
load_and_unload (void)
{
  void *plugin = load ("libalpha-sha1.so");

  run_twin (plugin, 0);
  CHECK (dlclose (plugin) == 0);
}

static int
ignore_module (struct dl_phdr_info *module, size_t size, void *data)
{
  return 0;
}

static void
list_modules (void)
{
  dl_iterate_phdr (ignore_module, NULL);
}

static void
take_backtrace (void)
{
  void *frames[16];

  CHECK (backtrace (frames, LENGTH (frames)) >= 3);
}

static void
throw_exception (void)
{
  static bool (*throw_and_catch) (void);

  if (throw_and_catch == NULL)
    throw_and_catch = dlsym (load ("libthrower.so"), "throw_and_catch");
  CHECK (throw_and_catch ());
}

static void
allocate (void)
{
  void *volatile memory = malloc (100000);

  free (memory);
}

static const struct Chore
{
  const char *name;
  void (*function) (void);
} chores[] = {
  { "dlopen", load_and_unload }, { "phdr", list_modules }, { "backtrace", take_backtrace },
  { "throw", throw_exception },  { "malloc", allocate },
};

static WORK_FUNCTION void *
repeat_chore (void *data)
{
  const struct Chore *chore = data;

  name_thread (chore->name);
  WORK_FOR_MS (100)
    for (int i = 0; i < 50; i++)
      chore->function ();
  return NULL;
}

SCENARIO (hold_libc_locks)
{
  pthread_t threads[LENGTH (chores)];

  for (size_t i = 0; i < LENGTH (chores); i++)
    threads[i] = start_thread (repeat_chore, (void *) &chores[i]);
  for (size_t i = 0; i < LENGTH (chores); i++)
    pthread_join (threads[i], NULL);
}

SCENARIO (swap_libraries)
{
  void *address = NULL;

  for (int i = 0; i < 4; i++)
    {
      void *plugin = load_twin (i % 2 == 0 ? "alpha" : "omega");

      say ("same-address", address == dlsym (plugin, "run"));
      address = dlsym (plugin, "run");
      say (i % 2 == 0 ? "spin_in_alpha" : "spin_in_omega", run_twin (plugin, 75));
      CHECK (dlclose (plugin) == 0);
    }
}

/* The test has put the two files there. */
SCENARIO (change_library_on_disk)
{
  void *plugin = load ("./plugin.so");

  if (is_variant ("replace-later"))
    run_twin (plugin, 20);
  CHECK ((is_variant ("delete") ? unlink ("plugin.so") : rename ("newer.so", "plugin.so")) == 0);
  run_twin (plugin, 40);
}

static pthread_barrier_t has_loaded;
static void (*mark) (const char *category, const char *name);

static void *
work_once_loaded (void *unused)
{
  name_thread ("older");
  pthread_barrier_wait (&has_loaded);
  ordinary_work (40);
  return NULL;
}

static void
mark_at_exit (void)
{
  mark ("test", "atexit");
}

/* The older thread's first contact with libgprof, and with the new modules' TLS, is a tick. */
SCENARIO (load_profiler_late)
{
  pthread_barrier_init (&has_loaded, NULL, 2);
  /* This one runs after the recorder's own. */
  atexit (mark_at_exit);

  pthread_t older = start_thread (work_once_loaded, NULL);
  load ("libalpha-sha1.so");
  void *plugin = load ("libmarking.so");
  load ("libomega-sha1.so");
  mark = dlsym (plugin, "gprof_mark");
  CHECK (dlclose (plugin) == 0);
  atexit (mark_at_exit);

  pthread_barrier_wait (&has_loaded);
  pthread_join (older, NULL);
}
