/* The patcher, beside a loader and a fork. */

#include <dlfcn.h>
#include <glib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libgprof/probes/gprof-patch.h"

#define ANSWER (-42)

static const char *plugin_path;
static _Atomic int n_relocations;
static _Atomic gboolean is_over;

static pid_t
answer (void)
{
  return ANSWER;
}

static bool
patch (void)
{
  return gprof_patch_import ("patched-plugin", "getppid", answer);
}

void on_relocation (void);

void
on_relocation (void)
{
  n_relocations++;
  g_assert_false (patch ());
}

static pid_t
ask (void *plugin)
{
  g_assert_nonnull (plugin);
  return ((pid_t (*) (void)) dlsym (plugin, "ask")) ();
}

static void
test_loading (void)
{
  for (int i = 1; i <= 2; i++)
    {
      void *plugin = dlopen (plugin_path, RTLD_NOW);

      g_assert_cmpint (n_relocations, >=, i);
      g_assert_cmpint (ask (plugin), ==, getppid ());
      g_assert_true (patch ());
      g_assert_cmpint (ask (plugin), ==, ANSWER);
      dlclose (plugin);
      g_assert_false (patch ());
    }
}

static void
test_refusals (void)
{
  g_autofree void **heap = g_new0 (void *, 1);

  g_assert_false (gprof_patch_pointer (heap, answer));
  g_assert_null (*heap);
  g_assert_false (gprof_patch_pointer (test_loading, answer));
  g_assert_false (gprof_patch_import ("", "no_such_function", answer));
}

static gpointer
keep_patching (gpointer unused)
{
  while (!is_over)
    {
      patch ();
      g_usleep (10);
    }
  return NULL;
}

static void
beside_patcher (gconstpointer step)
{
  is_over = FALSE;

  GThread *thread = g_thread_new ("patcher", keep_patching, NULL);
  ((void (*) (void)) step) ();
  is_over = TRUE;
  g_thread_join (thread);
}

static void
load_and_unload (void)
{
  for (int i = 0; i < 1000; i++)
    {
      void *plugin = dlopen (plugin_path, RTLD_NOW);
      pid_t found = ask (plugin);

      g_assert_true (found == ANSWER || found == getppid ());
      dlclose (plugin);
    }
}

static void
fork_often (void)
{
  void *plugin = dlopen (plugin_path, RTLD_NOW);

  g_assert_true (patch ());
  for (int i = 0; i < 200; i++)
    {
      pid_t child = fork ();
      int status;

      if (child == 0)
        {
          alarm (20);
          _exit (ask (plugin) == ANSWER && patch () ? 0 : 1);
        }
      g_assert_cmpint (waitpid (child, &status, 0), ==, child);
      g_assert_cmpint (status, ==, 0);
    }
  dlclose (plugin);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  plugin_path = g_canonicalize_filename (argv[1], NULL);
  g_test_add_func ("/patch/a-module-is-patched-only-while-it-is-wholly-loaded", test_loading);
  g_test_add_func ("/patch/only-static-data-is-patched", test_refusals);
  g_test_add_data_func ("/patch/another-thread-may-load-and-unload", load_and_unload, beside_patcher);
  g_test_add_data_func ("/patch/another-thread-may-fork", fork_often, beside_patcher);
  return g_test_run ();
}
