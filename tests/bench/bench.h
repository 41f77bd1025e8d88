#pragma once

#include <glib.h>

/* Set by --quick: do just enough to see that the benchmark works. */
extern gboolean bench_quick;

typedef struct
{
  double median;
  double min;
  double max;
} BenchResult;

typedef struct
{
  const char *name;
  /* Measures once, and returns the figure in any unit. */
  double (*measure) (gpointer data);
  gpointer data;
  BenchResult result;
} BenchCase;

/* Takes --quick out of the arguments, and prints the heading. */
void bench_init (int *argc, char **argv, const char *title);

/* Nanoseconds on the monotonic clock. */
double bench_now (void);

/* Measures every case in turn, ROUNDS times or once when quick, so that noise falls on all alike. */
void bench_run (BenchCase *cases, gsize n_cases, guint rounds);

/* Sorts VALUES. */
BenchResult bench_summarize (double *values, gsize length);

/* Runs WORK in a forked child, and brings back the SIZE bytes that it leaves in RESULT. */
void bench_run_apart (void (*work) (gpointer data, gpointer result), gpointer data, gpointer result,
                      gsize size);

/* How many bytes WORK adds to the resident memory at its peak. It runs in a forked child. */
double bench_peak_memory (void (*work) (gpointer data), gpointer data);

void bench_print (const char *name, BenchResult result, const char *unit);
/* Also says whether the median is at most AIM. */
void bench_print_aim (const char *name, BenchResult result, const char *unit, double aim);
/* Also prints the ratio to YARDSTICK, and whether it is at most AIM, unless that is 0. */
void bench_print_ratio (const char *name, BenchResult result, const char *unit, BenchResult yardstick,
                        double aim);
