/* Uses each macro once, with awkward values too. It is also compiled as C++, and with GPROF_DISABLE. */

#include <gprof.h>
#include <math.h>

#include "tests/support/work.h"

static WORK_FUNCTION void
read_file (guint payload)
{
  GprofValue values[2];

  values[0].text = "/etc/hosts";
  values[1].integer = 4096;
  gprof_mark_values (GPROF_MARK_STACK, "io", "read", payload, values);
}

static void
write_awkward_markers (void)
{
  static char huge[1 << 20];

  memset (huge, 'x', sizeof huge - 1);
  const char *const names[] = { NULL, "", huge, "cut \xe2\x82", "\x01</script>\"\n" };
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      GPROF_SCOPE (names[i], names[i]);
      GPROF_LABEL (names[i]);

      gprof_mark_text (GPROF_MARK_STACK, names[i], names[i], names[i]);
      gprof_counter_set (names[i], GPROF_UNIT_NUMBER, i);
      gprof_counter_set (names[i], GPROF_UNIT_NUMBER, NAN);
    }
  gprof_interval_end (12345);
}

int
main (void)
{
  guint payload = gprof_payload_declare ("FileRead", "file:path, size:bytes", NULL);
  guint64 interval = gprof_interval_begin ("test", "run");
  guint label = gprof_label_push ("all");
  int only_for_a_marker = 7;

  g_log_set_writer_func (gprof_log_writer, NULL, NULL);
  gprof_counter_set ("items", GPROF_UNIT_NUMBER, 1);
  work_burn_ms (60);
  {
    GPROF_SCOPE_WITH_STACK ("test", "scope");

    gprof_mark ("test", "instant");
    gprof_mark_with_stack ("test", "stacked");
    gprof_mark_printf ("test", "text", "%d apples", only_for_a_marker);
    gprof_mark_printf_full (GPROF_MARK_STACK, "test", "more text", "%s", "pears");
    gprof_mark_variant (GPROF_MARK_DEFAULT, "io", "variant", payload, g_variant_new ("(si)", "/tmp", 1));
    gprof_mark_log (G_LOG_LEVEL_INFO, NULL, 0);
    read_file (payload);
  }
  gprof_counter_set ("items", GPROF_UNIT_NUMBER, 5);
  write_awkward_markers ();
  work_burn_ms (60);
  gprof_label_pop (label);
  gprof_interval_end (interval);
  g_print ("%d\n", gprof_is_recording () ? 1 : 0);
  return 0;
}
