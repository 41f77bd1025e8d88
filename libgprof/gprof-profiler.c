/* GprofProfiler, the object that controls the recorder. */

#include "gprof-profiler-private.h"

#include <stdlib.h>

#include "gprof-error.h"
#include "gprof-main-loop-private.h"
#include "gprof-metadata-private.h"
#include "gprof-options-private.h"
#include "recorder/gprof-probes.h"

G_STATIC_ASSERT ((int) GPROF_STATE_STOPPED == (int) GPROF_RECORDER_STOPPED &&
                 (int) GPROF_STATE_PAUSED == (int) GPROF_RECORDER_PAUSED);

struct _GprofProfiler
{
  GObject parent_instance;

  GMutex mutex;
  GprofSettings settings;
  char *stall_dir;
  gboolean redacts_stalls[GPROF_MODE_STALLS + 1]; /* in each mode */
  gboolean follows_children;

  gboolean notify_is_pending;
};

enum
{
  PROP_INTERVAL = 1,
  PROP_BUFFER_SIZE,
  PROP_TICK,
  PROP_STALL,
  PROP_STALL_DIR,
  PROP_STALL_REDACT,
  PROP_FOLLOW_CHILDREN,
  PROP_PROBES,
  PROP_HEAP,
  PROP_HEAP_INTERVAL,
  PROP_MODE,
  PROP_STATE,
  N_PROPERTIES,
};

static GParamSpec *properties[N_PROPERTIES];
static guint collect_metadata_signal;
static _Atomic guint n_starts;
static GSList *listeners;

G_DEFINE_ENUM_TYPE (GprofState, gprof_state, G_DEFINE_ENUM_VALUE (GPROF_STATE_DORMANT, "dormant"),
                    G_DEFINE_ENUM_VALUE (GPROF_STATE_RECORDING, "recording"),
                    G_DEFINE_ENUM_VALUE (GPROF_STATE_PAUSED, "paused"),
                    G_DEFINE_ENUM_VALUE (GPROF_STATE_STOPPED, "stopped"))

/**
 * GprofProfiler:
 *
 * The process's one profiler. Once started, it records into a ring of a fixed size, whose oldest part makes
 * way for the newest.
 *
 * Any thread may use it. Its settings begin as the `GPROF_` variables say, and a change takes effect at the
 * next start.
 *
 * Since: 1.0
 */
G_DEFINE_FINAL_TYPE (GprofProfiler, gprof_profiler, G_TYPE_OBJECT)

static gboolean
notify_state (gpointer data)
{
  GprofProfiler *self = data;

  g_atomic_int_set (&self->notify_is_pending, FALSE);
  g_object_notify_by_pspec (data, properties[PROP_STATE]);
  return G_SOURCE_REMOVE;
}

static void
tell_listeners (GprofProfiler *self)
{
  for (GSList *link = listeners; link != NULL; link = link->next)
    ((void (*) (GprofProfiler *)) link->data) (self);
}

static gboolean
finish_change (GprofProfiler *self, GprofState old_state, GprofFailure failure, GprofError code,
               GError **error)
{
  if (gprof_profiler_get_state (self) != old_state)
    {
      gprof_main_loop_wake_all ();
      tell_listeners (self);
      if (g_atomic_int_compare_and_exchange (&self->notify_is_pending, FALSE, TRUE))
        g_idle_add_full (G_PRIORITY_DEFAULT, notify_state, self, NULL);
    }
  return gprof_check_failure (failure, code, error);
}

/* An option of the start can override the property. */
static GprofMode
get_stricter_mode (GprofProfiler *self)
{
  const GprofRingHeader *header = gprof_recorder_get_header ();

  return header != NULL && header->mode == GPROF_MODE_STALLS ? GPROF_MODE_STALLS : self->settings.mode;
}

static void
gprof_profiler_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GprofProfiler *self = GPROF_PROFILER (object);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  switch (id)
    {
    case PROP_INTERVAL:
      g_value_set_uint (value, self->settings.interval / GPROF_US);
      break;
    case PROP_BUFFER_SIZE:
      g_value_set_uint64 (value, self->settings.buffer_size);
      break;
    case PROP_TICK:
      g_value_set_string (value, gprof_tick_source_get_name (self->settings.tick));
      break;
    case PROP_STALL:
      g_value_set_uint (value, self->settings.stall_threshold / GPROF_US);
      break;
    case PROP_STALL_DIR:
      g_value_set_string (value, self->stall_dir);
      break;
    case PROP_STALL_REDACT:
      g_value_set_boolean (value, self->redacts_stalls[get_stricter_mode (self)]);
      break;
    case PROP_FOLLOW_CHILDREN:
      g_value_set_boolean (value, self->follows_children);
      break;
    case PROP_PROBES:
      g_value_take_string (value, gprof_format_probes (self->settings.probes));
      break;
    case PROP_HEAP:
      g_value_set_boolean (value, self->settings.heap);
      break;
    case PROP_HEAP_INTERVAL:
      g_value_set_uint64 (value, self->settings.heap_interval);
      break;
    case PROP_MODE:
      g_value_set_string (value, gprof_mode_get_name (self->settings.mode));
      break;
    case PROP_STATE:
      g_value_set_enum (value, gprof_profiler_get_state (self));
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
store_property (GprofProfiler *self, guint id, const GValue *value, GParamSpec *pspec)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  switch (id)
    {
    case PROP_INTERVAL:
      self->settings.interval = g_value_get_uint (value) * GPROF_US;
      break;
    case PROP_BUFFER_SIZE:
      self->settings.buffer_size = g_value_get_uint64 (value);
      self->settings.has_buffer_size = TRUE;
      break;
    case PROP_TICK:
      if (gprof_settings_parse (&self->settings, GPROF_SETTING_TICK, g_value_get_string (value) ?: "auto") !=
          NULL)
        g_critical ("GprofProfiler:tick must be auto, perf or timer");
      break;
    case PROP_STALL:
      self->settings.stall_threshold =
          g_value_get_uint (value) != 0 ? MAX (g_value_get_uint (value) * GPROF_US, GPROF_MIN_STALL) : 0;
      break;
    case PROP_STALL_DIR:
      g_free (self->stall_dir);
      self->stall_dir = g_value_get_string (value) != NULL
                            ? g_canonicalize_filename (g_value_get_string (value), NULL)
                            : NULL;
      break;
    case PROP_STALL_REDACT:
      self->redacts_stalls[GPROF_MODE_FULL] = self->redacts_stalls[GPROF_MODE_STALLS] =
          g_value_get_boolean (value);
      break;
    case PROP_FOLLOW_CHILDREN:
      self->follows_children = g_value_get_boolean (value);
      break;
    case PROP_PROBES:
      if (gprof_settings_parse (&self->settings, GPROF_SETTING_PROBES, g_value_get_string (value) ?: "") !=
          NULL)
        g_critical ("GprofProfiler:probes names an unknown probe: %s", g_value_get_string (value));
      break;
    case PROP_HEAP:
      self->settings.heap = g_value_get_boolean (value);
      break;
    case PROP_HEAP_INTERVAL:
      self->settings.heap_interval = g_value_get_uint64 (value);
      break;
    case PROP_MODE:
      if (gprof_settings_parse (&self->settings, GPROF_SETTING_MODE, g_value_get_string (value) ?: "full") !=
          NULL)
        g_critical ("GprofProfiler:mode must be full or stalls");
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (self, id, pspec);
    }
}

static void
gprof_profiler_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GprofProfiler *self = GPROF_PROFILER (object);

  store_property (self, id, value, pspec);
  if (id == PROP_FOLLOW_CHILDREN || id == PROP_STALL_DIR)
    tell_listeners (self);
}

/* In other languages it is natural to construct one. */
static GObject *
gprof_profiler_constructor (GType type, guint n_values, GObjectConstructParam *values)
{
  static GObject *only;

  if (g_once_init_enter (&only))
    g_once_init_leave (&only,
                       G_OBJECT_CLASS (gprof_profiler_parent_class)->constructor (type, n_values, values));
  return g_object_ref (only);
}

static void
gprof_profiler_class_init (GprofProfilerClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;

  object_class->constructor = gprof_profiler_constructor;
  object_class->get_property = gprof_profiler_get_property;
  object_class->set_property = gprof_profiler_set_property;

  /**
   * GprofProfiler:interval:
   *
   * The microseconds of a thread's CPU time that one sample stands for.
   *
   * Since: 1.0
   */
  properties[PROP_INTERVAL] =
      g_param_spec_uint ("interval", NULL, NULL, GPROF_MIN_INTERVAL / GPROF_US, GPROF_MAX_INTERVAL / GPROF_US,
                         GPROF_DEFAULT_INTERVAL / GPROF_US, flags);

  /**
   * GprofProfiler:buffer-size:
   *
   * The ring's size in bytes. Memory is taken only as it fills.
   *
   * Since: 1.0
   */
  properties[PROP_BUFFER_SIZE] =
      g_param_spec_uint64 ("buffer-size", NULL, NULL, GPROF_MIN_BUFFER_SIZE, GPROF_MAX_BUFFER_SIZE,
                           GPROF_DEFAULT_BUFFER_SIZE, flags);

  /**
   * GprofProfiler:tick:
   *
   * The tick source: `perf`, `timer`, or `auto`, which takes perf where the kernel allows it.
   *
   * Since: 1.0
   */
  properties[PROP_TICK] = g_param_spec_string ("tick", NULL, NULL, "auto", flags);

  /**
   * GprofProfiler:stall:
   *
   * The microseconds, from 1,000, after which a turn of a watched main loop is a stall; 0 for never.
   *
   * Since: 1.0
   */
  properties[PROP_STALL] = g_param_spec_uint ("stall", NULL, NULL, 0, GPROF_MAX_STALL / GPROF_US,
                                              GPROF_DEFAULT_STALL / GPROF_US, flags);

  /**
   * GprofProfiler:stall-dir: (type filename)
   *
   * A folder in which the seconds around each stall are saved, or `NULL`. A change takes effect at once.
   *
   * Since: 1.0
   */
  properties[PROP_STALL_DIR] = g_param_spec_string ("stall-dir", NULL, NULL, NULL, flags);

  /**
   * GprofProfiler:stall-redact:
   *
   * Whether the files in [property@Gprof.Profiler:stall-dir] leave out private details, as the option
   * `redact` does. A change takes effect with the next file.
   *
   * Since: 1.1
   */
  properties[PROP_STALL_REDACT] = g_param_spec_boolean ("stall-redact", NULL, NULL, FALSE, flags);

  /**
   * GprofProfiler:follow-children:
   *
   * Whether the processes that are started during a recording join it. Setting it changes the environment, so
   * do it before the application has threads.
   *
   * Since: 1.0
   */
  properties[PROP_FOLLOW_CHILDREN] = g_param_spec_boolean ("follow-children", NULL, NULL, FALSE, flags);

  /**
   * GprofProfiler:probes:
   *
   * The probes to switch on, or with a `-` off, such as `-frames,gtk-marks`. The others are as by default.
   *
   * Since: 1.1
   */
  properties[PROP_PROBES] = g_param_spec_string ("probes", NULL, NULL, "", flags);

  /**
   * GprofProfiler:heap:
   *
   * Whether to sample allocations and count live objects. It switches the probe `heap` on, whatever
   * [property@Gprof.Profiler:probes] says.
   *
   * Since: 1.1
   */
  properties[PROP_HEAP] = g_param_spec_boolean ("heap", NULL, NULL, FALSE, flags);

  /**
   * GprofProfiler:heap-interval:
   *
   * The mean number of allocated bytes from one sample of the heap to the next.
   *
   * Since: 1.1
   */
  properties[PROP_HEAP_INTERVAL] =
      g_param_spec_uint64 ("heap-interval", NULL, NULL, GPROF_MIN_HEAP_INTERVAL, GPROF_MAX_HEAP_INTERVAL,
                           GPROF_DEFAULT_HEAP_INTERVAL, flags);

  /**
   * GprofProfiler:mode:
   *
   * When threads are sampled: always with `full`, and with `stalls` only while a watched main loop is slow,
   * which is cheap enough to ship. In that mode [property@Gprof.Profiler:buffer-size] is 1 MB and
   * [property@Gprof.Profiler:stall-redact] is true, unless they have been set.
   *
   * Since: 1.1
   */
  properties[PROP_MODE] = g_param_spec_string ("mode", NULL, NULL, "full", flags);

  /**
   * GprofProfiler:state:
   *
   * What the profiler is doing. A change is notified in the default main context.
   *
   * Since: 1.0
   */
  properties[PROP_STATE] = g_param_spec_enum ("state", NULL, NULL, GPROF_TYPE_STATE, GPROF_STATE_DORMANT,
                                              G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);

  g_object_class_install_properties (object_class, N_PROPERTIES, properties);

  /**
   * GprofProfiler::collect-metadata:
   * @self: the profiler
   *
   * Emitted on the main thread, with sampling paused, as a capture begins. Handlers call
   * [method@Gprof.Profiler.set_metadata], and should be quick.
   *
   * Since: 1.0
   */
  collect_metadata_signal = g_signal_new ("collect-metadata", GPROF_TYPE_PROFILER, G_SIGNAL_RUN_LAST, 0, NULL,
                                          NULL, NULL, G_TYPE_NONE, 0);

  /**
   * GprofProfiler::captured:
   * @self: the profiler
   * @path: (type filename): the new file
   * @reason: `stall`, or `action` for `app.gprof-record`
   *
   * Emitted in the default main context when the profiler has saved a file by itself.
   *
   * Since: 1.0
   */
  g_signal_new ("captured", GPROF_TYPE_PROFILER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 2,
                G_TYPE_STRING, G_TYPE_STRING);
}

static void
gprof_profiler_init (GprofProfiler *self)
{
  const char *stall_dir = secure_getenv ("GPROF_STALL_DIR");

  g_mutex_init (&self->mutex);
  self->settings = gprof_settings_from_environment (NULL, 0);
  if (stall_dir != NULL && *stall_dir != '\0')
    self->stall_dir = g_canonicalize_filename (stall_dir, NULL);
  for (GprofMode mode = 0; mode < G_N_ELEMENTS (self->redacts_stalls); mode++)
    self->redacts_stalls[mode] = gprof_should_redact_stalls (mode);
  gprof_metadata_publish ();
}

/**
 * gprof_profiler_get_default:
 *
 * Gets the profiler.
 *
 * Returns: (transfer none): the profiler, which lives as long as the process
 * Since: 1.0
 */
GprofProfiler *
gprof_profiler_get_default (void)
{
  static GprofProfiler *profiler;

  if (g_once_init_enter (&profiler))
    g_once_init_leave (&profiler, g_object_new (GPROF_TYPE_PROFILER, NULL));
  return profiler;
}

/**
 * gprof_profiler_get_state:
 * @self: the profiler
 *
 * Tells what the profiler is doing.
 *
 * Returns: its state
 * Since: 1.0
 */
GprofState
gprof_profiler_get_state (GprofProfiler *self)
{
  return (GprofState) gprof_recorder_get_state ();
}

gboolean
gprof_profiler_start_with_options (GprofProfiler *self, GVariant *options, GError **error)
{
  GprofState old_state = gprof_profiler_get_state (self);

  g_mutex_lock (&self->mutex);
  GprofSettings settings = self->settings;
  g_mutex_unlock (&self->mutex);
  if (!gprof_parse_start_options (&settings, options, error))
    return FALSE;

  gprof_profiler_watch_context (self, NULL);
  n_starts++;
  GprofFailure failure = gprof_recorder_start (&settings);
  gprof_metadata_publish ();
  return finish_change (self, old_state, failure, GPROF_ERROR_UNAVAILABLE, error);
}

/**
 * gprof_profiler_start:
 * @self: the profiler
 * @error: where to put an error
 *
 * Begins a fresh recording of every thread, and watches the default main context. If one is under way, or
 * paused, it does nothing.
 *
 * Returns: whether the profiler is started
 * Since: 1.0
 */
gboolean
gprof_profiler_start (GprofProfiler *self, GError **error)
{
  g_return_val_if_fail (GPROF_IS_PROFILER (self), FALSE);

  return gprof_profiler_start_with_options (self, NULL, error);
}

static gboolean
change_state (GprofProfiler *self, GprofFailure (*change) (void), GError **error)
{
  g_return_val_if_fail (GPROF_IS_PROFILER (self), FALSE);

  GprofState old_state = gprof_profiler_get_state (self);
  return finish_change (self, old_state, change (), GPROF_ERROR_NOT_STARTED, error);
}

/**
 * gprof_profiler_stop:
 * @self: the profiler
 * @error: where to put an error
 *
 * Ends the recording, if there is one. It can be captured until the next start.
 *
 * Returns: whether the profiler is no longer recording
 * Since: 1.0
 */
gboolean
gprof_profiler_stop (GprofProfiler *self, GError **error)
{
  return change_state (self, gprof_recorder_stop, error);
}

/**
 * gprof_profiler_pause:
 * @self: the profiler
 * @error: where to put an error
 *
 * Leaves the time until [method@Gprof.Profiler.resume] out of the recording, which marks the gap. Pauses do
 * not nest.
 *
 * Returns: whether the profiler is paused; it fails if it is not started
 * Since: 1.0
 */
gboolean
gprof_profiler_pause (GprofProfiler *self, GError **error)
{
  return change_state (self, gprof_recorder_pause, error);
}

/**
 * gprof_profiler_resume:
 * @self: the profiler
 * @error: where to put an error
 *
 * Goes on after [method@Gprof.Profiler.pause].
 *
 * Returns: whether the profiler is recording; it fails if it is not started
 * Since: 1.0
 */
gboolean
gprof_profiler_resume (GprofProfiler *self, GError **error)
{
  return change_state (self, gprof_recorder_resume, error);
}

/**
 * gprof_profiler_clear:
 * @self: the profiler
 *
 * Forgets what has been recorded, and keeps the state and the ring's memory.
 *
 * Since: 1.0
 */
void
gprof_profiler_clear (GprofProfiler *self)
{
  g_return_if_fail (GPROF_IS_PROFILER (self));

  gprof_recorder_clear ();
  gprof_main_loop_wake_all ();
  /* It was paused for a moment, and another thread may have acted on that. */
  tell_listeners (self);
}

/**
 * gprof_profiler_set_metadata:
 * @self: the profiler
 * @key: a name, such as `application-version`; it is cut after 256 bytes
 * @value: (nullable): its value, which is cut after 1,024 bytes, or `NULL` to remove it
 *
 * Sets a fact that every later profile carries. They may take 31 KB in all; `metadata-left-out` names a key
 * that did not fit.
 *
 * Since: 1.0
 */
void
gprof_profiler_set_metadata (GprofProfiler *self, const char *key, const char *value)
{
  g_return_if_fail (GPROF_IS_PROFILER (self));
  g_return_if_fail (key != NULL);

  gprof_metadata_set (key, value);
}

/**
 * gprof_profiler_watch_context:
 * @self: the profiler
 * @context: (nullable): a main context, or `NULL` for the default one
 *
 * Has the profiler tell the context's idle time, long dispatches and stalls, for as long as the context
 * lives.
 *
 * Since: 1.0
 */
void
gprof_profiler_watch_context (GprofProfiler *self, GMainContext *context)
{
  g_return_if_fail (GPROF_IS_PROFILER (self));

  gprof_main_loop_watch (context ?: g_main_context_default ());
}

gint64
gprof_profiler_hold (GprofProfiler *self)
{
  gprof_recorder_hold ();
  return gprof_now ();
}

void
gprof_profiler_release (GprofProfiler *self)
{
  gprof_recorder_release ();
}

GVariant *
gprof_profiler_collect_metadata (GprofProfiler *self)
{
  gprof_probes_call (GPROF_HOOK_CAPTURE, NULL);
  g_signal_emit (self, collect_metadata_signal, 0);
  return gprof_metadata_dup ();
}

GVariant *
gprof_profiler_dup_metadata (GprofProfiler *self)
{
  return gprof_metadata_dup ();
}

guint32
gprof_profiler_get_latest_stall (GprofProfiler *self, gint64 *start, gint64 *end)
{
  const GprofRingHeader *header = gprof_recorder_get_header ();

  *start = *end = 0;
  return header != NULL ? gprof_ring_read_stall (header, start, end) : 0;
}

void
gprof_profiler_add_listener (void (*listener) (GprofProfiler *self))
{
  listeners = g_slist_append (listeners, listener);
}

guint
gprof_profiler_count_starts (void)
{
  return n_starts;
}
