/* The report's sections on live memory and live objects. */

#include <glib/gi18n-lib.h>

#include "gprof-heap-words-private.h"
#include "gprof-sections-private.h"

#define MAX_STACKS 3
#define NEARLY_ALL 0.9

/* A bar for each part of the watched time. */
static const char *
draw_ages (GprofText *out, const GprofAges *ages)
{
  static const char *const bars[] = { "·", "▁", "▂", "▃", "▄", "▅", "▆", "▇" };
  g_autoptr (GString) text = g_string_new (NULL);
  const guint highest = G_N_ELEMENTS (bars) - 1;
  double most = 1;

  for (guint i = 0; i < GPROF_N_AGES; i++)
    most = MAX (most, ages->parts[i]);
  for (guint i = 0; i < GPROF_N_AGES; i++)
    g_string_append (text, bars[(guint) ceil (ages->parts[i] / most * highest)]);
  return gprof_text_format (out, "%s", text->str);
}

static const char *
format_error (GprofText *out, GprofEstimate bytes)
{
  return bytes.value > 0
             ? gprof_text_format (out, "±%.0f%%", 100 * gprof_estimate_get_error (bytes) / bytes.value)
             : "";
}

void
gprof_section_site (GprofText *out, GprofAnalysis *analysis, const GprofSite *site)
{
  const char *text = gprof_describe_site (out, analysis, site);

  if (site->stack_share < NEARLY_ALL)
    text = gprof_text_format (out, _ ("%s; this stack has %s"), text,
                              gprof_text_format_share (out, site->stack_share, 1));
  gprof_text_add_paragraph (out, gprof_site_grows (site) ? GPROF_STYLE_BAD : GPROF_STYLE_PLAIN, 2, text);
  if (site->stack != GPROF_NONE)
    gprof_section_stack (out, analysis, site->stack);
}

static void
add_leaks (GprofText *out, GprofAnalysis *analysis, gboolean of_objects)
{
  GPtrArray *leaks = gprof_analysis_get_heap (analysis)->leaks;
  guint n_shown = 0;

  for (guint i = 0; i < leaks->len && (out->layout.rows == 0 || n_shown < MAX_STACKS); i++)
    if ((((GprofSite *) leaks->pdata[i])->type_name != NULL) == of_objects)
      {
        gprof_section_site (out, analysis, leaks->pdata[i]);
        n_shown++;
      }
  if (n_shown > 0)
    gprof_text_end_line (out);
}

static GprofStyle
get_style (const GprofSite *site)
{
  return gprof_site_grows (site) ? GPROF_STYLE_STRONG : GPROF_STYLE_PLAIN;
}

static void
add_live_bytes (GprofText *out, GprofAnalysis *analysis, const GprofHeapSites *heap)
{
  guint n_live = 0;

  while (n_live < heap->sites->len && ((GprofSite *) heap->sites->pdata[n_live])->live.value > 0)
    n_live++;
  if (n_live == 0)
    return;

  guint n_rows = gprof_text_limit (out, n_live);
  gprof_text_begin_table (out, "rrlllf");
  gprof_text_add_row (out, GPROF_STYLE_FAINT, _ ("live"), "", _ ("old to new"), "", "", "");
  for (guint i = 0; i < n_rows; i++)
    {
      const GprofSite *site = heap->sites->pdata[i];

      gprof_text_add_row (out, get_style (site), gprof_format_bytes (out, site->live.value),
                          format_error (out, site->live), draw_ages (out, &site->ages),
                          gprof_pattern_describe (site->ages.pattern), gprof_site_get_name (analysis, site),
                          gprof_describe_site_place (out, analysis, site));
    }
  gprof_text_end_table (out, 2);
  gprof_text_add_rest (out, n_live - n_rows);
}

static void
add_objects (GprofText *out, GprofAnalysis *analysis, const GprofHeapSites *heap)
{
  guint n_rows = gprof_text_limit (out, heap->types->len);

  gprof_text_add_heading (out, _ ("Live objects"),
                          gprof_text_format (out, "%" G_GUINT64_FORMAT, heap->n_objects));
  if (n_rows == 0)
    return;

  add_leaks (out, analysis, TRUE);
  gprof_text_begin_table (out, "rlllrlf");
  gprof_text_add_row (out, GPROF_STYLE_FAINT, _ ("live"), _ ("old to new"), "", "", _ ("from"), "", "");
  for (guint i = 0; i < n_rows; i++)
    {
      const GprofSite *type = heap->types->pdata[i];

      gprof_text_add_row (out, get_style (type), gprof_text_format (out, "%.0f", type->live.value),
                          draw_ages (out, &type->ages), gprof_pattern_describe (type->ages.pattern),
                          gprof_site_name_type (type),
                          gprof_text_format (out, "%.0f", ((GprofSite *) type->places->pdata[0])->live.value),
                          gprof_site_get_name (analysis, type),
                          gprof_describe_site_place (out, analysis, type));
    }
  gprof_text_end_table (out, 2);
  gprof_text_add_rest (out, heap->types->len - n_rows);
}

static int
compare_totals (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE ((*(GprofSite *const *) b)->total.value, (*(GprofSite *const *) a)->total.value);
}

static void
add_totals (GprofText *out, GprofAnalysis *analysis, const GprofHeapSites *heap)
{
  g_autoptr (GPtrArray) sites = g_ptr_array_new ();

  g_ptr_array_extend (sites, heap->sites, NULL, NULL);
  g_ptr_array_sort (sites, compare_totals);
  gprof_text_add_heading (out, _ ("Allocated in all"), NULL);
  gprof_text_begin_table (out, "rrrlf");
  for (guint i = 0; i < gprof_text_limit (out, sites->len); i++)
    {
      const GprofSite *site = sites->pdata[i];

      gprof_text_add_row (out, GPROF_STYLE_PLAIN, gprof_format_bytes (out, site->total.value),
                          format_error (out, site->total),
                          gprof_text_format_share (out, site->total.value, heap->total.value),
                          gprof_site_get_name (analysis, site),
                          gprof_describe_site_place (out, analysis, site));
    }
  gprof_text_end_table (out, 2);
}

void
gprof_section_heap (GprofText *out, GprofAnalysis *analysis)
{
  const GprofHeapSites *heap = gprof_analysis_get_heap (analysis);

  if (heap == NULL)
    return;

  gprof_text_add_heading (out, _ ("Heap"), gprof_describe_heap (out, heap));
  add_leaks (out, analysis, FALSE);
  add_live_bytes (out, analysis, heap);
  gprof_text_add_paragraph (out, GPROF_STYLE_FAINT, 2, gprof_describe_heap_limits (out, analysis));
  if (heap->has_objects)
    add_objects (out, analysis, heap);
  if (heap->total.value > 0)
    add_totals (out, analysis, heap);
}
