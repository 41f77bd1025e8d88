/* The main thread's one step in a capture: pause sampling and collect the metadata. */

#include "gprof-snapshot-private.h"

#include <unistd.h>

#include "libgprof/gprof-profiler-private.h"

#define PATIENCE (250 * G_TIME_SPAN_MILLISECOND)

struct _GprofSnapshot
{
  GMutex lock;
  GCond taken;
  gint64 deadline;
  GSource *request;

  /* NULL until the step is taken; the first to finish it wins. */
  GVariant *metadata;
  gint64 until;
  gboolean is_stale;
};

/* Keeps a handler of ::collect-metadata that asks for a capture from calling itself. */
static _Thread_local gboolean is_taking_step;

static void
clear (gpointer data)
{
  GprofSnapshot *self = data;

  g_clear_pointer (&self->metadata, g_variant_unref);
  g_cond_clear (&self->taken);
  g_mutex_clear (&self->lock);
}

static void
release (gpointer data)
{
  g_atomic_rc_box_release_full (data, clear);
}

static void
take_step (GprofSnapshot *self, gboolean on_main_thread)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();
  gboolean was_taking_step = is_taking_step;

  is_taking_step = TRUE;
  gint64 until = gprof_profiler_hold (profiler);
  g_autoptr (GVariant) metadata = g_variant_take_ref (
      on_main_thread ? gprof_profiler_collect_metadata (profiler) : gprof_profiler_dup_metadata (profiler));
  gprof_profiler_release (profiler);
  is_taking_step = was_taking_step;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  if (self->metadata != NULL)
    return;
  self->metadata = g_steal_pointer (&metadata);
  self->until = until;
  self->is_stale = !on_main_thread;
  g_cond_signal (&self->taken);
}

static gboolean
answer_request (gpointer data)
{
  take_step (data, TRUE);
  return G_SOURCE_REMOVE;
}

/* The main thread is the one that runs the default context, or the process's first while none does. */
static gboolean
acquire_if_main_thread (GMainContext *context)
{
  return (g_main_context_is_owner (context) || gettid () == getpid ()) && g_main_context_acquire (context);
}

GprofSnapshot *
gprof_private_snapshot_request (void)
{
  GprofSnapshot *self = g_atomic_rc_box_new0 (GprofSnapshot);
  GMainContext *context = g_main_context_default ();

  g_mutex_init (&self->lock);
  g_cond_init (&self->taken);
  self->deadline = g_get_monotonic_time () + PATIENCE;

  if (!is_taking_step && acquire_if_main_thread (context))
    {
      take_step (self, TRUE);
      g_main_context_release (context);
      return self;
    }

  self->request = g_idle_source_new ();
  g_source_set_static_name (self->request, "[libgprof] collect metadata");
  g_source_set_priority (self->request, G_PRIORITY_HIGH);
  g_source_set_callback (self->request, answer_request, g_atomic_rc_box_acquire (self), release);
  g_source_attach (self->request, context);
  return self;
}

static void
withdraw_request (GprofSnapshot *self)
{
  if (self->request != NULL)
    g_source_destroy (self->request);
  g_clear_pointer (&self->request, g_source_unref);
}

void
gprof_private_snapshot_free (GprofSnapshot *self)
{
  withdraw_request (self);
  release (self);
}

GVariant *
gprof_snapshot_wait (GprofSnapshot *self, gint64 *until, gboolean *is_stale)
{
  g_mutex_lock (&self->lock);
  while (self->metadata == NULL && g_cond_wait_until (&self->taken, &self->lock, self->deadline))
    continue;
  gboolean is_late = self->metadata == NULL;
  g_mutex_unlock (&self->lock);

  withdraw_request (self);
  if (is_late)
    take_step (self, FALSE);
  *until = self->until;
  *is_stale = self->is_stale;
  return self->metadata;
}
