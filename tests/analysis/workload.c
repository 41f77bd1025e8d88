/* A program with a planted fault for each question that the analysis answers. It knows nothing of libgprof.
 */

#include <gio/gio.h>
#include <sys/mman.h>

#include "../support/work.h"

#ifndef PARSE_MILLISECONDS
#define PARSE_MILLISECONDS 200
#endif

#define OWN_FRAME __attribute__ ((noinline))
#define PAGE_SIZE 4096

static volatile guint64 sink;

/* By CPU time, so that the amount is the same on any machine. A macro, so that it is the caller's own time.
 */
#define COMPUTE(milliseconds)                                                                                \
  WORK_FOR_MS (milliseconds)                                                                                 \
    for (int step = 0; step < 100000; step++)                                                                \
  sink++

OWN_FRAME static void
parse (void)
{
  COMPUTE (PARSE_MILLISECONDS);
}

OWN_FRAME static void
lay_out (void)
{
  COMPUTE (280);
}

static gboolean
on_timeout (gpointer milliseconds)
{
  g_usleep (1000 * GPOINTER_TO_SIZE (milliseconds));
  return G_SOURCE_REMOVE;
}

static gboolean
release (gpointer application)
{
  g_application_release (application);
  return G_SOURCE_REMOVE;
}

#define SLOW_CALL_MS 1000

/* Nobody answers, since this very thread would have to. */
static void
on_startup (GApplication *application)
{
  GDBusConnection *bus = g_application_get_dbus_connection (application);

  g_assert_null (g_dbus_connection_call_sync (bus, g_dbus_connection_get_unique_name (bus),
                                              "/org/example/Workload", "org.gtk.Actions", "List", NULL, NULL,
                                              0, SLOW_CALL_MS, NULL, NULL));
}

static int
run_application (gboolean starts_slowly, gsize stall)
{
  g_autoptr (GApplication) application =
      g_application_new (starts_slowly ? "org.example.Workload" : NULL, G_APPLICATION_DEFAULT_FLAGS);
  guint startup = starts_slowly ? SLOW_CALL_MS : 0;

  if (starts_slowly)
    g_signal_connect (application, "startup", G_CALLBACK (on_startup), NULL);
  g_signal_connect (application, "activate", G_CALLBACK (g_application_hold), NULL);
  g_timeout_add (startup + 500, on_timeout, GSIZE_TO_POINTER (stall));
  g_timeout_add (startup + 600, release, application);
  return g_application_run (application, 0, NULL);
}

/* Stacks that share little fill a ring quickly. */
OWN_FRAME static void
descend (guint depth, guint32 turns)
{
  if (depth == 0)
    for (int step = 0; step < 5000; step++)
      sink++;
  else if (turns >> depth % 32 & 1)
    {
      descend (depth - 1, turns);
      sink++;
    }
  else
    {
      sink--;
      descend (depth - 1, turns);
    }
  sink++;
}

/* Takes 8 MiB in its first second, and then BYTES_PER_SECOND. */
static void
use_memory (double seconds, double bytes_per_second)
{
  gint64 start = g_get_monotonic_time ();
  char *memory =
      mmap (NULL, 1 << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  gsize used = 0;

  g_assert_true (memory != MAP_FAILED);
  madvise (memory, 1 << 30, MADV_NOHUGEPAGE);
  for (double elapsed; (elapsed = (g_get_monotonic_time () - start) / 1e6) < seconds;)
    {
      for (; used < MIN (elapsed, 1) * (8 << 20) + elapsed * bytes_per_second; used += PAGE_SIZE)
        memory[used] = 1;
      descend (200, g_random_int ());
    }
}

int
main (int argc, char **argv)
{
  if (argc == 2 && g_str_equal (argv[1], "compute"))
    {
      parse ();
      lay_out ();
    }
  else if (argc == 4 && g_str_equal (argv[1], "leak"))
    use_memory (g_ascii_strtod (argv[2], NULL), g_ascii_strtod (argv[3], NULL));
  else
    return run_application (g_strcmp0 (argv[1], "start-slowly") == 0,
                            g_strcmp0 (argv[1], "stall") == 0 ? 1200 : 0);
  return 0;
}
