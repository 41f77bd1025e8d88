/* Puts heaps into words: their sites, their limits, and what the verdict says of them. */

#include "gprof-heap-words-private.h"

#include <glib/gi18n-lib.h>

#include "gprof-sections-private.h"

#define MAX_LEAKS 2
/* Sites that grow this much slower than the process's memory do not explain it. */
#define MIN_EXPLAINED_SHARE 0.3

const char *
gprof_format_bytes (GprofText *out, double bytes)
{
  return gprof_text_format_amount (out, bytes, GPROF_UNIT_BYTES);
}

const char *
gprof_describe_bytes (GprofText *out, GprofEstimate bytes)
{
  double error = gprof_estimate_get_error (bytes);

  return error < bytes.value / 1000 || bytes.value == 0
             ? gprof_format_bytes (out, bytes.value)
             : gprof_text_format (out, "%s ±%s", gprof_format_bytes (out, bytes.value),
                                  gprof_format_bytes (out, error));
}

static const GprofFrame *
get_frame (GprofAnalysis *analysis, const GprofSite *site)
{
  return gprof_profile_get_frame (analysis->profile, analysis->classes.stacks->frames[site->caller]);
}

const char *
gprof_site_get_name (GprofAnalysis *analysis, const GprofSite *site)
{
  return site->caller != GPROF_NONE
             ? gprof_profile_get_function (analysis->profile, get_frame (analysis, site)->function)->name
             : "[no stack]";
}

const char *
gprof_site_name_type (const GprofSite *site)
{
  return *site->type_name != '\0' ? site->type_name : "[unknown type]";
}

/* Empty for the first process, which goes without saying. */
static const char *
name_process (GprofText *out, GprofAnalysis *analysis, guint32 heap)
{
  guint32 index = gprof_profile_get_heap (analysis->profile, heap)->process;
  const GprofProcess *process = gprof_profile_get_process (analysis->profile, index);

  return index > 0 ? gprof_text_format (out, "%s (%d)", process->name, process->pid) : "";
}

static const char *
join (GprofText *out, const char *first, const char *second)
{
  return gprof_text_format (out, "%s%s%s", first, *first != '\0' && *second != '\0' ? ", " : "", second);
}

const char *
gprof_describe_site_place (GprofText *out, GprofAnalysis *analysis, const GprofSite *site)
{
  const GprofFrame *frame = site->caller != GPROF_NONE ? get_frame (analysis, site) : NULL;

  return join (out, frame != NULL ? gprof_describe_place (out, analysis, frame->function, frame->line) : "",
               name_process (out, analysis, site->heap));
}

const char *
gprof_describe_site_line (GprofText *out, GprofAnalysis *analysis, const GprofSite *site)
{
  const char *place = gprof_describe_site_place (out, analysis, site);

  return gprof_text_format (out, *place != '\0' ? "%s (%s)" : "%s%s", gprof_site_get_name (analysis, site),
                            place);
}

static const char *
describe_amount (GprofText *out, const GprofSite *site)
{
  return site->type_name != NULL
             ? gprof_text_format (out, "%.0f %s", site->live.value, gprof_site_name_type (site))
             : gprof_describe_bytes (out, site->live);
}

static const char *
describe_site_rate (GprofText *out, GprofAnalysis *analysis, const GprofSite *site)
{
  const GprofWatch *watch = &gprof_analysis_get_heap (analysis)->heaps[site->heap].watch;

  return gprof_describe_rate (out, site->ages.per_second, watch->span.end - watch->warm_up_end,
                              site->type_name != NULL ? GPROF_UNIT_NUMBER : GPROF_UNIT_BYTES);
}

const char *
gprof_describe_site (GprofText *out, GprofAnalysis *analysis, const GprofSite *site)
{
  const char *pattern = gprof_pattern_describe (site->ages.pattern);
  const char *line = gprof_describe_site_line (out, analysis, site);

  if (gprof_site_grows (site))
    pattern = join (out, pattern, describe_site_rate (out, analysis, site));
  if (site->places != NULL && site->places->len > 1)
    return gprof_text_format (out, _ ("%s, %.0f of them from %s: %s"), describe_amount (out, site),
                              ((GprofSite *) site->places->pdata[0])->live.value, line, pattern);
  return gprof_text_format (out, _ ("%s from %s: %s"), describe_amount (out, site), line, pattern);
}

static gint64
find_longest_watch (const GprofHeapSites *heap)
{
  gint64 length = 0;

  for (guint32 i = 0; i < heap->n_heaps; i++)
    length = MAX (length, heap->heaps[i].heap->end - heap->heaps[i].heap->start);
  return length;
}

const char *
gprof_describe_heap (GprofText *out, const GprofHeapSites *heap)
{
  const char *live = gprof_describe_bytes (out, heap->live);
  const char *length = gprof_text_format_duration (out, find_longest_watch (heap));

  return heap->has_totals ? gprof_text_format (out, _ ("%s live, of %s allocated in %s"), live,
                                               gprof_describe_bytes (out, heap->total), length)
                          : gprof_text_format (out, _ ("%s live from the selected time"), live);
}

static void
add_limit (GPtrArray *limits, const char *text)
{
  if (!g_ptr_array_find_with_equal_func (limits, text, g_str_equal, NULL))
    g_ptr_array_add (limits, (gpointer) text);
}

static void
add_limits_of (GprofText *out, const GprofHeap *heap, GPtrArray *limits)
{
  add_limit (limits, gprof_text_format (out,
                                        _ ("Bytes are estimated from a sample for every %s allocated; ± is "
                                           "the error at 95%% confidence."),
                                        gprof_format_bytes (out, heap->interval)));
  if (heap->last_interval > heap->interval)
    add_limit (limits, gprof_text_format (out,
                                          _ ("There were too many live samples to keep, so they were thinned "
                                             "to one for every %s."),
                                          gprof_format_bytes (out, heap->last_interval)));
  if (heap->has_slices)
    add_limit (limits, _ ("GSlice was on, so each slab is charged to the code that happened to need a new "
                          "one. Start the program with G_SLICE=always-malloc to see its slices."));
}

const char *
gprof_describe_heap_limits (GprofText *out, GprofAnalysis *analysis)
{
  const GprofHeapSites *all = gprof_analysis_get_heap (analysis);
  g_autoptr (GPtrArray) limits = g_ptr_array_new_null_terminated (0, NULL, TRUE);
  double in_use = 0, in_use_at_start = 0, n_missed = 0;
  gboolean knows_use = TRUE;

  for (guint32 i = 0; i < all->n_heaps; i++)
    {
      const GprofHeap *heap = all->heaps[i].heap;

      add_limits_of (out, heap, limits);
      in_use += heap->in_use;
      in_use_at_start += heap->in_use_at_start;
      n_missed += heap->n_missed_objects;
      knows_use &= heap->in_use > 0;
    }
  if (!all->has_objects)
    add_limit (limits, _ ("Objects were not counted."));
  if (n_missed > 0)
    add_limit (limits,
               gprof_text_format (
                   out, _ ("For lack of room, objects were left out of the counts: %.0f in all."), n_missed));
  if (gprof_analysis_was_paused (analysis))
    add_limit (limits, _ ("What was allocated while the profiler was paused is missing."));
  add_limit (limits, _ ("Not seen: what was allocated before the heap was watched, and memory that does not "
                        "come from malloc, such as mmap's."));
  if (knows_use && in_use_at_start > 0)
    add_limit (limits, gprof_text_format (
                           out, _ ("By malloc's own count, %s was in use at the start and %s at the end."),
                           gprof_format_bytes (out, in_use_at_start), gprof_format_bytes (out, in_use)));
  else if (knows_use)
    add_limit (limits, gprof_text_format (out, _ ("By malloc's own count, %s was in use at the end."),
                                          gprof_format_bytes (out, in_use)));

  g_autofree char *paragraph = g_strjoinv (" ", (char **) limits->pdata);
  return gprof_text_format (out, "%s", paragraph);
}

GprofHeapSite *
gprof_explain_site (GprofText *out, GprofAnalysis *analysis, const GprofSite *site)
{
  g_autoptr (GArray) sums = gprof_site_sum_stacks (site, G_MININT64);
  GprofHeapSite *self = gprof_text_allocate (out, sizeof *self);
  guint32 *stacks = gprof_text_allocate (out, sums->len * sizeof *stacks);
  double *amounts = gprof_text_allocate (out, sums->len * sizeof *amounts);

  for (guint i = 0; i < sums->len; i++)
    {
      stacks[i] = g_array_index (sums, GprofSurvivor, i).stack;
      amounts[i] = g_array_index (sums, GprofSurvivor, i).amount;
    }
  *self = (GprofHeapSite){
    .text = gprof_describe_site (out, analysis, site),
    .pattern = gprof_pattern_get_id (site->ages.pattern),
    .type_name = site->type_name,
    .heap = site->heap,
    .live = site->live.value,
    .error = gprof_estimate_get_error (site->live),
    .n_ages = GPROF_N_AGES,
    .ages = site->ages.parts,
    .n_stacks = sums->len,
    .stacks = stacks,
    .amounts = amounts,
    .stack_share = site->stack_share,
  };
  if (site->stack != GPROF_NONE)
    {
      const GprofExplanationPart *part = gprof_explain_stack (out, analysis, site->stack);

      self->n_lines = part->n_lines;
      self->lines = part->lines;
    }
  return self;
}

/* The objects among LEAKS that come from the line of BYTES, or NULL. */
static GprofSite *
find_objects_of (GprofAnalysis *analysis, GPtrArray *leaks, const GprofSite *bytes)
{
  for (guint i = 0; bytes->type_name == NULL && i < leaks->len; i++)
    if (((GprofSite *) leaks->pdata[i])->type_name != NULL &&
        gprof_sites_share_line (analysis, bytes, leaks->pdata[i]))
      return leaks->pdata[i];
  return NULL;
}

static const char *
describe_leak (GprofText *out, GprofAnalysis *analysis, const GprofSite *site, const GprofSite *objects)
{
  const char *line = gprof_describe_site_line (out, analysis, site);
  const char *amount = describe_amount (out, site), *rate = describe_site_rate (out, analysis, site);

  if (objects != NULL)
    return gprof_text_format (out,
                              _ ("%s seems to leak: it allocated %s that is still live, with %s objects, and "
                                 "keeps adding to it (%s)."),
                              line, amount, describe_amount (out, objects), rate);
  return gprof_text_format (
      out,
      site->type_name != NULL
          ? _ ("%s seems to leak: it created %s objects that are still live, and keeps adding to them (%s).")
          : _ ("%s seems to leak: it allocated %s that is still live, and keeps adding to it (%s)."),
      line, amount, rate);
}

/* A toolkit's own work, such as laying out a long text, piles up memory until it is done. */
static GprofFinding
judge_growth (GprofText *out, GprofAnalysis *analysis, const GprofSite *site, const GprofSite *objects)
{
  if (site->caller != GPROF_NONE &&
      analysis->classes.flags[gprof_stack_get_leaf (&analysis->classes, site->caller)] &
          GPROF_CLASS_APPLICATION)
    return (GprofFinding){ GPROF_FINDING_LEAK, describe_leak (out, analysis, site, objects), 0, GPROF_NONE };
  return (GprofFinding){ "heap-growing",
                         gprof_text_format (
                             out,
                             _ ("A library’s own work, which may just be unfinished, keeps adding "
                                "to the heap: %s from %s (%s)."),
                             describe_amount (out, site), gprof_describe_site_line (out, analysis, site),
                             describe_site_rate (out, analysis, site)),
                         0, GPROF_NONE };
}

static gboolean
is_memory (const GprofGrowth *growth)
{
  return g_str_equal (growth->series->name, GPROF_SERIES_NAME_ANONYMOUS);
}

/* Whether anything grew that no site accounts for. */
static gboolean
has_hidden_growth (GprofAnalysis *analysis)
{
  g_autoptr (GArray) growth = gprof_analysis_list_growth (analysis);

  for (guint i = 0; i < growth->len; i++)
    if (is_memory (&g_array_index (growth, GprofGrowth, i)))
      return TRUE;
  return FALSE;
}

static GprofFinding
judge_absence (GprofText *out, GprofAnalysis *analysis)
{
  const GprofHeapSites *heap = gprof_analysis_get_heap (analysis);
  const GprofSite *largest = heap->sites->len > 0 ? heap->sites->pdata[0] : NULL;
  const char *length = gprof_text_format_duration (out, find_longest_watch (heap));
  const char *format =
      _ ("The heap was watched for %s, too short a time after the start to tell what grows%s.");
  const char *most = "";
  gboolean is_known = FALSE;

  for (guint32 i = 0; i < heap->n_heaps; i++)
    is_known |= gprof_watch_is_long_enough (&heap->heaps[i].watch);
  if (is_known && has_hidden_growth (analysis))
    {
      format = _ ("Memory grew, but no line of code kept adding blocks to the heap in %s%s.");
      is_known = FALSE;
    }
  else if (is_known && gprof_analysis_was_paused (analysis))
    {
      format =
          _ ("The profiler was paused for some of these %s, so it cannot tell what grows in the heap%s.");
      is_known = FALSE;
    }
  else if (is_known)
    format = _ ("No line of code kept adding to the heap in %s%s.");
  if (largest != NULL && largest->live.value > 0)
    most = gprof_text_format (out, _ ("; the most that one holds is %s"),
                              gprof_describe_site (out, analysis, largest));
  return (GprofFinding){ is_known ? "heap-steady" : "heap-unknown",
                         gprof_text_format (out, format, length, most), 0, GPROF_NONE };
}

GArray *
gprof_judge_heap (GprofText *out, GprofAnalysis *analysis)
{
  const GprofHeapSites *heap = gprof_analysis_get_heap (analysis);
  g_autoptr (GPtrArray) leaks = g_ptr_array_new ();
  GArray *findings = g_array_new (FALSE, FALSE, sizeof (GprofFinding));

  if (heap == NULL)
    return findings;

  g_ptr_array_extend (leaks, heap->leaks, NULL, NULL);
  if (leaks->len == 0)
    g_array_append_vals (findings, (GprofFinding[]){ judge_absence (out, analysis) }, 1);
  for (guint i = 0; i < leaks->len && findings->len < MAX_LEAKS; i++)
    {
      GprofSite *objects = find_objects_of (analysis, leaks, leaks->pdata[i]);
      GprofFinding finding = judge_growth (out, analysis, leaks->pdata[i], objects);

      g_array_append_val (findings, finding);
      g_ptr_array_remove (leaks, objects);
    }
  return findings;
}

/* The first in LIST that is of PROCESS and has PATTERN, or NULL. */
static const GprofSite *
find_first (const GprofHeapSites *all, GPtrArray *list, guint32 process, GprofPattern pattern,
            gboolean of_objects)
{
  for (guint i = 0; i < list->len; i++)
    {
      const GprofSite *site = list->pdata[i];

      if (all->heaps[site->heap].heap->process == process && site->ages.pattern == pattern &&
          (site->type_name != NULL) == of_objects)
        return site;
    }
  return NULL;
}

const char *
gprof_explain_growth (GprofText *out, GprofAnalysis *analysis, const GprofGrowth *growth)
{
  const GprofHeapSites *all = gprof_analysis_get_heap (analysis);
  guint32 process = growth->series->process;
  gboolean has_heap = FALSE;
  double explained = 0;

  if (!is_memory (growth))
    return NULL;
  for (guint32 i = 0; all != NULL && i < all->n_heaps; i++)
    has_heap |= all->heaps[i].heap->process == process;
  if (!has_heap)
    return _ ("To see which code allocates this memory, record with --heap.");

  GPtrArray *leaks = all->leaks;
  const GprofSite *bytes = find_first (all, leaks, process, GPROF_PATTERN_GROWING, FALSE);
  const GprofSite *objects = find_first (all, leaks, process, GPROF_PATTERN_GROWING, TRUE);
  const GprofSite *recent = find_first (all, all->sites, process, GPROF_PATTERN_RECENT, FALSE);
  const char *text = "";

  for (guint i = 0; i < leaks->len; i++)
    {
      const GprofSite *site = leaks->pdata[i];

      if (site->type_name == NULL && all->heaps[site->heap].heap->process == process)
        explained += site->ages.per_second;
    }
  if (bytes != NULL)
    text = gprof_text_format (out, _ ("In the heap, %s adds most (%s). "),
                              gprof_describe_site_line (out, analysis, bytes),
                              describe_site_rate (out, analysis, bytes));
  if (objects != NULL)
    text = gprof_text_format (out, _ ("%s%s objects pile up (%s), from %s. "), text,
                              gprof_site_name_type (objects), describe_site_rate (out, analysis, objects),
                              gprof_describe_site_line (out, analysis, objects));
  if (explained >= MIN_EXPLAINED_SHARE * growth->per_second)
    return text;
  /* Each realloc makes a block new again. */
  if (recent != NULL && recent->live.value >= MIN_EXPLAINED_SHARE * growth->per_second * growth->length / 1e9)
    return gprof_text_format (out, _ ("%sIt may be a block that %s keeps enlarging, which has %s now."), text,
                              gprof_describe_site_line (out, analysis, recent),
                              describe_amount (out, recent));
  return gprof_text_format (
      out,
      _ ("%sMost of this growth is from no one line of code: it is spread thinly, or is "
         "memory that does not come from malloc, or gaps between blocks."),
      text);
}
