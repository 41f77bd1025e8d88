#pragma once

#include <gio/gio.h>

/* Follows a long job, on the job's own thread. The monitor and any of its members may be NULL. */
typedef struct
{
  GCancellable *cancellable;
  /* STAGE is "decode", "symbolicate", "download" or "export"; FRACTION is of that stage. */
  void (*progress) (const char *stage, double fraction, gpointer data);
  /* Something that the user should hear of, although the job goes on. MESSAGE is translated. */
  void (*warn) (const char *message, gpointer data);
  gpointer data;
} GprofMonitor;

static inline GCancellable *
gprof_monitor_get_cancellable (const GprofMonitor *self)
{
  return self != NULL ? self->cancellable : NULL;
}

static inline void
gprof_monitor_progress (const GprofMonitor *self, const char *stage, double fraction)
{
  if (self != NULL && self->progress != NULL)
    self->progress (stage, fraction, self->data);
}

static inline void
gprof_monitor_warn (const GprofMonitor *self, const char *message)
{
  if (self != NULL && self->warn != NULL)
    self->warn (message, self->data);
}
