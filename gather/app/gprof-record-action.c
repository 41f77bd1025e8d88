/* The menu actions that record and redact. */

#include "gprof-record-action-private.h"

#include "gather/capture/gprof-announce-private.h"
#include "gather/capture/gprof-recording-hold-private.h"
#include "gather/capture/gprof-store-private.h"
#include "gather/export/gprof-plugins-private.h"

#define RECORD_ACTION "gprof-record"
#define REDACT_ACTION "gprof-redact"
#define REASON "action"

typedef struct
{
  GAction *redact;
  /* When the toggle went on, in nanoseconds on the monotonic clock; 0 while it is off. */
  gint64 since;
} Toggle;

static void
toggle_free (gpointer data, GClosure *closure)
{
  g_autofree Toggle *self = data;

  if (self->since != 0)
    gprof_recording_hold_end ();
  g_object_unref (self->redact);
}

static void
begin (Toggle *self)
{
  g_autoptr (GError) error = NULL;
  gint64 since;

  if (gprof_recording_hold_begin (&since, &error))
    self->since = since;
  else
    gprof_announce_capture (&(GprofCaptureResult){ .error = error }, REASON);
}

static void
save (Toggle *self)
{
  g_autofree char *folder = gprof_store_build_cache_path ();
  g_autoptr (GVariant) redact = g_action_get_state (self->redact);
  g_autoptr (GVariant) options = g_variant_ref_sink (
      g_variant_new_parsed ("{'compress': <true>, 'redact': %v}", redact ?: g_variant_new_boolean (TRUE)));
  gint64 since = self->since;

  self->since = 0;
  gprof_capture_start (&(GprofCaptureRequest){
      .target = GPROF_CAPTURE_TO_FOLDER,
      .folder = folder,
      .reason = REASON,
      .exporter = GPROF_DEFAULT_EXPORTER,
      .options = options,
      .since = since,
      .has_hold = TRUE,
      .done = gprof_announce_capture,
      .data = REASON,
  });
}

static void
change_state (GSimpleAction *action, GVariant *state, Toggle *self)
{
  if (g_variant_get_boolean (state) == (self->since != 0))
    return;
  if (self->since == 0)
    begin (self);
  else
    save (self);
  g_simple_action_set_state (action, g_variant_new_boolean (self->since != 0));
}

static GAction *
add_toggle (GActionMap *map, const char *name, gboolean state)
{
  g_autoptr (GSimpleAction) action = g_simple_action_new_stateful (name, NULL, g_variant_new_boolean (state));

  g_action_map_add_action (map, G_ACTION (action));
  return G_ACTION (action);
}

void
gprof_add_record_action (GActionMap *map)
{
  if (g_action_map_lookup_action (map, RECORD_ACTION) != NULL)
    return;

  Toggle *self = g_new0 (Toggle, 1);
  self->redact =
      g_object_ref (g_action_map_lookup_action (map, REDACT_ACTION) ?: add_toggle (map, REDACT_ACTION, TRUE));
  g_signal_connect_data (add_toggle (map, RECORD_ACTION, FALSE), "change-state", G_CALLBACK (change_state),
                         self, toggle_free, G_CONNECT_DEFAULT);
}
