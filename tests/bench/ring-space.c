/* Usage: ring-space SECONDS COMMAND…
 * Prints the average bytes that a tick's sample takes in COMMAND's ring. */

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "gather/processes/gprof-foreign-ring-private.h"
#include "gather/processes/gprof-preloading-private.h"
#include "gather/rings/gprof-chunk-reader-private.h"
#include "libgprof/recorder/gprof-handoff.h"

static void
set_variable (const char *name, const char *value, gpointer unused)
{
  g_setenv (name, value, TRUE);
}

static GprofRingView
receive_ring (int listener)
{
  GprofHandoffMessage message;
  GprofRingView view;
  int ring;

  g_assert_cmpint (poll (&(struct pollfd){ listener, POLLIN }, 1, 60000), ==, 1);
  g_assert_cmpint (gprof_handoff_receive (accept (listener, NULL, NULL), &message, &ring), ==, 1);
  g_assert_null (gprof_foreign_ring_map (ring, &view));
  return view;
}

int
main (int argc, char **argv)
{
  g_auto (GStrv) environment = g_get_environ ();
  static GprofChunkReader reader;
  char name[64];
  int listener = gprof_handoff_listen (name);
  guint n_samples = 0, n_bytes = 0;
  GPid child;

  g_setenv (GPROF_RECORD_VARIABLE, name, TRUE);
  g_setenv ("GPROF_STARTUP", "1", TRUE);
  g_assert_true (gprof_arrange_preload (environment, set_variable, NULL, NULL));
  g_assert_true (g_spawn_async (NULL, argv + 2, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL,
                                NULL, &child, NULL));

  GprofRingView view = receive_ring (listener);
  sleep (strtoul (argv[1], NULL, 10));
  kill (child, SIGKILL);

  g_autoptr (GprofRingCopy) ring = gprof_foreign_ring_copy (&view, 0, gprof_now ());
  for (guint32 i = 0; i < ring->n_chunks; i++)
    for (gprof_chunk_reader_init (&reader, &ring->chunks[i]); gprof_chunk_reader_next (&reader);)
      if (reader.type == GPROF_RECORD_SAMPLE && reader.has_stack &&
          *reader.body.next == GPROF_ACTIVITY_RUNNING)
        {
          n_samples++;
          n_bytes += reader.size;
        }
  g_assert_cmpuint (n_samples, >, 0);
  g_print ("%u\n", (n_bytes + n_samples / 2) / n_samples);
  return 0;
}
