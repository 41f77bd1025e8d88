/* Marks GTK's frames and describes GTK, without linking it. */

#include <dlfcn.h>
#include <link.h>

#include "../gprof-profiler.h"
#include "../recorder/gprof-events.h"
#include "../recorder/gprof-loop.h"
#include "../recorder/gprof-probes.h"
#include "gprof-callbacks.h"

#define USUAL_REFRESH_INTERVAL 16667
/* Frames between two descriptions of the window, whose renderer and scale can change. */
#define DESCRIBE_EVERY 256

/* Each is NULL where this GTK lacks it. */
static struct
{
  guint (*get_major_version) (void);
  guint (*get_minor_version) (void);
  guint (*get_micro_version) (void);
  GList *(*list_toplevels) (void);
  gboolean (*get_mapped) (gpointer widget);
  int (*get_scale_factor) (gpointer widget);
  GObject *(*get_display) (gpointer widget);
  GObject *(*get_renderer) (gpointer native);
  void (*get_refresh_info) (gpointer clock, gint64 base_time, gint64 *interval, gint64 *presentation_time);
} gtk;

static gint64 refresh_interval;
static gint64 frame_start;
static gint64 phase_start;
static const char *phase;
static guint n_frames;

static int
find_library (struct dl_phdr_info *module, size_t size, void *path)
{
  if (strstr (module->dlpi_name, "libgtk-4.so") == NULL && strstr (module->dlpi_name, "libgtk-3.so") == NULL)
    return 0;
  *(const char **) path = module->dlpi_name;
  return 1;
}

static gboolean
find_gtk (void)
{
  static gboolean is_found;
  const char *path = NULL;

  if (is_found || g_type_from_name ("GdkDisplay") == 0)
    return is_found;

  /* A binding loads GTK privately; without a path, it may be part of the program. */
  dl_iterate_phdr (find_library, &path);
  void *library = dlopen (path, RTLD_LAZY | RTLD_NOLOAD);
  gtk.get_major_version = dlsym (library, "gtk_get_major_version");
  gtk.get_minor_version = dlsym (library, "gtk_get_minor_version");
  gtk.get_micro_version = dlsym (library, "gtk_get_micro_version");
  gtk.list_toplevels = dlsym (library, "gtk_window_list_toplevels");
  gtk.get_mapped = dlsym (library, "gtk_widget_get_mapped");
  gtk.get_scale_factor = dlsym (library, "gtk_widget_get_scale_factor");
  gtk.get_display = dlsym (library, "gtk_widget_get_display");
  gtk.get_renderer = dlsym (library, "gtk_native_get_renderer");
  gtk.get_refresh_info = dlsym (library, "gdk_frame_clock_get_refresh_info");
  gprof_callbacks_learn_gdk (dlsym (library, "gdk_threads_add_timeout"));
  dlerror ();
  return is_found = TRUE;
}

static G_GNUC_PRINTF (2, 3) void set_metadata (const char *key, const char *format, ...)
{
  char value[64];
  va_list arguments;

  va_start (arguments, format);
  g_vsnprintf (value, sizeof value, format, arguments);
  va_end (arguments);
  gprof_profiler_set_metadata (gprof_profiler_get_default (), key, value);
}

static void
describe_window (gpointer window)
{
  GObject *renderer = gtk.get_renderer != NULL ? gtk.get_renderer (window) : NULL;
  g_autoptr (GString) backend = g_string_new (G_OBJECT_TYPE_NAME (gtk.get_display (window)));

  g_string_replace (backend, "Gdk", "", 1);
  g_string_replace (backend, "Display", "", 1);
  set_metadata ("backend", "%s", backend->str);
  set_metadata ("renderer", "%s", renderer != NULL ? G_OBJECT_TYPE_NAME (renderer) : "Cairo");
  set_metadata ("scale", "%d", gtk.get_scale_factor (window));
}

static void
describe_gtk (void *unused)
{
  if (!find_gtk () || gtk.get_micro_version == NULL || gtk.get_scale_factor == NULL)
    return;

  set_metadata ("gtk-version", "%u.%u.%u", gtk.get_major_version (), gtk.get_minor_version (),
                gtk.get_micro_version ());
  if (n_frames == 0)
    return;

  set_metadata ("refresh-rate", "%d Hz", (int) ((G_USEC_PER_SEC + refresh_interval / 2) / refresh_interval));
  g_autoptr (GList) windows = gtk.list_toplevels ();
  for (GList *link = windows; link != NULL; link = link->next)
    if (gtk.get_mapped (link->data))
      {
        describe_window (link->data);
        break;
      }
}

static void
end_frame (gpointer clock, gint64 now)
{
  gint64 presentation_time;

  refresh_interval = 0;
  if (gtk.get_refresh_info != NULL)
    gtk.get_refresh_info (clock, g_get_monotonic_time (), &refresh_interval, &presentation_time);
  if (refresh_interval <= 0)
    refresh_interval = USUAL_REFRESH_INTERVAL;

  gboolean is_late = now - frame_start > refresh_interval * GPROF_US;
  gprof_loop_end_frame (now, is_late);

  const GprofRawValue values[] = { { is_late }, { refresh_interval * GPROF_US } };
  gprof_events_write (&(GprofEvent){ GPROF_SHAPE_SPAN, GPROF_CATEGORY_GTK, GPROF_NAME_FRAME, frame_start, now,
                                     GPROF_SCHEMA_FRAME, "id", values });
  if (n_frames++ % DESCRIBE_EVERY == 0)
    describe_gtk (NULL);
}

static const char before_paint[] = "before-paint";
static const char after_paint[] = "after-paint";
static const char paint[] = GPROF_NAME_PAINT;

/* A hook runs before the signal's handlers, so a phase lasts from its hook to the next. */
static gboolean
on_phase (GSignalInvocationHint *hint, guint n_arguments, const GValue *arguments, gpointer name)
{
  gint64 now = gprof_now ();

  if (!gprof_probe_is_active (GPROF_PROBE_FRAMES) || (frame_start == 0 && name != before_paint))
    {
      frame_start = 0;
      return TRUE;
    }

  if (name == before_paint)
    frame_start = now;
  else if (phase != NULL)
    gprof_events_write (&(GprofEvent){ GPROF_SHAPE_SPAN, GPROF_CATEGORY_GTK, phase, phase_start, now });

  if (name == after_paint)
    {
      if (phase == paint)
        gprof_loop_note_frame ();
      end_frame (g_value_get_object (&arguments[0]), now);
      frame_start = 0;
    }
  phase = name != before_paint && name != after_paint ? name : NULL;
  phase_start = now;
  return TRUE;
}

static void
hook_frame_clock (void *unused)
{
  static const char *const signals[][2] = {
    { before_paint, before_paint },  { "update", GPROF_NAME_UPDATE },
    { "layout", GPROF_NAME_LAYOUT }, { "paint", paint },
    { after_paint, after_paint },
  };
  static gboolean is_hooked;

  if (is_hooked)
    return;

  GType clock = g_type_from_name ("GdkFrameClock");
  if (clock == 0 || g_type_class_peek (clock) == NULL)
    {
      gprof_probe_report (GPROF_PROBE_FRAMES, GPROF_PROBE_STATE_UNAVAILABLE,
                          GPROF_MESSAGE ("the process has no GTK window"));
      return;
    }

  is_hooked = TRUE;
  describe_gtk (NULL);
  for (guint i = 0; i < G_N_ELEMENTS (signals); i++)
    if (g_signal_lookup (signals[i][0], clock) == 0)
      {
        gprof_probe_report (GPROF_PROBE_FRAMES, GPROF_PROBE_STATE_UNAVAILABLE,
                            GPROF_MESSAGE ("GTK’s frame clock lacks a signal"));
        return;
      }
  for (guint i = 0; i < G_N_ELEMENTS (signals); i++)
    g_signal_add_emission_hook (g_signal_lookup (signals[i][0], clock), 0, on_phase, (gpointer) signals[i][1],
                                NULL);
  gprof_probe_report (GPROF_PROBE_FRAMES, GPROF_PROBE_STATE_ON, NULL);
}

const GprofProbe gprof_probe_frames = {
  { [GPROF_HOOK_UPDATE] = hook_frame_clock, [GPROF_HOOK_CAPTURE] = describe_gtk }
};
