#pragma once

#include "gather/profile/gprof-spans-private.h"

/* Some live bytes or instances. */
typedef struct
{
  gint64 time;
  double amount;
  /* The samples or instances that the amount rests on. */
  guint32 count;
  guint32 stack;
  /* Its index among the heap's blocks or objects. */
  guint32 row;
} GprofSurvivor;

/* What the ages of one site's survivors say about it. */
typedef enum
{
  GPROF_PATTERN_GROWING,
  /* It seems to grow, while the heap as a whole does not. */
  GPROF_PATTERN_REPLACING,
  GPROF_PATTERN_EARLY,
  GPROF_PATTERN_SETTLED,
  GPROF_PATTERN_RECENT,
  GPROF_PATTERN_UNCLEAR,
  GPROF_PATTERN_FREED,
} GprofPattern;

#define GPROF_N_AGES 12

typedef struct
{
  GprofPattern pattern;
  /* Of one that grows: how fast, and since when that was measured. */
  double per_second;
  gint64 since;
  /* The amounts from each equal part of the watched time, oldest first. */
  double parts[GPROF_N_AGES];
} GprofAges;

/* The time in which a heap was watched. */
typedef struct
{
  GprofSpan span;
  /* What was allocated until then is no evidence of growth. */
  gint64 warm_up_end;
} GprofWatch;

/* STARTUP_END is that of the process's start-up, or G_MININT64. */
GprofWatch gprof_watch_new (const GprofHeap *heap, gint64 startup_end);
/* Whether growth could have been seen. */
gboolean gprof_watch_is_long_enough (const GprofWatch *self);

/* SURVIVORS is an array of GprofSurvivor, in the order of time. Growth needs MIN_COUNT samples or instances
 * after the warm-up. KEEPS_ALL says that their site is known to free next to nothing. */
GprofAges gprof_ages_measure (const GArray *survivors, const GprofWatch *watch, guint min_count,
                              gboolean keeps_all);

/* The name for programs, and the translated words for people. */
const char *gprof_pattern_get_id (GprofPattern pattern);
const char *gprof_pattern_describe (GprofPattern pattern);
