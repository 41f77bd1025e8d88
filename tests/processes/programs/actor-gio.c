/* The actor with GIO, and with LINKED also with libgprof. */

#include <gio/gio.h>
#include <stdio.h>

#include "actor.h"
#include "tests/support/work.h"

#ifdef LINKED
#include <gprof.h>

static void
finish_capture (GObject *profiler, GAsyncResult *result, gpointer is_done)
{
  g_autoptr (GError) error = NULL;

  gprof_gather_finish (GPROF_PROFILER (profiler), result, &error);
  g_assert_no_error (error);
  g_atomic_int_inc ((int *) is_done);
}

static int n_begun, n_captured;

static void
begin_capture (const char *path)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);

  n_begun++;
  gprof_gather_async (gprof_profiler_get_default (), "gecko", file, NULL, NULL, finish_capture, &n_captured);
}

static gpointer
mark_for_ever (gpointer unused)
{
  for (;; g_usleep (1000))
    for (int i = 0; i < 20; i++)
      gprof_mark_with_stack ("test", "busy");
  return NULL;
}

/* Each takes about 1 KiB of the ring. */
static void
mark_kibibytes (long count)
{
  g_autofree char *text = g_strnfill (1000, 'x');

  for (long i = 0; i < count; i++)
    gprof_mark_text (GPROF_MARK_DEFAULT, "test", "filler", text);
}

static void
print_memory (const char *wanted)
{
  g_autoptr (GVariant) report = gprof_profiler_dup_memory_report (gprof_profiler_get_default ());
  GVariantIter parts;
  const char *path;
  guint64 bytes;

  for (g_variant_iter_init (&parts, report); g_variant_iter_next (&parts, "(&st&s)", &path, &bytes, NULL);)
    if (g_str_equal (path, wanted))
      printf ("%" G_GUINT64_FORMAT "\n", bytes);
}

static bool
obey_about_profiler (const Command *command)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();

  if (is (command, "follow"))
    g_object_set (profiler, "follow-children", command->number != 0, NULL);
  else if (is (command, "start"))
    g_assert_true (gprof_profiler_start (profiler, NULL));
  else if (is (command, "interval"))
    g_object_set (profiler, "interval", (guint) command->number, NULL);
  else if (is (command, "pause"))
    g_assert_true (gprof_profiler_pause (profiler, NULL));
  else if (is (command, "stop"))
    g_assert_true (gprof_profiler_stop (profiler, NULL));
  else if (is (command, "mark"))
    gprof_mark ("test", command->argument);
  else if (is (command, "fill"))
    mark_kibibytes (command->number);
  else if (is (command, "marking-thread"))
    g_thread_unref (g_thread_new ("marking", mark_for_ever, NULL));
  else if (is (command, "memory"))
    print_memory (command->argument);
  else if (is (command, "begin-capture") || is (command, "capture"))
    begin_capture (command->argument);
  else if (!is (command, "end-capture"))
    return false;

  while ((is (command, "capture") || is (command, "end-capture")) && n_captured < n_begun)
    g_main_context_iteration (NULL, TRUE);
  return true;
}
#endif

static void
run_subprocess (char **argv)
{
  g_autoptr (GSubprocess) child =
      g_subprocess_newv ((const char *const *) argv, G_SUBPROCESS_FLAGS_NONE, NULL);

  require (child != NULL && g_subprocess_wait (child, NULL, NULL), "GSubprocess");
}

static void
print_bus_id (GObject *bus, GAsyncResult *result, gpointer loop)
{
  g_autoptr (GVariant) reply = g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, NULL);

  puts (reply != NULL ? "the bus answered" : "the bus did not answer");
  g_main_loop_quit (loop);
}

static void
call_bus (void)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  g_autoptr (GDBusConnection) bus = g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, NULL);

  require (bus != NULL, "the bus");
  g_dbus_connection_call (bus, "org.freedesktop.DBus", "/", "org.freedesktop.DBus", "GetId", NULL, NULL,
                          G_DBUS_CALL_FLAGS_NONE, G_MAXINT, NULL, print_bus_id, loop);
  g_main_loop_run (loop);
}

static WORK_FUNCTION gboolean
spin_in_callback (gpointer milliseconds)
{
  work_burn_ms (*(const long *) milliseconds);
  return G_SOURCE_REMOVE;
}

/* The first turn lets a preloaded profiler see the loop, and the last ends the stall. */
static void
stall (long milliseconds)
{
  g_main_context_iteration (NULL, FALSE);
  g_idle_add (spin_in_callback, &milliseconds);
  while (g_main_context_iteration (NULL, FALSE))
    ;
}

static void
activate (GApplication *app)
{
  puts ("activated");
  fflush (stdout);
  if (g_getenv ("STAY") != NULL)
    g_application_hold (app);
}

static void
run_application (const char *id)
{
  g_autoptr (GApplication) app = g_application_new (id, G_APPLICATION_DEFAULT_FLAGS);

  g_signal_connect (app, "activate", G_CALLBACK (activate), NULL);
  g_application_run (app, 0, NULL);
}

bool
obey_more (const Command *command)
{
  if (is (command, "subprocess"))
    run_subprocess (command->block);
  else if (is (command, "call-bus"))
    call_bus ();
  else if (is (command, "stall"))
    stall (command->number);
  else if (is (command, "application"))
    run_application (command->argument);
  else
#ifdef LINKED
    return obey_about_profiler (command);
#else
    return false;
#endif
  return true;
}
