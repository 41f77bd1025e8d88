/* Compares the runs of two sides, figure by figure. */

#include "gprof-diff-private.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "gather/profile/gprof-index-private.h"
#include "gather/report/gprof-groups-private.h"
#include "gather/report/gprof-heap-words-private.h"

#define COUNT_RESOLUTION 0.1
#define TIME_RESOLUTION 20000

typedef struct
{
  GprofDiff *diff;
  GprofSide side;
  GprofIndex index;
  /* Names of libraries that differ between runs, whose offsets therefore cannot be matched. */
  GHashTable *rebuilt;
  guint n_watching[GPROF_N_SIDES];
  /* Some run has stacks only of its slow times, and a function or wait that it lacks may well be there. */
  gboolean lacks_stacks;
  guint n_with_heap[GPROF_N_SIDES];
  guint n_with_objects[GPROF_N_SIDES];
} Comparer;

static const char *
intern (GprofDiff *self, const char *text)
{
  return text != NULL ? g_string_chunk_insert_const (self->strings, text) : NULL;
}

static const char *
get_program (GprofProfile *run)
{
  const char *path =
      gprof_profile_get_n_processes (run) > 0 ? gprof_profile_lookup_metadata (run, 0, "executable") : NULL;
  const char *slash = path != NULL ? strrchr (path, '/') : NULL;

  return slash != NULL ? slash + 1 : path;
}

const char *
gprof_diff_name_library (GprofDiff *self, GprofProfile *run, guint32 library)
{
  const char *name = gprof_profile_get_library (run, library)->name;

  /* The two builds of a program often have two names, and those of a library two versions. */
  if (g_strcmp0 (name, get_program (run)) == 0)
    name = get_program (g_ptr_array_index (self->runs[GPROF_SIDE_AFTER], 0)) ?: name;

  const char *version = strstr (name, ".so.");
  g_autofree char *stem = version != NULL ? g_strndup (name, version + strlen (".so") - name) : NULL;
  return intern (self, stem ?: name);
}

static void
find_rebuilt_libraries (Comparer *self)
{
  g_autoptr (GHashTable) build_ids = g_hash_table_new (NULL, NULL);

  for (GprofSide side = 0; side < GPROF_N_SIDES; side++)
    for (guint r = 0; r < self->diff->runs[side]->len; r++)
      {
        GprofProfile *run = g_ptr_array_index (self->diff->runs[side], r);

        for (guint32 i = 0; i < gprof_profile_get_n_libraries (run); i++)
          {
            gpointer name = (gpointer) gprof_diff_name_library (self->diff, run, i);
            const char *build_id = gprof_profile_get_library (run, i)->build_id;
            const char *known = g_hash_table_lookup (build_ids, name);

            if (known != NULL && !g_str_equal (known, build_id))
              g_hash_table_add (self->rebuilt, name);
            g_hash_table_insert (build_ids, name, (gpointer) build_id);
          }
      }
}

/* Returns the index of the change like WANTED, whose strings are interned. */
static guint32
find_change (Comparer *self, GprofChange wanted)
{
  const guint64 key[] = { (guint64) wanted.subject << 32 | wanted.figure, (gsize) wanted.name,
                          (gsize) wanted.library };
  guint32 index = gprof_index_add (&self->index, key);

  if (index == self->diff->changes->len)
    g_array_append_val (self->diff->changes, wanted);
  return index;
}

static void
add_value (Comparer *self, GprofChange wanted, double value, double sampling_variance)
{
  guint32 index = find_change (self, wanted);
  GprofChange *change = &g_array_index (self->diff->changes, GprofChange, index);

  change->is_telling |= wanted.is_telling;
  gprof_runs_add (&change->sides[self->side], value, sampling_variance);
}

static GprofChange
identify_function (Comparer *self, GprofAnalysis *analysis, guint32 index, const char *const *libraries)
{
  const GprofFunction *function = gprof_profile_get_function (analysis->profile, index);
  GprofFrameClass flags = analysis->classes.flags[index];
  const char *library = function->library != GPROF_NONE ? libraries[function->library] : NULL;
  gboolean is_unmatched =
      flags & GPROF_CLASS_UNNAMED && (library == NULL || g_hash_table_contains (self->rebuilt, library));

  if (is_unmatched && library != NULL &&
      gprof_profile_get_library (analysis->profile, function->library)->symbols < GPROF_SYMBOLS_NAMES)
    gprof_diff_warn (
        self->diff, N_ ("%s was rebuilt and lacks symbols, so its unnamed code is compared as one function."),
        library);
  return (GprofChange){ GPROF_SUBJECT_FUNCTION, GPROF_FIGURE_SELF,
                        intern (self->diff, is_unmatched ? "[unnamed code]" : function->name), library,
                        gprof_frame_class_is_informative (flags) && !(flags & GPROF_CLASS_MAIN) &&
                            function->kind != GPROF_FUNCTION_CUT };
}

static const char **
name_libraries (Comparer *self, GprofProfile *run)
{
  const char **names = g_new0 (const char *, gprof_profile_get_n_libraries (run));

  for (guint32 i = 0; i < gprof_profile_get_n_libraries (run); i++)
    names[i] = gprof_diff_name_library (self->diff, run, i);
  return names;
}

static void
add_functions (Comparer *self, GprofAnalysis *analysis)
{
  GprofProfile *run = analysis->profile;
  g_autofree const char **libraries = name_libraries (self, run);
  g_autofree guint32 *groups = g_new (guint32, gprof_profile_get_n_functions (run));

  for (guint32 i = 0; i < gprof_profile_get_n_functions (run); i++)
    groups[i] = find_change (self, identify_function (self, analysis, i, libraries));

  guint32 n_groups = self->diff->changes->len;
  g_autofree GprofTotal *totals = gprof_totals_new (run, groups, n_groups);
  double variance = 0;

  for (guint32 i = 0; i < n_groups; i++)
    if (totals[i].total.time > 0)
      {
        GprofChange *change = &g_array_index (self->diff->changes, GprofChange, i);

        gprof_runs_add (&change->sides[self->side], totals[i].self.time, totals[i].self.variance);
        add_value (self,
                   (GprofChange){ change->subject, GPROF_FIGURE_TOTAL, change->name, change->library,
                                  change->is_telling },
                   totals[i].total.time, totals[i].total.variance);
        variance += totals[i].self.variance;
      }
  add_value (self, (GprofChange){ GPROF_SUBJECT_CPU, GPROF_FIGURE_TOTAL, .is_telling = TRUE },
             analysis->times.by_state[GPROF_SAMPLE_RUNNING], variance);
}

static void
add_figure (Comparer *self, GprofSubject subject, GprofFigure figure, const char *name, double value)
{
  add_value (self, (GprofChange){ subject, figure, intern (self->diff, name), .is_telling = TRUE }, value, 0);
}

/* With one occurrence it only repeats the total. */
static void
add_length (Comparer *self, GprofSubject subject, GprofFigure figure, const char *name,
            const GprofMarkerSet *set)
{
  add_value (self,
             (GprofChange){ subject, figure, intern (self->diff, name), .is_telling = set->n_timed > 1 },
             figure == GPROF_FIGURE_P50   ? set->p50
             : figure == GPROF_FIGURE_P95 ? set->p95
                                          : set->worst,
             0);
}

static void
add_marker_set (Comparer *self, GprofSubject subject, const char *name, const GprofMarkerSet *set)
{
  add_figure (self, subject, GPROF_FIGURE_COUNT, name, set->episodes->len);
  add_figure (self, subject, GPROF_FIGURE_TOTAL, name, set->total);
  for (GprofFigure figure = subject == GPROF_SUBJECT_STALLS ? GPROF_FIGURE_WORST : GPROF_FIGURE_P50;
       set->n_timed > 0 && figure <= GPROF_FIGURE_WORST; figure++)
    add_length (self, subject, figure, name, set);
  if (set->n_unfinished + set->n_orphans > 0)
    gprof_diff_warn (self->diff,
                     N_ ("A marker named %s lacks its start or its end, so its figures are too low."),
                     set->name);
}

static void
add_groups (Comparer *self, GprofAnalysis *analysis)
{
  GPtrArray *groups = gprof_analysis_get_groups (analysis);

  for (guint i = 0; i < groups->len; i++)
    {
      const GprofGroup *group = g_ptr_array_index (groups, i);
      /* Waiting for a CPU is up to the machine, so it is no news about the program. */
      GprofChange change = { GPROF_SUBJECT_GROUP, GPROF_FIGURE_COUNT,
                             intern (self->diff, group->signature.text), .is_telling = TRUE,
                             .is_new = group->signature.cause != GPROF_CAUSE_CPU_WAIT };

      add_value (self, change, group->stalls->len, 0);
      change.figure = GPROF_FIGURE_TOTAL;
      add_value (self, change, group->set.total, 0);
    }
}

/* Of main threads alone: other threads wait for work, for as long as the run happens to last. */
static void
add_waits (Comparer *self, GprofAnalysis *analysis)
{
  g_autoptr (GArray) waits = gprof_analysis_list_waits (analysis);
  gint64 times[GPROF_N_CAUSES] = { 0 };

  for (guint i = 0; i < waits->len; i++)
    {
      const GprofWait *wait = &g_array_index (waits, GprofWait, i);

      if (gprof_profile_get_thread (analysis->profile, wait->thread)->is_main)
        times[wait->cause] += wait->time;
    }
  for (GprofCause cause = 0; cause < GPROF_N_CAUSES; cause++)
    if (times[cause] > 0)
      add_figure (self, GPROF_SUBJECT_WAIT, GPROF_FIGURE_TOTAL, gprof_cause_get_id (cause), times[cause]);
}

/* Adds to one of a run's SUMS, an array of GprofEstimate by change. */
static void
add_live (Comparer *self, GArray *sums, GprofChange wanted, GprofEstimate amount)
{
  wanted.figure = GPROF_FIGURE_LIVE;
  wanted.is_telling = TRUE;

  guint32 index = find_change (self, wanted);
  g_array_set_size (sums, self->diff->changes->len);
  gprof_estimate_add (&g_array_index (sums, GprofEstimate, index), amount);
}

/* Lines move from build to build, so a function's count as one. */
static GprofChange
identify_site (Comparer *self, GprofAnalysis *analysis, const GprofSite *site, const char *const *libraries)
{
  GprofChange change = { .name = intern (self->diff, gprof_site_get_name (analysis, site)) };

  if (site->caller != GPROF_NONE)
    change = identify_function (self, analysis, gprof_stack_get_leaf (&analysis->classes, site->caller),
                                libraries);
  change.subject = GPROF_SUBJECT_SITE;
  return change;
}

static void
add_heap (Comparer *self, GprofAnalysis *analysis, const GprofHeapSites *heap)
{
  g_autofree const char **libraries = name_libraries (self, analysis->profile);
  g_autoptr (GArray) sums = g_array_new (FALSE, TRUE, sizeof (GprofEstimate));
  g_autofree double *variances = gprof_diff_sum_variances (self->diff, self->side, analysis);
  GprofEstimate all = { 0 };

  for (guint i = 0; i < heap->sites->len; i++)
    {
      const GprofSite *site = heap->sites->pdata[i];
      GprofEstimate live = { site->live.value, variances[i] };

      if (live.value > 0)
        add_live (self, sums, identify_site (self, analysis, site, libraries), live);
      gprof_estimate_add (&all, live);
    }
  add_live (self, sums, (GprofChange){ GPROF_SUBJECT_HEAP }, all);
  for (guint i = 0; i < heap->types->len; i++)
    {
      const GprofSite *type = heap->types->pdata[i];

      add_live (
          self, sums,
          (GprofChange){ GPROF_SUBJECT_OBJECTS, .name = intern (self->diff, gprof_site_name_type (type)) },
          type->live);
    }

  for (guint i = 0; i < sums->len; i++)
    {
      GprofEstimate sum = g_array_index (sums, GprofEstimate, i);
      GprofChange *change = &g_array_index (self->diff->changes, GprofChange, i);

      /* Bytes are known to about one interval, even where no sample says so. */
      if (sum.value > 0)
        gprof_runs_add (&change->sides[self->side], sum.value,
                        change->subject == GPROF_SUBJECT_OBJECTS
                            ? 0
                            : MAX (sum.variance, pow (heap->heaps[0].heap->interval, 2) / 2));
    }
  self->n_with_heap[self->side]++;
  self->n_with_objects[self->side] += heap->has_objects;
}

static void
add_run (Comparer *self, GprofProfile *run)
{
  g_autoptr (GprofAnalysis) analysis = gprof_analysis_new (run);

  add_functions (self, analysis);
  add_groups (self, analysis);
  add_waits (self, analysis);
  if (gprof_analysis_get_heap (analysis) != NULL)
    add_heap (self, analysis, gprof_analysis_get_heap (analysis));
  self->n_watching[self->side] += analysis->watches_loop;
  if (analysis->watches_loop)
    add_marker_set (self, GPROF_SUBJECT_STALLS, NULL, &analysis->stalls);
  if (analysis->frames.episodes->len > 0)
    {
      add_marker_set (self, GPROF_SUBJECT_FRAMES, NULL, &analysis->frames);
      add_figure (self, GPROF_SUBJECT_FRAMES, GPROF_FIGURE_LATE, NULL, analysis->late_frames.episodes->len);
    }
  if (analysis->startups.n_timed > analysis->startups.n_unfinished)
    add_figure (self, GPROF_SUBJECT_STARTUP, GPROF_FIGURE_WORST, NULL, analysis->startups.worst);
  for (guint i = 0; i < analysis->markers->len; i++)
    {
      const GprofMarkerSet *set = g_ptr_array_index (analysis->markers, i);

      if (!gprof_analysis_sums_up (analysis, set) || g_str_equal (set->name, GPROF_NAME_STARVATION))
        add_marker_set (self, GPROF_SUBJECT_MARKER, set->name, set);
    }

  if (gprof_analysis_was_paused (analysis))
    gprof_diff_warn (self->diff,
                     N_ ("The profiler was paused in a run (%s), so that run's sums are too low."),
                     gprof_side_get_id (self->side));
  if (gprof_profile_samples_only_stalls (run))
    {
      self->lacks_stacks = TRUE;
      gprof_diff_warn (self->diff,
                       N_ ("A run (%s) sampled only its stalls, so functions and waits are not compared."),
                       gprof_side_get_id (self->side));
    }
  else if (analysis->times.unsampled > analysis->times.by_state[GPROF_SAMPLE_RUNNING] / 10)
    gprof_diff_warn (
        self->diff,
        N_ ("Over a tenth of the CPU time in a run (%s) has no stack, and belongs to no function."),
        gprof_side_get_id (self->side));
}

/* A sum is zero in a run that lacks it; a percentile, or what was not watched, is not there at all. Returns
 * whether there is something to compare. */
static gboolean
complete (Comparer *self, GprofChange *change)
{
  gboolean is_sum = change->figure <= GPROF_FIGURE_TOTAL && change->subject != GPROF_SUBJECT_STALLS &&
                    (change->subject != GPROF_SUBJECT_FRAMES || change->figure == GPROF_FIGURE_COUNT);

  if (self->lacks_stacks &&
      (change->subject == GPROF_SUBJECT_FUNCTION || change->subject == GPROF_SUBJECT_WAIT))
    return FALSE;
  for (GprofSide side = 0; side < GPROF_N_SIDES; side++)
    {
      guint n_runs = change->subject == GPROF_SUBJECT_GROUP     ? self->n_watching[side]
                     : change->subject == GPROF_SUBJECT_OBJECTS ? self->n_with_objects[side]
                     : change->figure == GPROF_FIGURE_LIVE      ? self->n_with_heap[side]
                                                                : self->diff->runs[side]->len;

      while (is_sum && change->sides[side].n_runs < n_runs)
        gprof_runs_add (&change->sides[side], 0, 0);
      if (change->sides[side].n_runs == 0)
        return FALSE;
    }
  change->is_new &= change->sides[GPROF_SIDE_BEFORE].mean == 0;
  return change->sides[GPROF_SIDE_BEFORE].mean > 0 || change->sides[GPROF_SIDE_AFTER].mean > 0;
}

static double
get_level (const GprofChange *change)
{
  return change->sides[GPROF_SIDE_BEFORE].mean + change->sides[GPROF_SIDE_AFTER].mean;
}

static GprofNoise
estimate_noise (GprofDiff *self, const GprofChange *change)
{
  /* What one process gained between two counts is exact. */
  if (change->subject == GPROF_SUBJECT_OBJECTS && self->is_of_one_heap)
    return (GprofNoise){ 0, gprof_change_get_size (change) == 0 };
  return gprof_noise_estimate (
      &change->sides[GPROF_SIDE_BEFORE], &change->sides[GPROF_SIDE_AFTER],
      gprof_figure_get_quantity (change->subject, change->figure) == GPROF_QUANTITY_COUNT ? COUNT_RESOLUTION
                                                                                          : TIME_RESOLUTION);
}

/* A weighted Bonferroni correction: the chance of a false alarm is shared out among all figures, so that it
 * holds for the whole comparison. A function's self time gets a share by its size, which keeps thousands of
 * tiny functions from hiding a large one. */
static void
judge (GprofDiff *self)
{
  enum
  {
    SELF,
    TOTAL,
    OTHER,
    LIVE,
    N_FAMILIES
  };
  static const double shares[N_FAMILIES] = { 0.5, 0.2, 0.3, 1 };
  GArray *changes = self->changes;
  double weights[N_FAMILIES] = { 0 };

  for (guint pass = 0; pass < 2; pass++)
    for (guint i = 0; i < changes->len; i++)
      {
        GprofChange *change = &g_array_index (changes, GprofChange, i);
        guint family = change->figure == GPROF_FIGURE_LIVE         ? LIVE
                       : change->subject != GPROF_SUBJECT_FUNCTION ? OTHER
                       : change->figure == GPROF_FIGURE_SELF       ? SELF
                                                                   : TOTAL;
        double weight = family >= OTHER ? 1 : get_level (change);

        if (pass == 0)
          {
            weights[family] += weight;
            continue;
          }
        /* Memory, where there is any, has half of the chance. */
        double share = shares[family] / (weights[LIVE] > 0 ? 2 : 1);

        change->noise = estimate_noise (self, change);
        change->is_real =
            change->noise.p_value < GPROF_DIFF_FALSE_ALARMS * share * weight / weights[family] &&
            fabs (gprof_change_get_size (change)) >=
                GPROF_DIFF_LEAST_CHANGE * change->sides[GPROF_SIDE_BEFORE].mean;
      }
}

static int
compare_changes (gconstpointer a, gconstpointer b)
{
  const GprofChange *first = a, *second = b;

  /* Of a function and its callers, which change alike, the function has the lowest level. */
  return GPROF_COMPARE (second->is_new, first->is_new) ?: GPROF_COMPARE (second->is_real, first->is_real)
             ?: GPROF_COMPARE (fabs (gprof_change_get_size (second)), fabs (gprof_change_get_size (first)))
             ?: GPROF_COMPARE (get_level (first), get_level (second));
}

GprofDiff *
gprof_diff_new (GPtrArray *before, GPtrArray *after)
{
  GprofDiff *self = g_new0 (GprofDiff, 1);
  g_autoptr (GHashTable) rebuilt = g_hash_table_new (NULL, NULL);
  Comparer comparer = { self, .index = GPROF_INDEX_INIT (3), .rebuilt = rebuilt };
  guint n_kept = 0;

  *self = (GprofDiff){ { g_ptr_array_ref (before), g_ptr_array_ref (after) },
                       g_array_new (FALSE, FALSE, sizeof (GprofChange)),
                       g_ptr_array_new (),
                       g_string_chunk_new (65536) };
  gprof_diff_find_warnings (self);
  gprof_diff_check_heaps (self);
  find_rebuilt_libraries (&comparer);
  for (comparer.side = 0; comparer.side < GPROF_N_SIDES; comparer.side++)
    for (guint i = 0; i < self->runs[comparer.side]->len; i++)
      add_run (&comparer, g_ptr_array_index (self->runs[comparer.side], i));
  gprof_index_clear (&comparer.index);

  if ((comparer.n_watching[GPROF_SIDE_BEFORE] > 0) != (comparer.n_watching[GPROF_SIDE_AFTER] > 0))
    gprof_diff_warn (self, N_ ("Only one side (%s) watched a main loop, so stalls are not compared."),
                     gprof_side_get_id (comparer.n_watching[GPROF_SIDE_BEFORE] > 0 ? GPROF_SIDE_BEFORE
                                                                                   : GPROF_SIDE_AFTER));

  for (guint i = 0; i < self->changes->len; i++)
    if (complete (&comparer, &g_array_index (self->changes, GprofChange, i)))
      g_array_index (self->changes, GprofChange, n_kept++) = g_array_index (self->changes, GprofChange, i);
  g_array_set_size (self->changes, n_kept);
  judge (self);
  g_array_sort (self->changes, compare_changes);
  return self;
}

void
gprof_diff_free (GprofDiff *self)
{
  for (GprofSide side = 0; side < GPROF_N_SIDES; side++)
    g_ptr_array_unref (self->runs[side]);
  g_array_unref (self->changes);
  g_ptr_array_unref (self->warnings);
  g_string_chunk_free (self->strings);
  g_free (self);
}
