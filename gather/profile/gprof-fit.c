/* Keeps a thread's selected samples within the selected time. */

#include "gprof-fit-private.h"

/* Without COPIER, this only adds the sample's parts to the excess. */
void
gprof_fit_add_sample (GprofFit *self, const GprofSample *sample, GprofCopier *copier)
{
  for (guint i = gprof_spans_find (self->spans, sample->time - sample->duration);
       i < self->spans->len && g_array_index (self->spans, GprofSpan, i).start < sample->time; i++)
    {
      GprofSpan span = g_array_index (self->spans, GprofSpan, i);
      GprofSample part = *sample;

      if (!gprof_sample_clip (&part, span, self->interval))
        continue;
      if (copier == NULL)
        {
          self->excess += MIN (part.duration, G_MAXINT64 / 2 - self->excess);
          continue;
        }

      gint64 room = part.time - MAX (span.start, self->last_time);
      gint64 cut = MAX (MIN (self->excess, part.duration - room), 0);
      self->excess -= cut;
      self->last_time = part.time;
      part.duration -= cut;
      if (part.duration > 0 || cut == 0)
        gprof_copier_add_sample (copier, &part);
    }
}

GprofFit *
gprof_fit_threads (GprofProfile *profile, const GArray *spans)
{
  const GprofProfileInfo *info = gprof_profile_get_info (profile);
  GprofFit *fits = g_new (GprofFit, gprof_profile_get_n_threads (profile));
  gint64 length = 0;

  for (guint i = 0; i < spans->len; i++)
    {
      GprofSpan span = g_array_index (spans, GprofSpan, i);

      length += MAX (MIN (span.end, info->end) - span.start, 0);
    }

  for (guint32 t = 0; t < gprof_profile_get_n_threads (profile); t++)
    {
      const GprofThread *thread = gprof_profile_get_thread (profile, t);

      fits[t] = (GprofFit){ spans, info->interval, 0, G_MININT64 };
      /* Id 0 stands for many threads. */
      for (guint32 i = 0; thread->tid != 0 && i < thread->samples->length; i++)
        {
          GprofSample sample = gprof_samples_get (thread->samples, i);

          gprof_fit_add_sample (&fits[t], &sample, NULL);
        }
      fits[t].excess -= length;
    }
  return fits;
}
