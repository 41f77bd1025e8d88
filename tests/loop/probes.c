/* Sources of every kind, for the probe that times their dispatches. */

#include <dlfcn.h>
#include <glib-object.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"

static guint n_dispatches;

static WORK_FUNCTION gboolean
work (gpointer unused)
{
  work_burn_ms (g_getenv ("LONG") != NULL ? 40 : 2);
  n_dispatches++;
  return G_SOURCE_REMOVE;
}

static WORK_FUNCTION gboolean
dispatch_bare (GSource *source, GSourceFunc callback, gpointer data)
{
  g_assert_true (callback == NULL && data == NULL);
  g_assert_null (
      g_main_context_find_source_by_funcs_user_data (NULL, (GSourceFuncs *) source->source_funcs, NULL));
  return work (NULL);
}

static WORK_FUNCTION gboolean
call_back (GSource *source, GSourceFunc callback, gpointer data)
{
  return callback (data);
}

static void
dispatch_once (GSource *source, const char *name)
{
  guint wanted = n_dispatches + 1;

  g_source_set_name (source, name);
  g_source_set_priority (source, (int) wanted * 7);
  g_source_attach (source, NULL);
  /* It has been through a turn by the time that it gets a callback. */
  if (g_str_equal (name, "late"))
    {
      g_main_context_iteration (NULL, FALSE);
      g_source_set_callback (source, work, NULL, NULL);
    }
  g_source_set_ready_time (source, 0);
  while (n_dispatches < wanted)
    g_main_context_iteration (NULL, TRUE);
  g_source_unref (source);
}

static void
play_kinds (void)
{
  static const GSourceFuncs bare_funcs = { .dispatch = dispatch_bare };
  static GSourceFuncs calling_funcs = { .dispatch = call_back };
  g_autofree GSourceFuncs *heap_funcs = g_memdup2 (&bare_funcs, sizeof bare_funcs);
  GSource *closure = g_idle_source_new ();

  /* Under “gprofctl record”, the watch begins here. */
  g_main_context_iteration (NULL, FALSE);
  dispatch_once (g_source_new ((GSourceFuncs *) &bare_funcs, sizeof (GSource)), "bare");
  dispatch_once (g_source_new (heap_funcs, sizeof (GSource)), "heap");
  dispatch_once (g_source_new (&calling_funcs, sizeof (GSource)), "late");
  g_source_set_closure (closure, g_cclosure_new (G_CALLBACK (work), NULL, NULL));
  dispatch_once (closure, "closure");
}

static void
play_fork (void)
{
  int status;

  play_kinds ();
  if (fork () == 0)
    {
      play_kinds ();
      _exit (0);
    }
  g_assert_true (wait (&status) > 0 && status == 0);
}

static gboolean
keep_source (GSource *source, GSourceFunc callback, gpointer data)
{
  g_assert_true (callback == NULL ? data == NULL : data == source);
  return G_SOURCE_CONTINUE;
}

static gpointer
churn_sources (gpointer is_done)
{
  static GSourceFuncs funcs = { .dispatch = keep_source };
  GSource *sources[300] = { NULL };

  for (guint i = 0; i < 60000 + G_N_ELEMENTS (sources); i++)
    {
      GSource **slot = &sources[i % G_N_ELEMENTS (sources)];

      if (*slot != NULL && i % 3 == 0)
        g_source_set_callback (*slot, work, *slot, NULL);
      if (*slot != NULL)
        g_source_destroy (*slot);
      g_clear_pointer (slot, g_source_unref);
      if (i >= 60000)
        continue;
      *slot = g_source_new (&funcs, sizeof (GSource));
      g_source_set_priority (*slot, (int) i % 50);
      g_source_set_ready_time (*slot, 0);
      g_source_attach (*slot, NULL);
    }
  g_atomic_int_set ((gboolean *) is_done, TRUE);
  return NULL;
}

static void
play_churn (void)
{
  gboolean is_done = FALSE;
  GThread *thread = g_thread_new ("churn", churn_sources, &is_done);

  while (!g_atomic_int_get (&is_done))
    g_main_context_iteration (NULL, FALSE);
  g_thread_join (thread);
  for (int i = 0; i < 3; i++)
    g_main_context_iteration (NULL, FALSE);
  play_kinds ();
}

#ifdef LINKED
static gboolean
is_patched (void)
{
  g_autoptr (GSource) source = g_idle_source_new ();
  Dl_info info;

  g_source_set_callback (source, work, NULL, NULL);
  play_kinds ();
  return dladdr (source->callback_funcs->get, &info) != 0 && strstr (info.dli_fname, "libglib") == NULL;
}

static void
play_switching (void)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();
  g_autofree char *probes = NULL;

  g_assert_false (is_patched ());
  g_object_set (profiler, "probes", "-all,+frames", NULL);
  g_object_get (profiler, "probes", &probes, NULL);
  g_assert_cmpstr (probes, ==, "-main-loop,-types,-python,-gjs,-waits,-dbus-calls,-origins");
  g_assert_true (gprof_profiler_start (profiler, NULL));
  g_assert_false (is_patched ());

  g_object_set (profiler, "probes", NULL, NULL);
  g_assert_true (gprof_profiler_stop (profiler, NULL) && gprof_profiler_start (profiler, NULL));
  g_assert_true (is_patched ());

  g_object_set (profiler, "probes", probes, NULL);
  g_assert_true (gprof_profiler_stop (profiler, NULL) && gprof_profiler_start (profiler, NULL));
  g_assert_true (is_patched ());
}
#endif

int
main (int argc, char **argv)
{
  static const Scene scenes[] = {
    { "kinds", play_kinds },
    { "fork", play_fork },
    { "churn", play_churn },
#ifdef LINKED
    { "switching", play_switching },
#endif
    { NULL },
  };

  return play_scene (scenes, argv[1]);
}
