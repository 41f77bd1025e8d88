/* Adds up the time that a profile's time line leaves out. */

#include "gprof-suspends-private.h"

/* Keeps a damaged file from overflowing a date. */
#define LONGEST_SUM (G_GINT64_CONSTANT (1) << 58)

gint64
gprof_sum_suspends (GprofProfile *profile, guint32 process, gint64 start, gint64 end)
{
  gint64 sum = 0;

  for (guint32 t = 0; t < gprof_profile_get_n_threads (profile); t++)
    {
      const GprofThread *thread = gprof_profile_get_thread (profile, t);

      for (guint32 i = 0; thread->process == process && thread->is_main && i < thread->n_markers; i++)
        {
          const GprofMarker *marker = gprof_profile_get_marker (profile, t, i);

          if (marker->start < start || marker->start >= end ||
              !gprof_marker_has_kind (marker, GPROF_MARKER_KIND_SUSPENDED))
            continue;

          const GprofValue *length =
              gprof_profile_lookup_value (profile, marker, GPROF_KEY_LENGTH, GPROF_FIELD_DURATION);
          sum += length != NULL ? CLAMP (length->integer, 0, LONGEST_SUM - sum) : 0;
        }
    }
  return sum;
}
