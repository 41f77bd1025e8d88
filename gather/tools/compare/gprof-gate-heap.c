/* Measures heap.live and objects:TYPE.live for a gate. A heap outlasts the ring, so lost records do not bear
 * on it. */

#include <glib/gi18n-lib.h>

#include "gather/report/gprof-heap-words-private.h"
#include "gather/report/gprof-sections-private.h"
#include "gprof-trial-private.h"

#define MAX_SITES 3
/* This many mean intervals of bytes go without any sample one time in twenty. */
#define UNSAMPLED_INTERVALS 3

static gint64
to_integer (double value)
{
  return CLAMP (value, 0, (double) G_MAXINT64 / 2);
}

static void
measure_bytes (GprofTrial *self, const GprofHeapSites *heap)
{
  double error = gprof_estimate_get_error (heap->live), unsampled = 0;

  for (guint32 i = 0; i < heap->n_heaps; i++)
    unsampled = MAX (unsampled, UNSAMPLED_INTERVALS * (double) heap->heaps[i].heap->last_interval);
  gprof_trial_set_value (self, to_integer (heap->live.value));
  gprof_trial_widen (
      self, to_integer (heap->live.value - error), to_integer (heap->live.value + MAX (error, unsampled)),
      gprof_text_format (self->out,
                         _ ("the limit is within the estimate's error of %s. Record with a shorter interval "
                            "between the heap's samples."),
                         gprof_text_format_amount (self->out, MAX (error, unsampled), GPROF_UNIT_BYTES)));
}

static void
measure_objects (GprofTrial *self, const GprofHeapSites *heap)
{
  const char *wanted = self->limit->name, *similar = NULL;
  double count = 0, unknown = 0;

  for (guint32 i = 0; i < heap->n_heaps; i++)
    unknown += heap->heaps[i].heap->n_missed_objects;
  for (guint i = 0; i < heap->types->len; i++)
    {
      const GprofSite *type = heap->types->pdata[i];

      if (g_str_equal (type->type_name, wanted))
        count += type->live.value;
      else if (*type->type_name == '\0')
        unknown += type->live.value;
      else if (g_ascii_strcasecmp (type->type_name, wanted) == 0)
        similar = type->type_name;
    }

  if (!heap->has_objects)
    self->doubt = _ ("objects were not counted.");
  else if (count == 0 && similar != NULL)
    self->doubt =
        gprof_text_format (self->out, _ ("no live object has that type. Did you mean %s?"), similar);
  else
    {
      gprof_trial_set_value (self, to_integer (count));
      gprof_trial_widen (
          self, self->value, to_integer (count + unknown),
          gprof_text_format (self->out,
                             _ ("objects that were missed, or whose type was not found, may be of "
                                "this type: %.0f in all."),
                             unknown));
      if (count == 0)
        self->remark = _ ("No live object has exactly that type, which is also so if its name is misspelt.");
    }
}

void
gprof_trial_measure_heap (GprofTrial *self)
{
  const GprofHeapSites *heap = gprof_analysis_get_heap (self->analysis);

  if (heap == NULL)
    self->doubt = _ ("the heap was not watched. Record with --heap.");
  else if (self->limit->subject == GPROF_SUBJECT_HEAP)
    measure_bytes (self, heap);
  else
    measure_objects (self, heap);
  if (self->has_value && gprof_analysis_was_paused (self->analysis))
    gprof_trial_widen (self, self->least, G_MAXINT64,
                       _ ("what was allocated while the profiler was paused is missing."));
}

void
gprof_trial_blame_heap (GprofTrial *self)
{
  const GprofHeapSites *heap = gprof_analysis_get_heap (self->analysis);
  g_autoptr (GPtrArray) sites = g_ptr_array_new ();

  if (self->limit->subject == GPROF_SUBJECT_HEAP)
    g_ptr_array_extend (sites, heap->sites, NULL, NULL);
  for (guint i = 0; self->limit->subject == GPROF_SUBJECT_OBJECTS && i < heap->types->len; i++)
    {
      const GprofSite *type = heap->types->pdata[i];

      if (g_str_equal (type->type_name, self->limit->name))
        g_ptr_array_extend (sites, type->places, NULL, NULL);
    }
  for (guint i = 0; i < MIN (sites->len, MAX_SITES) && ((GprofSite *) sites->pdata[i])->live.value > 0; i++)
    gprof_section_site (self->out, self->analysis, sites->pdata[i]);
}
