/* The report's verdict and groups of stalls, for exporters. */

#include "gprof-heap-words-private.h"
#include "gprof-report.h"
#include "gprof-sections-private.h"
#include "gprof-verdict-private.h"

/**
 * GprofReport:
 *
 * What `gprofctl report` concludes from a profile, in its words and figures: the verdict, and the stalls in
 * groups of one cause.
 *
 * ```c
 * g_autoptr (GprofReport) report = gprof_report_new (profile);
 *
 * for (guint32 i = 0; i < gprof_report_get_n_groups (report); i++)
 *   g_print ("%s\n", gprof_report_get_group (report, i)->text);
 * ```
 *
 * What it returns lasts as long as it does. The words are for people, and may change from release to release.
 * Any thread may use a report, but only one at a time.
 *
 * Since: 1.1
 */
struct _GprofReport
{
  GObject parent_instance;
  GprofAnalysis *analysis;
  GprofText *text;
  GArray *findings;
  /* GprofStallGroup, or NULL until it is asked for. */
  gconstpointer *groups;
  /* From a marker to its GprofExplanation, and from a GprofSite to its GprofHeapSite. */
  GHashTable *explanations;
};

G_DEFINE_FINAL_TYPE (GprofReport, gprof_report, G_TYPE_OBJECT)

static void
gprof_report_finalize (GObject *object)
{
  GprofReport *self = GPROF_REPORT (object);

  g_clear_pointer (&self->findings, g_array_unref);
  g_clear_pointer (&self->analysis, gprof_analysis_free);
  g_hash_table_unref (self->explanations);
  g_free (self->groups);
  g_free (gprof_text_finish (self->text));
  G_OBJECT_CLASS (gprof_report_parent_class)->finalize (object);
}

static void
gprof_report_class_init (GprofReportClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gprof_report_finalize;
}

static void
gprof_report_init (GprofReport *self)
{
  self->explanations = g_hash_table_new (NULL, NULL);
  self->text = gprof_text_new (&(GprofLayout){ .rows = GPROF_DEFAULT_ROWS });
  gprof_text_leave_locale (self->text);
}

/**
 * gprof_report_new:
 * @profile: a profile
 *
 * Analyses @profile. This blocks for a time that grows with the profile.
 *
 * Returns: (transfer full): its report
 * Since: 1.1
 */
GprofReport *
gprof_report_new (GprofProfile *profile)
{
  g_return_val_if_fail (GPROF_IS_PROFILE (profile), NULL);

  GprofReport *self = g_object_new (GPROF_TYPE_REPORT, NULL);

  self->analysis = gprof_analysis_new (profile);
  self->groups = g_new0 (gconstpointer, gprof_analysis_get_groups (self->analysis)->len);
  gprof_text_enter_locale (self->text);
  self->findings = gprof_verdict_new (self->text, self->analysis);
  gprof_text_leave_locale (self->text);
  return self;
}

/**
 * gprof_report_get_n_findings:
 * @self: a report
 *
 * Counts the sentences of the verdict.
 *
 * Returns: their number, from 1 to 3
 * Since: 1.1
 */
guint32
gprof_report_get_n_findings (GprofReport *self)
{
  g_return_val_if_fail (GPROF_IS_REPORT (self) && self->analysis != NULL, 0);

  return self->findings->len;
}

/**
 * gprof_report_get_finding:
 * @self: a report
 * @index: its index; what cost the user most comes first
 *
 * Gets a sentence of the verdict.
 *
 * Returns: (transfer none): the finding
 * Since: 1.1
 */
const GprofFinding *
gprof_report_get_finding (GprofReport *self, guint32 index)
{
  g_return_val_if_fail (index < gprof_report_get_n_findings (self), NULL);

  return &g_array_index (self->findings, GprofFinding, index);
}

/**
 * gprof_report_get_n_groups:
 * @self: a report
 *
 * Counts the groups of stalls. Every stall is in exactly one.
 *
 * Returns: their number
 * Since: 1.1
 */
guint32
gprof_report_get_n_groups (GprofReport *self)
{
  g_return_val_if_fail (GPROF_IS_REPORT (self) && self->analysis != NULL, 0);

  return self->analysis->groups->len;
}

/**
 * gprof_report_get_group:
 * @self: a report
 * @index: its index; the longest in total comes first
 *
 * Gets a group of stalls, with its explanation.
 *
 * Returns: (transfer none): the group
 * Since: 1.1
 */
const GprofStallGroup *
gprof_report_get_group (GprofReport *self, guint32 index)
{
  g_return_val_if_fail (index < gprof_report_get_n_groups (self), NULL);

  if (self->groups[index] == NULL)
    {
      gprof_text_enter_locale (self->text);
      self->groups[index] = gprof_describe_group (
          self->text, self->analysis, g_ptr_array_index (self->analysis->groups, index), GPROF_DEFAULT_PARTS);
      gprof_text_leave_locale (self->text);
    }
  return self->groups[index];
}

/**
 * gprof_report_get_stall:
 * @self: a report
 * @group: the index of a group
 * @index: an index below the group's count; the earliest stall comes first
 *
 * Gets one stall of a group.
 *
 * Returns: (transfer none): the stall
 * Since: 1.1
 */
const GprofStall *
gprof_report_get_stall (GprofReport *self, guint32 group, guint32 index)
{
  g_return_val_if_fail (group < gprof_report_get_n_groups (self), NULL);

  GArray *stalls = ((GprofGroup *) g_ptr_array_index (self->analysis->groups, group))->stalls;

  g_return_val_if_fail (index < stalls->len, NULL);
  return &g_array_index (stalls, GprofStall, index);
}

/**
 * gprof_report_explain_marker:
 * @self: a report
 * @thread: the index of a thread
 * @marker: one of that thread's markers, such as a stall or a frame
 *
 * Says where the thread's time went while @marker lasted.
 *
 * Returns: (transfer none): the explanation, which has no parts for an instant
 * Since: 1.1
 */
const GprofExplanation *
gprof_report_explain_marker (GprofReport *self, guint32 thread, const GprofMarker *marker)
{
  g_return_val_if_fail (GPROF_IS_REPORT (self) && self->analysis != NULL, NULL);
  g_return_val_if_fail (thread < gprof_profile_get_n_threads (self->analysis->profile), NULL);
  g_return_val_if_fail (marker != NULL, NULL);

  const GprofExplanation *explanation = g_hash_table_lookup (self->explanations, marker);

  if (explanation == NULL)
    {
      g_autoptr (GprofBlame) blame = gprof_analysis_blame (
          self->analysis, &(GprofEpisode){ thread, { marker->start, marker->end }, marker }, 1, NULL);

      gprof_text_enter_locale (self->text);
      explanation = gprof_explain (self->text, self->analysis, blame, GPROF_DEFAULT_PARTS);
      gprof_text_leave_locale (self->text);
      g_hash_table_insert (self->explanations, (gpointer) marker, (gpointer) explanation);
    }
  return explanation;
}

/**
 * gprof_report_get_function_role:
 * @self: a report
 * @function: the index of a function
 *
 * Says whether the report takes a function for the application's, a library's, or machinery.
 *
 * Returns: its role
 * Since: 1.1
 */
GprofFunctionRole
gprof_report_get_function_role (GprofReport *self, guint32 function)
{
  g_return_val_if_fail (GPROF_IS_REPORT (self) && self->analysis != NULL, GPROF_FUNCTION_ROLE_LIBRARY);
  g_return_val_if_fail (function < gprof_profile_get_n_functions (self->analysis->profile),
                        GPROF_FUNCTION_ROLE_LIBRARY);

  GprofFrameClass flags = self->analysis->classes.flags[function];

  if (flags & GPROF_CLASS_INTERPRETER || !gprof_frame_class_is_informative (flags))
    return GPROF_FUNCTION_ROLE_MACHINERY;
  return flags & GPROF_CLASS_APPLICATION ? GPROF_FUNCTION_ROLE_APPLICATION : GPROF_FUNCTION_ROLE_LIBRARY;
}

/**
 * gprof_report_describe_ending:
 * @self: a report
 * @process: the index of a process
 *
 * Says how a process ended, such as `exited with status 3`, `killed by SIGKILL` or `still running`.
 *
 * Returns: (transfer none): the words
 * Since: 1.1
 */
const char *
gprof_report_describe_ending (GprofReport *self, guint32 process)
{
  g_return_val_if_fail (GPROF_IS_REPORT (self) && self->analysis != NULL, NULL);
  g_return_val_if_fail (process < gprof_profile_get_n_processes (self->analysis->profile), NULL);

  gprof_text_enter_locale (self->text);
  const char *words =
      gprof_describe_ending (self->text, gprof_profile_get_process (self->analysis->profile, process));
  gprof_text_leave_locale (self->text);
  return words;
}

/**
 * gprof_report_describe_heap:
 * @self: a report
 *
 * Says how much is live in the profile's heaps, and what their figures leave out.
 *
 * Returns: (transfer none) (nullable): a few sentences, or `NULL` if the profile has no heap
 * Since: 1.1
 */
const char *
gprof_report_describe_heap (GprofReport *self)
{
  g_return_val_if_fail (GPROF_IS_REPORT (self) && self->analysis != NULL, NULL);

  const GprofHeapSites *heap = gprof_analysis_get_heap (self->analysis);

  if (heap == NULL)
    return NULL;
  gprof_text_enter_locale (self->text);
  const char *words = gprof_text_format (self->text, "Heap: %s. %s", gprof_describe_heap (self->text, heap),
                                         gprof_describe_heap_limits (self->text, self->analysis));
  gprof_text_leave_locale (self->text);
  return words;
}

/**
 * gprof_report_get_heap_site:
 * @self: a report
 * @of_objects: whether to get a type's objects, and not a line's bytes
 * @index: its index; those that keep growing come first, and then the largest
 *
 * Gets one of the sites that have anything live.
 *
 * Returns: (transfer none) (nullable): the site, or `NULL` after the last
 * Since: 1.1
 */
const GprofHeapSite *
gprof_report_get_heap_site (GprofReport *self, gboolean of_objects, guint32 index)
{
  g_return_val_if_fail (GPROF_IS_REPORT (self) && self->analysis != NULL, NULL);

  const GprofHeapSites *heap = gprof_analysis_get_heap (self->analysis);
  GPtrArray *sites = heap == NULL ? NULL : of_objects ? heap->types : heap->sites;
  GprofSite *site = sites != NULL && index < sites->len ? sites->pdata[index] : NULL;

  if (site == NULL || site->live.value == 0)
    return NULL;
  if (!g_hash_table_contains (self->explanations, site))
    {
      gprof_text_enter_locale (self->text);
      g_hash_table_insert (self->explanations, site, gprof_explain_site (self->text, self->analysis, site));
      gprof_text_leave_locale (self->text);
    }
  return g_hash_table_lookup (self->explanations, site);
}
