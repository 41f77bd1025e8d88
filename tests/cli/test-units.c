#include <gprof.h>

#include "libgprof/gprof-parse-private.h"

typedef struct
{
  const char *text;
  gint64 value;
} Reading;

typedef struct
{
  const char *text;
  const char *advice;
} Refusal;

static void
test_sizes_are_read_as_typed (void)
{
  static const Reading readings[] = {
    { "16M", 16 << 20 },
    { "16MB", 16 << 20 },
    { "16 MiB", 16 << 20 },
    { "16m", 16 << 20 },
    { " 16\u00a0MiB ", 16 << 20 },
    { "0.5G", 1 << 29 },
    { ".5k", 512 },
    { "64kB", 65536 },
    { "65536", 65536 },
    { "100 B", 100 },
    { "8G", G_GINT64_CONSTANT (8) << 30 },
    { "010K", 10240 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (readings); i++)
    {
      guint64 bytes = 0;

      g_assert_true (gprof_private_parse_size (readings[i].text, &bytes, NULL));
      g_assert_cmpuint (bytes, ==, readings[i].value);
    }
}

static void
test_times_are_read_as_typed (void)
{
  static const Reading readings[] = {
    { "1ms", 1000000 },
    { "0.5s", 500000000 },
    { "500us", 500000 },
    { "500\u00b5s", 500000 },
    { "500 \u03bcs", 500000 },
    { "16.7\u202fms", 16700000 },
    { "2min", 120000000000 },
    { "1H", 3600000000000 },
    { "0.001001s", 1001000 },
    { "250ns", 250 },
    { "0", 0 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (readings); i++)
    {
      gint64 nanoseconds = -1;

      g_assert_true (gprof_private_parse_duration (readings[i].text, &nanoseconds, NULL));
      g_assert_cmpint (nanoseconds, ==, readings[i].value);
    }
}

static void
assert_advice (GError *error, const Refusal *refusal)
{
  g_assert_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION);
  g_assert_true (g_utf8_validate (error->message, -1, NULL));
  if (strstr (error->message, refusal->advice) == NULL)
    g_test_fail_printf ("“%s” lacks “%s”", error->message, refusal->advice);
}

static void
test_unclear_sizes_get_advice (void)
{
  static const Refusal refusals[] = {
    { "", "number" },
    { "M", "number" },
    { "-1M", "negative" },
    { "1,5M", "ambiguous" },
    { "1,024", "ambiguous" },
    { "16 Mbit", "as in 16M" },
    { "1e6", "as in 16M" },
    { "0x100", "as in 16M" },
    { "1.2.3M", "as in 16M" },
    { "16\xff", "as in 16M" },
    { "99999999999999G", "too large" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (refusals); i++)
    {
      g_autoptr (GError) error = NULL;
      guint64 bytes;

      g_assert_false (gprof_private_parse_size (refusals[i].text, &bytes, &error));
      assert_advice (error, &refusals[i]);
    }
}

static void
test_unclear_times_get_advice (void)
{
  g_autofree char *huge = g_strnfill (100000, '9');
  g_autofree char *huge_time = g_strconcat (huge, ".", huge, "s", NULL);
  const Refusal refusals[] = {
    { "5", "needs a unit" }, { "5m", "min" },       { "1kHz", "needs a unit" },  { "0,5s", "ambiguous" },
    { "-1s", "negative" },   { "nan s", "number" }, { "1m30s", "needs a unit" }, { huge_time, "too large" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (refusals); i++)
    {
      g_autoptr (GError) error = NULL;
      gint64 nanoseconds;

      g_assert_false (gprof_private_parse_duration (refusals[i].text, &nanoseconds, &error));
      assert_advice (error, &refusals[i]);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/units/sizes-are-read-as-typed", test_sizes_are_read_as_typed);
  g_test_add_func ("/units/times-are-read-as-typed", test_times_are_read_as_typed);
  g_test_add_func ("/units/unclear-sizes-get-advice", test_unclear_sizes_get_advice);
  g_test_add_func ("/units/unclear-times-get-advice", test_unclear_times_get_advice);
  return g_test_run ();
}
