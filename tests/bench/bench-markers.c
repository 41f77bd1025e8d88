/* Markers, beside Sysprof's collector and unw_backtrace. Times are the writing thread's own CPU time. */

#include <gio/gunixconnection.h>
#include <gprof.h>
#include <sys/socket.h>
#include <sysprof-capture.h>

#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include "bench.h"
#include "tests/support/work.h"

#define BATCH 10000
#define DEPTH 32
#define ROUNDS 31
#define SYSPROF_RING_SIZE (4 << 20)

/* In libsysprof-capture, but not in its headers. */
void *mapped_ring_buffer_new_reader (size_t size);
int mapped_ring_buffer_get_fd (void *ring);
bool mapped_ring_buffer_drain (void *ring, bool (*callback) (const void *frame, size_t *length, void *data),
                               void *data);

static void *sysprof_ring;
static gint rival_must_stop;

static WORK_FUNCTION void
write_scope (void)
{
  GPROF_SCOPE ("layout", "measure");
}

static WORK_FUNCTION void
write_mark (void)
{
  gprof_mark ("layout", "measure");
}

static WORK_FUNCTION void
write_mark_with_stack (void)
{
  gprof_mark_with_stack ("layout", "measure");
}

static WORK_FUNCTION void
write_sysprof_mark (void)
{
  gint64 start = SYSPROF_CAPTURE_CURRENT_TIME;

  sysprof_collector_mark (start, SYSPROF_CAPTURE_CURRENT_TIME - start, "layout", "measure", NULL);
}

static int n_frames;

static WORK_FUNCTION void
take_backtrace (void)
{
  void *frames[2 * DEPTH];

  n_frames = unw_backtrace (frames, G_N_ELEMENTS (frames));
}

static WORK_FUNCTION double
time_batch (void (*function) (void), int depth)
{
  if (depth > 0)
    return time_batch (function, depth - 1);

  double start = work_cpu_ms ();
  for (guint i = 0; i < BATCH; i++)
    function ();
  return (work_cpu_ms () - start) * 1e6 / BATCH;
}

static int extra_depth;

static WORK_FUNCTION double
measure (gpointer function)
{
  return time_batch (function, extra_depth);
}

static bool
count_frame (const void *frame, size_t *length, void *count)
{
  *length = ((const SysprofCaptureFrame *) frame)->len;
  ++*(guint *) count;
  return true;
}

/* Its ring is emptied between batches, at no cost to it. */
static double
measure_sysprof (gpointer unused)
{
  double result = measure (write_sysprof_mark);
  guint count = 0;

  mapped_ring_buffer_drain (sysprof_ring, count_frame, &count);
  g_assert_cmpuint (count, ==, BATCH);
  return result;
}

static gpointer
write_as_rival (gpointer has_begun)
{
  for (write_scope (), g_atomic_int_set ((gint *) has_begun, TRUE); !g_atomic_int_get (&rival_must_stop);)
    write_scope ();
  return NULL;
}

static double
measure_beside_rival (gpointer unused)
{
  gint has_begun = rival_must_stop = FALSE;
  GThread *rival = g_thread_new ("rival", write_as_rival, &has_begun);

  while (!g_atomic_int_get (&has_begun))
    g_thread_yield ();

  double result = measure (write_scope);
  g_atomic_int_set (&rival_must_stop, TRUE);
  g_thread_join (rival);
  return result;
}

/* Inline, as in a program: a call would cost more than the marker. */
static double
measure_dormant (gpointer is_sysprof)
{
  double start = work_cpu_ms ();

  if (is_sysprof)
    for (guint i = 0; i < 100 * BATCH; i++)
      sysprof_collector_mark (0, 0, "layout", "measure", NULL);
  else
    for (guint i = 0; i < 100 * BATCH; i++)
      gprof_mark ("layout", "measure");
  return (work_cpu_ms () - start) * 1e6 / (100 * BATCH);
}

static gpointer
serve_ring (gpointer fd)
{
  g_autoptr (GSocket) socket = g_socket_new_from_fd (GPOINTER_TO_INT (fd), NULL);
  g_autoptr (GSocketConnection) connection = g_socket_connection_factory_create_connection (socket);
  char request[sizeof "CreatRing"];

  g_assert_cmpint (g_socket_receive (socket, request, sizeof request, NULL, NULL), ==, sizeof request);
  g_assert_true (g_unix_connection_send_fd (G_UNIX_CONNECTION (connection),
                                            mapped_ring_buffer_get_fd (sysprof_ring), NULL, NULL));
  return NULL;
}

/* On a thread of its own, since Sysprof's collector decides once for each thread whether it is dormant. */
static gpointer
compare_recording (gpointer unused)
{
  BenchCase cases[] = {
    { "Sysprof's mark, with its two clock reads", measure_sysprof },
    { "a scope", measure, write_scope },
    { "a scope, with two threads writing", measure_beside_rival },
    { "an instant", measure, write_mark },
    { "unw_backtrace, 32 frames", measure, take_backtrace },
    { "a marker with 32 frames", measure, write_mark_with_stack },
  };

  bench_run (&cases[4], 1, 1);
  extra_depth = DEPTH - n_frames;
  bench_run (cases, G_N_ELEMENTS (cases), 1);
  bench_run (cases, G_N_ELEMENTS (cases), ROUNDS);
  g_assert_cmpint (n_frames, ==, DEPTH);

  bench_print (cases[0].name, cases[0].result, "ns");
  bench_print_ratio (cases[1].name, cases[1].result, "ns", cases[0].result, 0.6);
  bench_print_ratio (cases[2].name, cases[2].result, "ns", cases[0].result, 0.6);
  bench_print (cases[3].name, cases[3].result, "ns");
  bench_print (cases[4].name, cases[4].result, "ns");
  bench_print_ratio (cases[5].name, cases[5].result, "ns", cases[4].result, 1.5);
  return NULL;
}

int
main (int argc, char **argv)
{
  BenchCase dormant[] = { { "Sysprof's dormant mark", measure_dormant, "" },
                          { "a dormant marker", measure_dormant } };
  int control[2];

  bench_init (&argc, argv, "Markers");
  bench_run (dormant, G_N_ELEMENTS (dormant), ROUNDS);
  bench_print (dormant[0].name, dormant[0].result, "ns");
  bench_print_ratio (dormant[1].name, dormant[1].result, "ns", dormant[0].result, 0.1);

  g_assert_no_errno (socketpair (AF_UNIX, SOCK_STREAM, 0, control));
  g_autofree char *number = g_strdup_printf ("%d", control[0]);
  g_setenv ("SYSPROF_CONTROL_FD", number, TRUE);
  sysprof_ring = mapped_ring_buffer_new_reader (SYSPROF_RING_SIZE);
  sysprof_clock_init ();
  g_thread_unref (g_thread_new ("sysprof", serve_ring, GINT_TO_POINTER (control[1])));

  /* As large as Sysprof's, and already in memory like that one. */
  g_object_set (gprof_profiler_get_default (), "buffer-size", (guint64) SYSPROF_RING_SIZE, NULL);
  g_assert_true (gprof_profiler_start (gprof_profiler_get_default (), NULL));
  for (guint i = 0; i < SYSPROF_RING_SIZE / 8; i++)
    write_mark ();
  g_thread_join (g_thread_new ("writer", compare_recording, NULL));
  return 0;
}
