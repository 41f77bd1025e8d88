#pragma once

#include <glib.h>

typedef enum
{
  GPROF_SUBJECT_STALLS,
  GPROF_SUBJECT_FRAMES,
  GPROF_SUBJECT_STARTUP,
  GPROF_SUBJECT_CPU,
  GPROF_SUBJECT_MARKER,
  GPROF_SUBJECT_FUNCTION,
  GPROF_SUBJECT_GROUP,
  GPROF_SUBJECT_STARVATION,
  /* Compared, but no limit can name it. */
  GPROF_SUBJECT_WAIT,
} GprofSubject;

typedef enum
{
  GPROF_FIGURE_COUNT,
  GPROF_FIGURE_LATE,
  GPROF_FIGURE_SELF,
  GPROF_FIGURE_TOTAL,
  GPROF_FIGURE_P50,
  GPROF_FIGURE_P95,
  GPROF_FIGURE_WORST,
} GprofFigure;

/* What a gate fails on, such as frames.p95>16ms. */
typedef struct
{
  char *text;
  GprofSubject subject;
  /* The marker, the function, or the signature of a group of stalls. */
  char *name;
  GprofFigure figure;
  gboolean fails_above;
  gboolean fails_at;
  /* A count, or nanoseconds. */
  gint64 value;
} GprofLimit;

GprofLimit *gprof_limit_parse (const char *text, GError **error);
void gprof_limit_free (GprofLimit *self);

const char *gprof_subject_get_id (GprofSubject subject);
const char *gprof_figure_get_id (GprofFigure figure);

static inline gboolean
gprof_figure_is_count (GprofFigure figure)
{
  return figure == GPROF_FIGURE_COUNT || figure == GPROF_FIGURE_LATE;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofLimit, gprof_limit_free)
