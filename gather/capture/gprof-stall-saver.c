#include "gprof-stall-saver-private.h"

#include "gather/export/gprof-plugins-private.h"
#include "gather/export/gprof-sink-private.h"
#include "gprof-develop-private.h"
#include "gprof-store-private.h"

#define SECOND G_GINT64_CONSTANT (1000000000)

/* What a capture holds on either side of a stall. The first also covers stalls that a later one hid from a
 * poll. */
#define LEAD_IN (3 * SECOND)
#define LEAD_OUT (1 * SECOND)
/* A stall this long is captured without waiting for its end. */
#define HANG (3 * SECOND)
/* A run of stalls is captured this long after the first. */
#define MAX_DELAY (5 * SECOND)
#define MIN_GAP (10 * SECOND)

gboolean
gprof_private_stall_is_due (GprofStallTrigger *self, const GprofLatestStall *latest, gint64 now,
                            gboolean is_last, gint64 *since)
{
  if (latest->serial != 0 && (latest->serial != self->seen.serial || latest->start != self->seen.start))
    {
      self->seen = *latest;
      if (self->noticed == 0)
        {
          self->noticed = now;
          self->unsaved_since = latest->start;
        }
    }

  gboolean is_lasting = latest->end == 0;
  gboolean is_ripe = is_lasting ? now - latest->start >= HANG : now - latest->end >= LEAD_OUT;
  gboolean is_due = (is_ripe || now - self->noticed >= MAX_DELAY) && now >= self->next_allowed;

  if (self->noticed == 0 || !(is_due || is_last))
    return FALSE;

  *since = MAX (self->unsaved_since - LEAD_IN, 0);
  self->noticed = 0;
  self->next_allowed = now + MIN_GAP;
  /* This capture has only the beginning of what may become a hang. */
  if (is_lasting && !is_ripe && !is_last)
    self->seen.serial = 0;
  return TRUE;
}

char *
gprof_private_stall_save (GprofRecording *recording, gint64 since, const char *folder, const char *program,
                          const GprofMonitor *monitor, GError **error)
{
  g_autoptr (GprofProfile) profile =
      gprof_private_develop_and_free (recording, &(GprofDevelopOptions){ .since = since }, monitor, error);
  g_autoptr (GprofExport) export =
      profile != NULL ? gprof_private_export_new (GPROF_DEFAULT_EXPORTER, NULL, error) : NULL;

  if (export == NULL)
    return NULL;

  g_autofree char *suffix =
      g_strconcat (gprof_private_export_get_info (export)->suffix, GPROF_COMPRESSED_SUFFIX, NULL);
  g_autoptr (GFile) file = gprof_store_name_file (folder, program, GPROF_STALL_REASON, suffix, error);
  g_autoptr (GprofSink) sink =
      file != NULL ? gprof_private_sink_new_for_file (file, GPROF_SINK_COMPRESS,
                                                      gprof_monitor_get_cancellable (monitor), error)
                   : NULL;

  if (sink == NULL || !gprof_private_sink_export (sink, export, profile, monitor, error))
    return NULL;
  gprof_store_prune (file);
  return g_file_get_path (file);
}
