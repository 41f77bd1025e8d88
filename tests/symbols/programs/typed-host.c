/* Uses typed.c in the way that its first argument names. With -DLINKED it links libgprof. */

#include <dlfcn.h>
#include <gio/gio.h>
#include <sys/wait.h>

#include "tests/support/work.h"

#ifdef LINKED
#include <gprof.h>
#endif

typedef void (*Method) (void);

void use_types (void);
Method make_late_class (void);
void make_plain_class (const char *name);

static void *library;
static GType plugin_type;

static gboolean
load (GTypeModule *module)
{
  library = dlopen (module->name, RTLD_NOW);
  plugin_type = ((GType (*) (GTypeModule *)) dlsym (library, "register_plugin")) (module);
  return TRUE;
}

static void
unload (GTypeModule *module)
{
  dlclose (library);
}

static void
module_class_init (GTypeModuleClass *class)
{
  class->load = load;
  class->unload = unload;
}

/* Up to GLib 2.82, each is unloaded with its class, and the next takes its addresses. */
static void
use_plugins (void)
{
  GType type = g_type_register_static_simple (G_TYPE_TYPE_MODULE, "Module", sizeof (GTypeModuleClass),
                                              (gpointer) module_class_init, sizeof (GTypeModule), NULL, 0);
  GTypeModule *modules[] = { g_object_new (type, NULL), g_object_new (type, NULL) };

  g_type_module_set_name (modules[0], "./First.so");
  g_type_module_set_name (modules[1], "./Second.so");
  for (int i = 0; i < 1000; i++)
    {
      g_type_module_use (modules[i % 2]);

      GObjectClass *class = g_type_class_ref (plugin_type);
      for (int j = 0; j < (i < 2 ? 15 : 0); j++)
        (*(Method *) (class + 1)) ();
      g_type_class_unref (class);
      g_type_module_unuse (modules[i % 2]);
    }
}

static gpointer
make_classes (gpointer count)
{
  for (int i = 0; i < GPOINTER_TO_INT (count); i++)
    {
      g_autofree char *name = g_strdup_printf ("T%dx%d", gettid (), i);

      make_plain_class (name);
      g_signal_new ("changed", g_type_from_name (name), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                    0);
      if (i % 8 == 0)
        g_usleep (1000);
    }
  return NULL;
}

static gpointer
use_types_in_thread (gpointer unused)
{
  use_types ();
  return NULL;
}

/* Each child must find the type system unlocked, whatever the watcher was doing. */
static void
fork_often (void)
{
  Method method = make_late_class ();

  for (int i = 0; i < 15; i++)
    method ();
  for (int i = 0; i <= 50; i++)
    {
      int status;

      if (fork () == 0)
        {
          make_classes (GINT_TO_POINTER (1));
          if (i == 50)
            method ();
          exit (0);
        }
      g_assert_true (wait (&status) > 0 && status == 0);
    }
}

static gboolean
freeze (gpointer is_killed)
{
  Method method = make_late_class ();

  for (int i = 0; i < 20; i++)
    method ();
  if (is_killed)
    raise (SIGKILL);
  return G_SOURCE_REMOVE;
}

static gboolean
has_file (const char *path)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);
  const char *name = NULL;

  while (folder != NULL && (name = g_dir_read_name (folder)) != NULL && *name == '.')
    continue;
  return name != NULL;
}

WORK_FUNCTION int
main (int argc, char **argv)
{
  const char *how = argv[1];

#ifdef LINKED
  gprof_profiler_watch_context (gprof_profiler_get_default (), NULL);
#endif
  if (g_str_equal (how, "all"))
    use_types ();
  else if (g_str_equal (how, "exit"))
    make_late_class () ();
  else if (g_str_equal (how, "plugins"))
    use_plugins ();
  else if (g_str_equal (how, "fork"))
    fork_often ();
  else if (g_str_equal (how, "many"))
    {
      freeze (NULL);
      make_classes (GINT_TO_POINTER (4200));
    }
  else if (g_str_equal (how, "threads"))
    {
      GThread *threads[] = { g_thread_new (NULL, make_classes, GINT_TO_POINTER (1000)),
                             g_thread_new (NULL, make_classes, GINT_TO_POINTER (1000)),
                             g_thread_new (NULL, use_types_in_thread, NULL) };

      for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
        g_thread_join (threads[i]);
    }
  else
    {
      g_timeout_add (100, freeze, GINT_TO_POINTER (g_str_equal (how, "kill")));
      while (!has_file ("stalls"))
        {
          g_main_context_iteration (NULL, FALSE);
          g_usleep (1000);
        }
    }
  return 0;
}
