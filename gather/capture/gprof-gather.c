/* The public, asynchronous way to ask for a capture. */

#include "gprof-gather.h"

#include "gprof-capture-private.h"

/* Not a GTask: the first one starts a thread that never ends, and would keep a process alive after its main
 * has called pthread_exit. */
#define GPROF_TYPE_GATHER_RESULT (gprof_gather_result_get_type ())
G_DECLARE_FINAL_TYPE (GprofGatherResult, gprof_gather_result, GPROF, GATHER_RESULT, GObject)

struct _GprofGatherResult
{
  GObject parent_instance;

  GprofProgressFunc progress;
  gpointer progress_data;
  GDestroyNotify progress_destroy;
  GAsyncReadyCallback callback;
  gpointer user_data;
  GMainContext *context;
  /* Carries the news into the caller's context. */
  GSource *messenger;

  GMutex lock;
  /* NULL when the caller has heard the latest. */
  const char *stage;
  double fraction;
  gboolean is_done;
  GError *error;
};

static gpointer
get_user_data (GAsyncResult *result)
{
  return GPROF_GATHER_RESULT (result)->user_data;
}

static GObject *
get_source_object (GAsyncResult *result)
{
  return G_OBJECT (g_object_ref (gprof_profiler_get_default ()));
}

static gboolean
is_tagged (GAsyncResult *result, gpointer tag)
{
  return tag == gprof_gather_async;
}

static void
async_result_init (GAsyncResultIface *iface)
{
  iface->get_user_data = get_user_data;
  iface->get_source_object = get_source_object;
  iface->is_tagged = is_tagged;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (GprofGatherResult, gprof_gather_result, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_ASYNC_RESULT, async_result_init))

static void
gprof_gather_result_finalize (GObject *object)
{
  GprofGatherResult *self = GPROF_GATHER_RESULT (object);

  g_main_context_unref (self->context);
  g_clear_error (&self->error);
  g_mutex_clear (&self->lock);
  G_OBJECT_CLASS (gprof_gather_result_parent_class)->finalize (object);
}

static void
gprof_gather_result_class_init (GprofGatherResultClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gprof_gather_result_finalize;
}

static void
gprof_gather_result_init (GprofGatherResult *self)
{
  g_mutex_init (&self->lock);
  self->context = g_main_context_ref_thread_default ();
}

static gboolean
deliver_news (gpointer data)
{
  GprofGatherResult *self = data;

  g_mutex_lock (&self->lock);
  g_source_set_ready_time (self->messenger, -1);
  const char *stage = g_steal_pointer (&self->stage);
  double fraction = self->fraction;
  gboolean is_done = self->is_done;
  g_mutex_unlock (&self->lock);

  if (stage != NULL)
    self->progress (stage, fraction, self->progress_data);
  if (!is_done)
    return G_SOURCE_CONTINUE;

  if (self->progress_destroy != NULL)
    self->progress_destroy (self->progress_data);
  g_main_context_push_thread_default (self->context);
  if (self->callback != NULL)
    self->callback (G_OBJECT (gprof_profiler_get_default ()), G_ASYNC_RESULT (self), self->user_data);
  g_main_context_pop_thread_default (self->context);
  return G_SOURCE_REMOVE;
}

static gboolean
dispatch_messenger (GSource *source, GSourceFunc callback, gpointer data)
{
  return callback (data);
}

static void
post_progress (const char *stage, double fraction, gpointer data)
{
  GprofGatherResult *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->stage = stage;
  self->fraction = fraction;
  g_source_set_ready_time (self->messenger, 0);
}

static void
post_result (const GprofCaptureResult *result, gpointer data)
{
  g_autoptr (GprofGatherResult) self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->error = result->error != NULL ? g_error_copy (result->error) : NULL;
  self->is_done = TRUE;
  g_source_set_ready_time (self->messenger, 0);
}

/**
 * gprof_gather_with_progress_async:
 * @profiler: the profiler
 * @exporter: (nullable): an exporter's name, or `NULL` to choose by the file's suffix
 * @file: where to write
 * @options: (nullable): an `a{sv}`, which is consumed if it is floating
 * @cancellable: (nullable): a cancellable
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): called about ten
 *   times a second, in the same context as @callback and never after it
 * @progress_data: data for @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async) (closure user_data): called when the capture has ended
 * @user_data: data for @callback
 *
 * Does what [func@Gprof.gather_async] does, and reports progress. Finish it with [func@Gprof.gather_finish].
 *
 * Since: 1.0
 */
void
gprof_gather_with_progress_async (GprofProfiler *profiler, const char *exporter, GFile *file,
                                  GVariant *options, GCancellable *cancellable, GprofProgressFunc progress,
                                  gpointer progress_data, GDestroyNotify progress_destroy,
                                  GAsyncReadyCallback callback, gpointer user_data)
{
  static GSourceFuncs messenger_funcs = { .dispatch = dispatch_messenger };

  g_return_if_fail (GPROF_IS_PROFILER (profiler));
  g_return_if_fail (G_IS_FILE (file));
  g_return_if_fail (options == NULL || g_variant_is_of_type (options, G_VARIANT_TYPE_VARDICT));
  g_return_if_fail (cancellable == NULL || G_IS_CANCELLABLE (cancellable));

  g_autoptr (GVariant) owned_options = options != NULL ? g_variant_ref_sink (options) : NULL;
  g_autoptr (GSource) messenger = g_source_new (&messenger_funcs, sizeof (GSource));
  GprofGatherResult *self = g_object_new (GPROF_TYPE_GATHER_RESULT, NULL);

  self->progress = progress;
  self->progress_data = progress_data;
  self->progress_destroy = progress_destroy;
  self->callback = callback;
  self->user_data = user_data;
  self->messenger = messenger;
  g_source_set_static_name (messenger, "[libgprof] gather result");
  g_source_set_callback (messenger, deliver_news, g_object_ref (self), g_object_unref);
  g_source_attach (messenger, self->context);

  gprof_capture_start (&(GprofCaptureRequest){
      .target = GPROF_CAPTURE_TO_FILE,
      .file = file,
      .exporter = exporter,
      .options = owned_options,
      .cancellable = cancellable,
      .progress = progress != NULL ? post_progress : NULL,
      .done = post_result,
      .data = self,
  });
}

/**
 * gprof_gather_async:
 * @profiler: the profiler
 * @exporter: (nullable): an exporter's name, such as `gecko`, or `NULL` to choose by the file's suffix
 * @file: where to write
 * @options: (nullable): an `a{sv}`, which is consumed if it is floating
 * @cancellable: (nullable): a cancellable
 * @callback: (nullable) (scope async) (closure user_data): called when the capture has ended
 * @user_data: data for @callback
 *
 * Writes what has been recorded until now, without holding up the main thread. Recording goes on.
 *
 * @file appears only when it is whole, and an older one survives any failure. Beside the exporter's own,
 * @options may hold:
 *
 * - `last`: keep only this much of the end. A time is text such as `10s`, or whole microseconds.
 * - `duration`: record for this long first, and keep only that. A profiler that is not recording is started,
 *   and stopped again.
 * - `compress`: use gzip. It is the default when the file's name ends in `.gz`.
 * - `debuginfod`: ask the servers in `DEBUGINFOD_URLS` for missing symbols.
 *
 * Any thread may call this; @callback runs in its thread-default main context. On the main thread,
 * [signal@Gprof.Profiler::collect-metadata] is emitted before it returns, unless there is a `duration`.
 * Captures run in turn, and past 16 at once they fail with `GPROF_ERROR_LIMIT`.
 *
 * Since: 1.0
 */
void
gprof_gather_async (GprofProfiler *profiler, const char *exporter, GFile *file, GVariant *options,
                    GCancellable *cancellable, GAsyncReadyCallback callback, gpointer user_data)
{
  gprof_gather_with_progress_async (profiler, exporter, file, options, cancellable, NULL, NULL, NULL,
                                    callback, user_data);
}

/**
 * gprof_gather_finish:
 * @profiler: the profiler
 * @result: what the callback was given
 * @error: where to put an error, of the domain [error@Gprof.Error] or [error@Gio.IOErrorEnum]
 *
 * Gets the outcome of [func@Gprof.gather_async]. A capture that was cancelled too late to stop it succeeds.
 *
 * Returns: whether the file was written
 * Since: 1.0
 */
gboolean
gprof_gather_finish (GprofProfiler *profiler, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (GPROF_IS_PROFILER (profiler), FALSE);
  g_return_val_if_fail (GPROF_IS_GATHER_RESULT (result), FALSE);

  const GError *failure = GPROF_GATHER_RESULT (result)->error;
  if (failure != NULL)
    g_propagate_error (error, g_error_copy (failure));
  return failure == NULL;
}
