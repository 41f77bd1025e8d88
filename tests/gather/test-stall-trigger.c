#include "gather/capture/gprof-stall-saver-private.h"
#include "helpers.h"

#define MS G_GINT64_CONSTANT (1000000)

typedef struct
{
  gint64 start;
  gint64 end;
} Span;

/* Polls every second until STOP. Times are in ms, and the result has “time<since” for each capture. */
static char *
play (const Span *stalls, gsize n_stalls, gint64 stop)
{
  GString *log = g_string_new (NULL);
  GprofStallTrigger trigger = { 0 };

  for (gint64 now = 1000; now <= stop; now += 1000)
    {
      GprofLatestStall latest = { 0 };
      gint64 since;

      for (gsize i = 0; i < n_stalls && stalls[i].start < now; i++)
        latest =
            (GprofLatestStall){ i + 1, stalls[i].start * MS, stalls[i].end <= now ? stalls[i].end * MS : 0 };
      if (gprof_stall_is_due (&trigger, &latest, now * MS, now == stop, &since))
        g_string_append_printf (log, "%d<%d ", (int) now, (int) (since / MS));
    }
  return g_strchomp (g_string_free (log, FALSE));
}

#define assert_captures(expected, stop, ...)                                                                 \
  G_STMT_START                                                                                               \
  {                                                                                                          \
    const Span stalls[] = { __VA_ARGS__ };                                                                   \
    g_autofree char *log = play (stalls, G_N_ELEMENTS (stalls), stop);                                       \
    g_assert_cmpstr (log, ==, expected);                                                                     \
  }                                                                                                          \
  G_STMT_END

static void
test_stall_is_captured_with_the_seconds_around_it (void)
{
  assert_captures ("", 60000, { 70000, 70100 });
  assert_captures ("12000<7200", 60000, { 10200, 10300 });
}

static void
test_hang_is_captured_at_once_and_at_its_end (void)
{
  assert_captures ("12000<7200 60000<7200", 60000, { 10200, G_MAXINT32 });
  assert_captures ("12000<7200 41000<7200", 60000, { 10200, 40000 });
  assert_captures ("12000<7200 22000<7200", 60000, { 10200, 20200 }, { 20400, 20500 });
}

static void
test_hang_does_not_wait_for_the_gap (void)
{
  assert_captures ("12000<7200 15000<10200 22000<10200", 60000, { 10200, 10300 }, { 13200, 17000 });
}

static void
test_stall_soon_after_a_capture_waits_for_the_next (void)
{
  assert_captures ("12000<7200 22000<10200", 60000, { 10200, 10300 }, { 13200, 13300 }, { 16200, 16300 });
}

static void
test_run_of_stalls_does_not_put_off_the_capture (void)
{
  assert_captures ("16000<7500 26000<13500", 60000, { 10500, 10600 }, { 11500, 11600 }, { 12500, 12600 },
                   { 13500, 13600 }, { 14500, 14600 }, { 15500, 15600 }, { 16500, 16600 });
}

static void
test_hang_that_began_during_a_capture_gets_its_own (void)
{
  assert_captures ("12000<7200 22000<10200 23000<18500 60000<18500", 60000, { 10200, 10300 },
                   { 13200, 13300 }, { 21500, G_MAXINT32 });
}

static void
test_end_of_the_recording_saves_what_waits (void)
{
  assert_captures ("11000<7200", 11000, { 10200, 10300 });
}

int
main (int argc, char **argv)
{
  helpers_init (&argc, &argv);
  add_case ("/stall-trigger/stall-is-captured-with-the-seconds-around-it",
            test_stall_is_captured_with_the_seconds_around_it);
  add_case ("/stall-trigger/hang-is-captured-at-once-and-at-its-end",
            test_hang_is_captured_at_once_and_at_its_end);
  add_case ("/stall-trigger/hang-does-not-wait-for-the-gap", test_hang_does_not_wait_for_the_gap);
  add_case ("/stall-trigger/stall-soon-after-a-capture-waits-for-the-next",
            test_stall_soon_after_a_capture_waits_for_the_next);
  add_case ("/stall-trigger/run-of-stalls-does-not-put-off-the-capture",
            test_run_of_stalls_does_not_put_off_the_capture);
  add_case ("/stall-trigger/hang-that-began-during-a-capture-gets-its-own",
            test_hang_that_began_during_a_capture_gets_its_own);
  add_case ("/stall-trigger/end-of-the-recording-saves-what-waits",
            test_end_of_the_recording_saves_what_waits);
  return g_test_run ();
}
