/* Programs that the heap probe could harm or miscount. They know nothing of it. The argument names one. */

#include <dlfcn.h>
#include <fcntl.h>
#include <glib-object.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/work.h"

#define N_THREADS 8
#define SIZE 4096

static void *volatile kept[64];
static guint n_kept;

#define KEEPER(name, expression)                                                                             \
  static WORK_FUNCTION void name (void)                                                                      \
  {                                                                                                          \
    void *block = NULL;                                                                                      \
    block = (expression);                                                                                    \
    kept[n_kept++] = block;                                                                                  \
  }

KEEPER (by_malloc_call, malloc (SIZE))
KEEPER (by_calloc_call, calloc (4, SIZE / 4))
KEEPER (by_realloc_call, realloc (kept[--n_kept], SIZE))
KEEPER (by_reallocarray_call, reallocarray (kept[--n_kept], 4, SIZE / 4))
KEEPER (by_memalign_call, memalign (64, SIZE))
KEEPER (by_aligned_alloc_call, aligned_alloc (64, SIZE))
KEEPER (by_posix_memalign_call, posix_memalign (&block, 64, SIZE) == 0 ? block : NULL)
KEEPER (by_glib_call, g_malloc0 (SIZE))
KEEPER (to_be_freed, malloc (SIZE))

/* Each function that is named “by_” leaks one block. */
static void
allocate_in_each_way (void)
{
  static void (*volatile from_data) (void *) = free;
  void (*volatile from_code) (void *) = free;
  void (*volatile from_glib) (void *) = g_free;

  by_malloc_call ();
  by_calloc_call ();
  to_be_freed ();
  by_realloc_call ();
  to_be_freed ();
  by_reallocarray_call ();
  by_memalign_call ();
  by_aligned_alloc_call ();
  by_posix_memalign_call ();
  by_glib_call ();
  for (guint i = 0; i < 4; i++)
    to_be_freed ();
  free (kept[--n_kept]);
  from_data (kept[--n_kept]);
  from_code (kept[--n_kept]);
  from_glib (kept[--n_kept]);
  g_object_unref (g_object_new (G_TYPE_OBJECT, NULL));
  g_assert_true (from_data == from_code);
}

typedef void *(*Swap) (void *block);

/* They are found by this program's run path. */
static Swap
load (const char *name, int flags, void **plugin)
{
  *plugin = dlopen (name, flags);
  if (*plugin == NULL)
    g_error ("%s", dlerror ());
  return dlsym (*plugin, "swap_in_plugin");
}

static void
use_plugin (void)
{
  void *plugin;
  Swap swap = load ("libswapping.so", RTLD_LAZY, &plugin);
  int (*finds_itself) (void) = dlsym (plugin, "finds_itself");

  to_be_freed ();
  kept[0] = swap (kept[0]);
  g_assert_true (finds_itself ());
}

/* The plugin's malloc is bound to its own allocator by its constructor, and its free not yet. */
static void
use_plugin_with_own_allocator (void)
{
  void *plugin;
  Swap swap = load ("libswapping-deep.so", RTLD_LAZY | RTLD_DEEPBIND, &plugin);
  int (*count_own_calls) (void) = dlsym (plugin, "count_own_calls");

  swap (swap (NULL));
  g_assert_cmpint (count_own_calls (), ==, 4);
  by_malloc_call ();
}

static void
use_plugin_with_protected_data (void)
{
  void *plugin;

  to_be_freed ();
  kept[0] = load ("libswapping-protected.so", RTLD_LAZY, &plugin) (kept[0]);
}

static _Atomic gboolean is_over;

static WORK_FUNCTION gpointer
allocate_until_over (gpointer unused)
{
  while (!is_over)
    {
      void *volatile block = malloc (SIZE);

      g_object_unref (g_object_new (G_TYPE_OBJECT, NULL));
      free (block);
    }
  return NULL;
}

static void
beside_threads (GThreadFunc work, guint n_workers)
{
  GThread *threads[N_THREADS], *workers[2];

  /* The class stays, and would be charged to the first thread. */
  g_type_class_ref (G_TYPE_OBJECT);
  for (guint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new (NULL, allocate_until_over, NULL);
  for (guint i = 0; i < n_workers; i++)
    workers[i] = g_thread_new (NULL, work, GUINT_TO_POINTER (i));
  for (guint i = 0; i < n_workers; i++)
    g_thread_join (workers[i]);
  is_over = TRUE;
  for (guint i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);
  by_malloc_call ();
}

/* Each thread's dlsym() has the probe patch while the other is loading. */
static gpointer
load_and_unload (gpointer index)
{
  for (guint i = 0; i < 100; i++)
    {
      void *plugin;
      Swap swap = load (index == NULL ? "libswapping.so" : "libswapping-bound.so", RTLD_LAZY, &plugin);

      free (swap (malloc (SIZE)));
      dlclose (plugin);
    }
  return NULL;
}

static void
load_beside_threads (void)
{
  beside_threads (load_and_unload, 2);
}

static gboolean
succeeds (pid_t child)
{
  int status;

  return waitpid (child, &status, 0) == child && status == 0;
}

static gpointer
fork_often (gpointer unused)
{
  struct flock lock = { F_WRLCK };
  int fd = open ("locked", O_RDWR | O_CREAT, 0600);

  g_assert_cmpint (fcntl (fd, F_SETLK, &lock), ==, 0);
  by_calloc_call ();
  for (guint i = 0; i < 12; i++)
    {
      pid_t child = fork ();

      if (child == 0)
        {
          free (kept[0]);
          by_memalign_call ();
          _exit (fcntl (fd, F_GETLK, &lock) != 0 || lock.l_type != F_WRLCK);
        }
      g_assert_true (succeeds (child));
    }
  return NULL;
}

static void
fork_beside_threads (void)
{
  beside_threads (fork_often, 1);

  /* This runs no handler of fork's. */
  pid_t child = syscall (SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (child == 0)
    {
      free (kept[0]);
      by_aligned_alloc_call ();
      _exit (0);
    }
  g_assert_true (succeeds (child));
}

KEEPER (make_from_deeper, g_object_new (G_TYPE_INITIALLY_UNOWNED, NULL))

/* The last object may have no type yet, so it is freed. */
static WORK_FUNCTION void
get_killed (void)
{
  by_malloc_call ();
  for (guint i = 0; i < 40; i++)
    kept[n_kept++] = g_object_new (G_TYPE_INITIALLY_UNOWNED, NULL);
  make_from_deeper ();
  g_object_unref (kept[--n_kept]);
  raise (SIGKILL);
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    void (*run) (void);
  } hosts[] = {
    { "each-way", allocate_in_each_way },
    { "plugin", use_plugin },
    { "deep-plugin", use_plugin_with_own_allocator },
    { "protected-plugin", use_plugin_with_protected_data },
    { "loading", load_beside_threads },
    { "forking", fork_beside_threads },
    { "killed", get_killed },
  };

  for (guint i = 0; i < G_N_ELEMENTS (hosts); i++)
    if (g_strcmp0 (argv[1], hosts[i].name) == 0)
      {
        hosts[i].run ();
        return 0;
      }
  return 2;
}
