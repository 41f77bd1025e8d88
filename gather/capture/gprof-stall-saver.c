/* Decides when a stall is due to be saved. */

#include "gprof-stall-saver-private.h"

#define SECOND G_GINT64_CONSTANT (1000000000)

/* What a capture holds on either side of a stall. The first also covers stalls that a later one hid from a
 * poll. */
#define LEAD_IN (3 * SECOND)
#define LEAD_OUT (1 * SECOND)
/* A run of stalls is captured this long after the first. */
#define MAX_DELAY (5 * SECOND)
#define MIN_GAP (10 * SECOND)

static void
add_unsaved (GprofStallTrigger *self, gint64 start, gint64 now)
{
  self->unsaved_since = self->noticed != 0 ? MIN (self->unsaved_since, start) : start;
  self->noticed = self->noticed ?: now;
}

gboolean
gprof_stall_is_due (GprofStallTrigger *self, const GprofLatestStall *latest, gint64 now, gboolean is_last,
                    gint64 *since)
{
  gboolean is_lasting = latest->serial != 0 && latest->end == 0;

  if (latest->serial != 0 && (latest->serial != self->seen.serial || latest->start != self->seen.start))
    {
      self->seen = *latest;
      add_unsaved (self, latest->start, now);
    }
  if (self->partly_saved != 0 && (is_last || !is_lasting || latest->start != self->partly_saved))
    {
      add_unsaved (self, self->partly_saved, now);
      self->partly_saved = 0;
    }

  /* The process may not survive it, so it does not wait for the gap between files. */
  gboolean is_new_hang = is_lasting && latest->start != self->saved_hang && now - latest->start >= GPROF_HANG;
  gboolean is_ripe = (!is_lasting && now - latest->end >= LEAD_OUT) || now - self->noticed >= MAX_DELAY;

  if (is_new_hang)
    {
      add_unsaved (self, latest->start, now);
      self->saved_hang = latest->start;
    }
  else if (self->noticed != 0 && (is_last || (is_ripe && now >= self->next_allowed)))
    self->next_allowed = now + MIN_GAP;
  else
    return FALSE;

  *since = MAX (self->unsaved_since - LEAD_IN, 0);
  self->noticed = 0;
  self->partly_saved = is_lasting && !is_last ? latest->start : 0;
  return TRUE;
}
