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
  GPROF_SUBJECT_HEAP,
  GPROF_SUBJECT_OBJECTS,
  /* Compared, but no limit can name them. */
  GPROF_SUBJECT_WAIT,
  GPROF_SUBJECT_SITE,
} GprofSubject;

typedef enum
{
  GPROF_FIGURE_COUNT,
  GPROF_FIGURE_LATE,
  GPROF_FIGURE_LIVE,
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
  /* The marker, the function, the type, or the signature of a group of stalls. */
  char *name;
  GprofFigure figure;
  gboolean fails_above;
  gboolean fails_at;
  /* A count, bytes or nanoseconds. */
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

typedef enum
{
  GPROF_QUANTITY_TIME,
  GPROF_QUANTITY_COUNT,
  GPROF_QUANTITY_BYTES,
} GprofQuantity;

static inline GprofQuantity
gprof_figure_get_quantity (GprofSubject subject, GprofFigure figure)
{
  if (figure == GPROF_FIGURE_LIVE)
    return subject == GPROF_SUBJECT_OBJECTS ? GPROF_QUANTITY_COUNT : GPROF_QUANTITY_BYTES;
  return gprof_figure_is_count (figure) ? GPROF_QUANTITY_COUNT : GPROF_QUANTITY_TIME;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofLimit, gprof_limit_free)
