#include "bench.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

gboolean bench_quick;

void
bench_init (int *argc, char **argv, const char *title)
{
  int kept = 1;

  for (int i = 1; i < *argc; i++)
    if (g_str_equal (argv[i], "--quick"))
      bench_quick = TRUE;
    else
      argv[kept++] = argv[i];
  argv[kept] = NULL;
  *argc = kept;

  setvbuf (stdout, NULL, _IOLBF, 0);
  printf ("%s: median (least to most)%s\n", title, bench_quick ? ", from a quick run" : "");
}

double
bench_now (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

static int
compare_doubles (const void *a, const void *b)
{
  double first = *(const double *) a, second = *(const double *) b;

  return (first > second) - (first < second);
}

BenchResult
bench_summarize (double *values, gsize length)
{
  qsort (values, length, sizeof *values, compare_doubles);
  return (BenchResult){ (values[(length - 1) / 2] + values[length / 2]) / 2, values[0], values[length - 1] };
}

void
bench_run (BenchCase *cases, gsize n_cases, guint rounds)
{
  if (bench_quick)
    rounds = 1;

  g_autofree double *values = g_new (double, n_cases *rounds);
  for (guint round = 0; round < rounds; round++)
    for (gsize i = 0; i < n_cases; i++)
      values[i * rounds + round] = cases[i].measure (cases[i].data);
  for (gsize i = 0; i < n_cases; i++)
    cases[i].result = bench_summarize (&values[i * rounds], rounds);
}

static double
read_status_bytes (const char *key)
{
  g_autofree char *status = NULL;

  g_assert_true (g_file_get_contents ("/proc/self/status", &status, NULL, NULL));
  return g_ascii_strtod (strstr (status, key) + strlen (key), NULL) * 1024;
}

void
bench_run_apart (void (*work) (gpointer data, gpointer result), gpointer data, gpointer result, gsize size)
{
  int ends[2], status;

  g_assert_no_errno (pipe2 (ends, O_CLOEXEC));
  pid_t child = fork ();
  if (child == 0)
    {
      work (data, result);
      _exit (write (ends[1], result, size) != (ssize_t) size);
    }
  close (ends[1]);
  g_assert_cmpint (read (ends[0], result, size), ==, size);
  close (ends[0]);
  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  g_assert_cmpint (status, ==, 0);
}

typedef struct
{
  void (*work) (gpointer data);
  gpointer data;
} Job;

static void
measure_peak (gpointer job, gpointer bytes)
{
  double before = read_status_bytes ("VmRSS:");

  ((Job *) job)->work (((Job *) job)->data);
  *(double *) bytes = read_status_bytes ("VmHWM:") - before;
}

double
bench_peak_memory (void (*work) (gpointer data), gpointer data)
{
  double bytes;

  /* Freed memory that is still resident would hide what the work takes. A child's peak starts afresh. */
  malloc_trim (0);
  bench_run_apart (measure_peak, &(Job){ work, data }, &bytes, sizeof bytes);
  return bytes;
}

static void
print_figures (const char *name, BenchResult result, const char *unit)
{
  int decimals = result.median < 10 ? 2 : result.median < 1000;

  printf ("  %-44s %9.*f %-3s (%.*f to %.*f)", name, decimals, result.median, unit, decimals, result.min,
          decimals, result.max);
}

static void
print_verdict (double value, double aim)
{
  if (aim > 0)
    printf ("  aim %.3g or less: %s", aim, value <= aim ? "met" : "MISSED");
  putchar ('\n');
}

void
bench_print (const char *name, BenchResult result, const char *unit)
{
  bench_print_aim (name, result, unit, 0);
}

void
bench_print_aim (const char *name, BenchResult result, const char *unit, double aim)
{
  print_figures (name, result, unit);
  print_verdict (result.median, aim);
}

void
bench_print_ratio (const char *name, BenchResult result, const char *unit, BenchResult yardstick, double aim)
{
  print_figures (name, result, unit);
  printf ("  ratio %.3g", result.median / yardstick.median);
  print_verdict (result.median / yardstick.median, aim);
}
