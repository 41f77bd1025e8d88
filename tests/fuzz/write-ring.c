/* Records one of everything, and prints its own ring as a seed for fuzz-ring.c. */

#include <gprof.h>
#include <stdio.h>

#include "packed-ring.h"
#include "tests/support/work.h"

static gpointer
work (gpointer unused)
{
  GPROF_LABEL ("label");
  GPROF_SCOPE_WITH_STACK ("seed", "scope");

  work_burn_ms (10);
  g_usleep (10000);
  return NULL;
}

static gboolean
stall (gpointer unused)
{
  work (NULL);
  return G_SOURCE_REMOVE;
}

static gpointer
print_ring (gpointer unused)
{
  static UnpackedRing ring;
  GprofRingView view;

  /* Time for the watcher to see the main thread wait. */
  g_usleep (50000);
  g_assert_true (gprof_recorder_begin_reading (&view));
  g_assert_cmpuint ((gsize) view.n_chunks * view.chunk_size, ==, sizeof ring.data);
  memcpy (&ring.tables, view.tables, sizeof ring.tables);
  memcpy (ring.data, view.data, sizeof ring.data);
  ring.until = gprof_now ();
  gprof_recorder_end_reading ();

  for (guint i = 0; i < G_N_ELEMENTS (packed_parts); i++)
    {
      const guint8 *part = (const guint8 *) &ring + packed_parts[i].offset;
      gsize size = packed_parts[i].size;

      while (size > 0 && part[size - 1] == 0)
        size--;
      fwrite (part, 1, size, stdout);
      fputs (PACKED_SEPARATOR, stdout);
    }
  return NULL;
}

static gboolean
print_during_stall (gpointer is_done)
{
  g_thread_join (g_thread_new ("printer", print_ring, NULL));
  *(gboolean *) is_done = TRUE;
  return G_SOURCE_REMOVE;
}

int
main (void)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();
  guint payload = gprof_payload_declare ("Seed", "count:integer,ratio:float,file:path:File", NULL);
  gboolean is_done = FALSE;

  g_assert_cmpuint (payload, !=, 0);
  g_object_set (profiler, "buffer-size", (guint64) PACKED_N_CHUNKS * PACKED_CHUNK_SIZE, "stall", 5000, NULL);
  gprof_profiler_watch_context (profiler, NULL);
  g_assert_true (gprof_profiler_start (profiler, NULL));
  gprof_profiler_set_metadata (profiler, "key", "value");

  gprof_mark_printf ("seed", "message", "%d", 1);
  gprof_mark_values (GPROF_MARK_STACK, "seed", "values", payload,
                     (GprofValue[]){ { .integer = 1 }, { .number = 0.5 }, { .text = "/file" } });
  gprof_interval_begin ("seed", "unfinished");
  gprof_counter_set ("counter", GPROF_UNIT_BYTES, 1);
  gprof_profiler_pause (profiler, NULL);
  gprof_profiler_resume (profiler, NULL);
  g_thread_join (g_thread_new ("worker", work, NULL));

  g_idle_add (stall, NULL);
  g_timeout_add (40, print_during_stall, &is_done);
  while (!is_done)
    g_main_context_iteration (NULL, TRUE);
  return 0;
}
