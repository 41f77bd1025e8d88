/* The member "heap" of a report's JSON. */

#include "gather/report/gprof-heap-words-private.h"
#include "gprof-report-json-private.h"

static void
put_bytes (GprofWriter *json, const char *key, const char *error_key, GprofEstimate bytes, gboolean is_known)
{
  put_number (json, key, is_known ? bytes.value : NAN);
  put_number (json, error_key, is_known ? round (gprof_estimate_get_error (bytes)) : NAN);
}

static void
add_sums (GprofWriter *json, GprofEstimate live, GprofEstimate total, gboolean has_total)
{
  put_bytes (json, "live_bytes", "live_error", live, TRUE);
  put_bytes (json, "total_bytes", "total_error", total, has_total);
}

static void
add_pid (GprofWriter *json, GprofProfile *profile, guint32 heap)
{
  put_integer (json, "pid",
               gprof_profile_get_process (profile, gprof_profile_get_heap (profile, heap)->process)->pid);
}

static void
add_ages (GprofWriter *json, const GprofSite *site)
{
  put_text (json, "pattern", gprof_pattern_get_id (site->ages.pattern));
  put_number (json, "per_second", gprof_site_grows (site) ? site->ages.per_second : NAN);
  PUT_ARRAY (json, "ages", i, GPROF_N_AGES)
    put_number (json, NULL, site->ages.parts[i]);
}

static void
add_line (GprofWriter *json, GprofText *out, GprofAnalysis *analysis, const GprofSite *site)
{
  put_text (json, "function", site->caller != GPROF_NONE ? gprof_site_get_name (analysis, site) : NULL);
  put_text (json, "place", gprof_describe_site_place (out, analysis, site));
  gprof_json_put_stack (json, analysis->profile, site->stack);
}

static void
add_process (GprofWriter *json, GprofProfile *profile, const GprofHeapSums *sums, guint32 index)
{
  const GprofHeap *heap = sums->heap;

  put_json (json, NULL, "{");
  add_pid (json, profile, index);
  put_milliseconds (json, "start_ms", heap->start);
  put_milliseconds (json, "end_ms", heap->end);
  add_sums (json, sums->live, sums->total, !heap->is_selection);
  put_number (json, "interval_bytes", heap->interval);
  put_number (json, "last_interval_bytes", heap->last_interval);
  put_number (json, "in_use_bytes", heap->in_use > 0 ? (double) heap->in_use : NAN);
  put_number (json, "in_use_at_start_bytes",
              heap->in_use_at_start > 0 ? (double) heap->in_use_at_start : NAN);
  put_boolean (json, "slices", heap->has_slices);
  put_number (json, "live_objects", heap->has_objects ? (double) sums->n_objects : NAN);
  put_number (json, "missed_objects", heap->n_missed_objects);
  end_object (json);
}

static void
add_type (GprofWriter *json, GprofText *out, GprofAnalysis *analysis, const GprofSite *type)
{
  put_json (json, NULL, "{");
  put_text (json, "type", *type->type_name != '\0' ? type->type_name : NULL);
  put_number (json, "live", type->live.value);
  add_pid (json, analysis->profile, type->heap);
  add_ages (json, type);
  PUT_ARRAY (json, "places", i, type->places->len)
    {
      const GprofSite *place = type->places->pdata[i];

      put_json (json, NULL, "{");
      put_number (json, "live", place->live.value);
      put_text (json, "pattern", gprof_pattern_get_id (place->ages.pattern));
      add_line (json, out, analysis, place);
      end_object (json);
    }
  end_object (json);
}

void
gprof_json_put_heap (GprofWriter *json, GprofAnalysis *analysis)
{
  const GprofHeapSites *heap = gprof_analysis_get_heap (analysis);

  put_json (json, "heap", heap != NULL ? "{" : "null");
  if (heap == NULL)
    return;

  GprofText *out = gprof_text_new (&(GprofLayout){ .rows = GPROF_DEFAULT_ROWS });

  put_boolean (json, "leaks", heap->leaks->len > 0);
  add_sums (json, heap->live, heap->total, heap->has_totals);
  PUT_ARRAY (json, "processes", i, heap->n_heaps)
    add_process (json, analysis->profile, &heap->heaps[i], i);
  put_text (json, "limits", gprof_describe_heap_limits (out, analysis));
  PUT_ARRAY (json, "sites", i, heap->sites->len)
    {
      const GprofSite *site = heap->sites->pdata[i];

      put_json (json, NULL, "{");
      add_sums (json, site->live, site->total, !heap->heaps[site->heap].heap->is_selection);
      add_pid (json, analysis->profile, site->heap);
      add_ages (json, site);
      add_line (json, out, analysis, site);
      end_object (json);
    }
  if (heap->has_objects)
    PUT_ARRAY (json, "objects", i, heap->types->len)
      add_type (json, out, analysis, heap->types->pdata[i]);
  else
    put_text (json, "objects", NULL);
  end_object (json);
  g_free (gprof_text_finish (out));
}
