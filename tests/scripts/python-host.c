/* Loads the libpython that it is given from its main loop, as a plugin system would, and then runs a script.
 */

#include <dlfcn.h>
#include <glib.h>

static char **arguments;
static void *python;
static gboolean is_done;

static gboolean
run_script (gpointer unused)
{
  int (*run) (const char *) = dlsym (python, "PyRun_SimpleString");
  int (*finalize) (void) = dlsym (python, "Py_FinalizeEx");

  if (run (arguments[2]) != 0 || finalize () != 0)
    g_error ("The script failed");
  dlclose (python);
  is_done = TRUE;
  return G_SOURCE_REMOVE;
}

static gboolean
load_python (gpointer unused)
{
  python = dlopen (arguments[1], RTLD_NOW | RTLD_LOCAL);
  if (python == NULL)
    g_error ("%s", dlerror ());

  void (*initialize) (void) = dlsym (python, "Py_Initialize");
  int (*run) (const char *) = dlsym (python, "PyRun_SimpleString");
  initialize ();
  run ("sum(range(5000000))");
  g_timeout_add (20, run_script, NULL);
  return G_SOURCE_REMOVE;
}

int
main (int argc, char **argv)
{
  arguments = argv;
  g_timeout_add (20, load_python, NULL);
  while (!is_done)
    g_main_context_iteration (NULL, TRUE);

  /* Ticks go on arriving after the interpreter has gone. */
  for (clock_t start = clock (); clock () - start < CLOCKS_PER_SEC / 20;)
    ;
  return 0;
}
