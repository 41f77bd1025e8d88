/* Sums a profile's heaps by the line of code that allocated, and by type. */

#include "gprof-heap-sites-private.h"

#include "gather/profile/gprof-kinds-private.h"

#define MIN_GROWING_SAMPLES 8
#define MIN_GROWING_OBJECTS 20
#define MIN_GROWING_BYTES (128 * 1024)
#define MIN_SHARE_KEPT 0.7

/* Functions that allocate for whoever calls them, as a list for gprof_name_is_listed(). */
static const char allocators[] =
    "*alloc *alloc0 *alloc_n *alloc0_n *Malloc *Realloc *strdup *strndup *memdup "
    "*memdup2 operator* std::* __gnu_cxx::* alloc::* __rust_* __rdl_*";

typedef struct
{
  GprofAnalysis *analysis;
  GprofHeapSites *result;
  /* By function: whether it is one of the allocators. */
  guint8 *is_allocator;
  /* By stack: the result of find_caller(), once it is known. */
  guint32 *callers;
  /* The sites so far, by number. It owns none. */
  GprofIndex index;
  GPtrArray *numbered;
} Summer;

static void
site_free (gpointer data)
{
  GprofSite *site = data;

  g_array_unref (site->survivors);
  g_clear_pointer (&site->places, g_ptr_array_unref);
  g_free (site);
}

/* How well a library's function says what the memory is for. GLib's containers say least. */
static guint
rate_library_function (Summer *self, guint32 index)
{
  GprofProfile *profile = self->analysis->profile;
  const GprofFunction *function = gprof_profile_get_function (profile, index);
  GprofFrameClass flags = self->analysis->classes.flags[index];

  if (function->library == GPROF_NONE || self->is_allocator[index])
    return 0;

  const GprofLibrary *library = gprof_profile_get_library (profile, function->library);
  if (g_str_has_prefix (library->name, "libgprof-"))
    return 0;

  gboolean is_general = gprof_library_is_in_family (library, GPROF_FAMILY_GLIB) ||
                        gprof_library_is_in_family (library, GPROF_FAMILY_SYSTEM);
  return 1 + 2 * !is_general + gprof_frame_class_is_informative (flags);
}

/* The part of STACK that ends in the application's innermost line, or else in the most telling function that
 * the main loop led to. */
static guint32
find_caller (Summer *self, guint32 stack)
{
  const GprofFrameClasses *classes = &self->analysis->classes;
  guint32 best = stack, end = stack;
  guint best_rating = 0;

  for (guint depth = 0; end != GPROF_NONE && depth < GPROF_MAX_SEARCH_DEPTH;
       end = classes->stacks->parents[end], depth++)
    {
      guint32 function = gprof_stack_get_leaf (classes, end);

      if (classes->flags[function] & GPROF_CLASS_APPLICATION && !self->is_allocator[function])
        return end;
      if (classes->flags[function] & GPROF_CLASS_LOOP)
        break;
    }
  for (; stack != end; stack = classes->stacks->parents[stack])
    {
      guint rating = rate_library_function (self, gprof_stack_get_leaf (classes, stack));

      if (rating > best_rating)
        {
          best = stack;
          best_rating = rating;
        }
    }
  return best;
}

/* The application's lines stay apart, and a library's function is one whole. */
static guint64
identify_line (const GprofFrameClasses *classes, guint32 caller)
{
  if (caller == GPROF_NONE)
    return G_MAXUINT64;

  const GprofFrame *frame = gprof_profile_get_frame (classes->profile, classes->stacks->frames[caller]);
  guint32 line = !(classes->flags[frame->function] & GPROF_CLASS_APPLICATION) ? 0
                 : frame->line != 0                                           ? frame->line
                                                                              : (guint32) frame->address;
  return (guint64) frame->function << 32 | line;
}

gboolean
gprof_sites_share_line (GprofAnalysis *analysis, const GprofSite *first, const GprofSite *second)
{
  return first->heap == second->heap && identify_line (&analysis->classes, first->caller) ==
                                            identify_line (&analysis->classes, second->caller);
}

/* The site in LIST that is like WANTED, which is added if there is none. */
static GprofSite *
find_site (Summer *self, GPtrArray *list, GprofSite wanted)
{
  const guint64 key[] = { (gsize) list, wanted.heap, (gsize) wanted.type_name,
                          identify_line (&self->analysis->classes, wanted.caller) };
  guint32 number = gprof_index_add (&self->index, key);

  if (number == self->numbered->len)
    {
      wanted.survivors = g_array_new (FALSE, FALSE, sizeof (GprofSurvivor));
      g_ptr_array_add (self->numbered, g_memdup2 (&wanted, sizeof wanted));
      g_ptr_array_add (list, self->numbered->pdata[number]);
    }
  return self->numbered->pdata[number];
}

static guint32
get_caller (Summer *self, guint32 stack)
{
  if (stack != GPROF_NONE && self->callers[stack] == GPROF_NONE)
    self->callers[stack] = find_caller (self, stack);
  return stack != GPROF_NONE ? self->callers[stack] : GPROF_NONE;
}

static GprofSite *
find_line (Summer *self, GPtrArray *list, guint32 heap, const char *type_name, guint32 stack)
{
  return find_site (self, list, (GprofSite){ heap, type_name, get_caller (self, stack), stack });
}

static void
add_survivor (GprofSite *site, GprofSurvivor survivor, double variance)
{
  g_array_append_val (site->survivors, survivor);
  gprof_estimate_add (&site->live, (GprofEstimate){ survivor.amount, variance });
}

static gint64
find_startup_end (GprofAnalysis *analysis, guint32 process)
{
  gint64 end = G_MININT64;

  for (guint i = 0; i < analysis->startups.episodes->len; i++)
    {
      const GprofEpisode *startup = &g_array_index (analysis->startups.episodes, GprofEpisode, i);

      if (gprof_profile_get_thread (analysis->profile, startup->thread)->process == process &&
          startup->marker->phase != GPROF_MARKER_UNFINISHED)
        end = MAX (end, startup->span.end);
    }
  return end;
}

static void
add_heap (Summer *self, guint32 index)
{
  GprofProfile *profile = self->analysis->profile;
  const GprofHeap *heap = gprof_profile_get_heap (profile, index);
  GprofHeapSites *result = self->result;
  GprofHeapSums *sums = &result->heaps[index];

  *sums = (GprofHeapSums){ heap, gprof_watch_new (heap, find_startup_end (self->analysis, heap->process)) };
  for (guint32 i = 0; i < heap->n_blocks; i++)
    {
      const GprofHeapBlock *block = gprof_profile_get_heap_block (profile, index, i);
      GprofEstimate bytes = gprof_heap_block_estimate (block);

      add_survivor (find_line (self, result->sites, index, NULL, block->stack),
                    (GprofSurvivor){ block->time, bytes.value, 1, block->stack, i }, bytes.variance);
      gprof_estimate_add (&sums->live, bytes);
    }
  for (guint32 i = 0; i < heap->n_totals; i++)
    {
      const GprofHeapTotal *total = gprof_profile_get_heap_total (profile, index, i);
      /* As for live blocks, with the mean weight and size. */
      double weight = (double) total->bytes / MAX (total->n_samples, 1);
      GprofEstimate bytes = { total->bytes, total->bytes * MAX (0, weight - (double) total->bytes /
                                                                                MAX (total->count, 1)) };

      gprof_estimate_add (&find_line (self, result->sites, index, NULL, total->stack)->total, bytes);
      gprof_estimate_add (&sums->total, bytes);
    }
  for (guint32 i = 0; i < heap->n_objects; i++)
    {
      const GprofHeapObjects *objects = gprof_profile_get_heap_objects (profile, index, i);
      GprofSurvivor survivor = { objects->time, objects->count, objects->count, objects->stack, i };
      GprofSite *type = find_site (self, result->types, (GprofSite){ index, objects->type_name, GPROF_NONE });

      type->places = type->places ?: g_ptr_array_new_with_free_func (site_free);
      add_survivor (type, survivor, 0);
      add_survivor (find_line (self, type->places, index, objects->type_name, objects->stack), survivor, 0);
      sums->n_objects += objects->count;
    }

  gprof_estimate_add (&result->live, sums->live);
  gprof_estimate_add (&result->total, sums->total);
  result->n_objects += sums->n_objects;
  result->has_objects |= heap->has_objects;
  result->has_totals &= !heap->is_selection;
}

GArray *
gprof_site_sum_stacks (const GprofSite *self, gint64 since)
{
  g_auto (GprofIndex) stacks = GPROF_INDEX_INIT (1);
  GArray *sums = g_array_new (FALSE, FALSE, sizeof (GprofSurvivor));

  for (guint i = 0; i < self->survivors->len; i++)
    {
      const GprofSurvivor *survivor = &g_array_index (self->survivors, GprofSurvivor, i);

      if (survivor->time < since)
        continue;

      guint32 number = gprof_index_add (&stacks, &(guint64){ survivor->stack });
      if (number == sums->len)
        g_array_append_vals (sums, &(GprofSurvivor){ survivor->time, .stack = survivor->stack }, 1);
      g_array_index (sums, GprofSurvivor, number).amount += survivor->amount;
      g_array_index (sums, GprofSurvivor, number).count += survivor->count;
    }
  return sums;
}

static void
choose_stack (Summer *self, GprofSite *site)
{
  g_autoptr (GArray) sums =
      gprof_site_sum_stacks (site, gprof_site_grows (site) ? site->ages.since : G_MININT64);
  double all = 0, most = 0;

  for (guint i = 0; i < sums->len; i++)
    {
      const GprofSurvivor *sum = &g_array_index (sums, GprofSurvivor, i);

      all += sum->amount;
      site->stack = sum->amount > most ? sum->stack : site->stack;
      most = MAX (most, sum->amount);
    }
  site->stack_share = all > 0 ? most / all : 0;
  site->caller = get_caller (self, site->stack);
  for (guint32 stack = site->stack; stack != site->caller;
       stack = self->analysis->classes.stacks->parents[stack])
    site->depth++;
}

/* The release of a block from before the start is not seen, so a cache that swaps such blocks for new ones
 * seems to grow. The allocator's own count shows that the heap did not. */
static gboolean
may_replace_older (const GprofHeap *heap, const GprofSite *site)
{
  return heap->in_use > 0 && heap->in_use_at_start > site->live.value / 2 &&
         (double) heap->in_use - heap->in_use_at_start < site->live.value / 4;
}

static void
judge_bytes (Summer *self, GprofSite *site)
{
  const GprofHeapSums *sums = &self->result->heaps[site->heap];
  gboolean keeps_all = site->total.value > 0 && site->live.value >= MIN_SHARE_KEPT * site->total.value;

  site->ages =
      gprof_ages_measure (site->survivors, &sums->watch,
                          site->live.value >= MIN_GROWING_BYTES ? MIN_GROWING_SAMPLES : G_MAXUINT, keeps_all);
  if (gprof_site_grows (site) &&
      may_replace_older (gprof_profile_get_heap (self->analysis->profile, site->heap), site))
    site->ages.pattern = GPROF_PATTERN_REPLACING;
  choose_stack (self, site);
}

static int
compare_sites (gconstpointer a, gconstpointer b)
{
  const GprofSite *first = *(GprofSite *const *) a, *second = *(GprofSite *const *) b;

  return GPROF_COMPARE (gprof_site_grows (second), gprof_site_grows (first))
             ?: GPROF_COMPARE (second->is_asked_for, first->is_asked_for)
             ?: GPROF_COMPARE (second->live.value, first->live.value)
             ?: GPROF_COMPARE (second->total.value, first->total.value)
             ?: GPROF_COMPARE (first->depth, second->depth);
}

static void
judge_type (Summer *self, GprofSite *type)
{
  const GprofWatch *watch = &self->result->heaps[type->heap].watch;

  for (guint i = 0; i < type->places->len; i++)
    {
      GprofSite *place = type->places->pdata[i];

      place->ages = gprof_ages_measure (place->survivors, watch, MIN_GROWING_OBJECTS, FALSE);
      choose_stack (self, place);
    }
  g_ptr_array_sort (type->places, compare_sites);

  /* Places that each made theirs once add up to no leak, and one that leaks is not hidden by the others. */
  const GprofSite *first = type->places->pdata[0];
  type->ages = gprof_ages_measure (type->survivors, watch, G_MAXUINT, FALSE);
  for (guint i = 0; i < type->places->len && gprof_site_grows (type->places->pdata[i]); i++)
    {
      type->ages.pattern = GPROF_PATTERN_GROWING;
      type->ages.per_second += ((GprofSite *) type->places->pdata[i])->ages.per_second;
    }
  type->caller = first->caller;
  type->stack = first->stack;
  type->depth = first->depth;
  type->stack_share = first->stack_share * first->live.value / MAX (type->live.value, 1);
}

static void
find_leaks (Summer *self)
{
  GprofHeapSites *heap = self->result;
  g_auto (GprofIndex) lines = GPROF_INDEX_INIT (2);
  GPtrArray *leaks = heap->leaks = g_ptr_array_new ();

  for (guint i = 0; i < heap->sites->len && gprof_site_grows (heap->sites->pdata[i]); i++)
    g_ptr_array_add (leaks, heap->sites->pdata[i]);

  guint n_of_bytes = leaks->len;
  for (guint i = 0; i < heap->types->len; i++)
    {
      GPtrArray *places = ((GprofSite *) heap->types->pdata[i])->places;

      for (guint j = 0; j < places->len && gprof_site_grows (places->pdata[j]); j++)
        {
          GprofSite *place = places->pdata[j];
          const guint64 key[] = { place->heap, identify_line (&self->analysis->classes, place->caller) };
          guint index = n_of_bytes + gprof_index_add (&lines, key);

          if (index == leaks->len)
            g_ptr_array_add (leaks, place);
          else if (place->depth < ((GprofSite *) leaks->pdata[index])->depth)
            leaks->pdata[index] = place;
        }
    }
  for (guint i = n_of_bytes; i < leaks->len; i++)
    {
      const GprofSite *place = leaks->pdata[i];

      find_site (self, heap->types, (GprofSite){ place->heap, place->type_name, GPROF_NONE })->is_asked_for =
          TRUE;
    }
}

static GprofHeapSites *
heap_sites_new (GprofAnalysis *analysis)
{
  GprofProfile *profile = analysis->profile;
  GprofHeapSites *result = g_new (GprofHeapSites, 1);
  g_autofree guint8 *is_allocator = g_new (guint8, gprof_profile_get_n_functions (profile));
  g_autofree guint32 *callers = gprof_new_indices (analysis->classes.stacks->length);
  g_autoptr (GPtrArray) numbered = g_ptr_array_new ();
  Summer self = { analysis, result, is_allocator, callers, GPROF_INDEX_INIT (4), numbered };

  *result = (GprofHeapSites){ gprof_profile_get_n_heaps (profile),
                              g_new (GprofHeapSums, gprof_profile_get_n_heaps (profile)), .has_totals = TRUE,
                              .sites = g_ptr_array_new_with_free_func (site_free),
                              .types = g_ptr_array_new_with_free_func (site_free) };
  for (guint32 i = 0; i < gprof_profile_get_n_functions (profile); i++)
    {
      const GprofFunction *function = gprof_profile_get_function (profile, i);

      is_allocator[i] = function->kind == GPROF_FUNCTION_NATIVE &&
                        gprof_name_is_listed (allocators, function->name, strcspn (function->name, "@("));
    }
  for (guint32 i = 0; i < result->n_heaps; i++)
    add_heap (&self, i);

  for (guint i = 0; i < result->sites->len; i++)
    judge_bytes (&self, result->sites->pdata[i]);
  for (guint i = 0; i < result->types->len; i++)
    judge_type (&self, result->types->pdata[i]);
  g_ptr_array_sort (result->sites, compare_sites);
  g_ptr_array_sort (result->types, compare_sites);
  find_leaks (&self);
  g_ptr_array_sort (result->types, compare_sites);
  gprof_index_clear (&self.index);
  return result;
}

const GprofHeapSites *
gprof_analysis_get_heap (GprofAnalysis *self)
{
  if (self->heap == NULL && gprof_profile_get_n_heaps (self->profile) > 0)
    self->heap = heap_sites_new (self);
  return self->heap;
}

void
gprof_heap_sites_free (GprofHeapSites *self)
{
  g_ptr_array_unref (self->leaks);
  g_ptr_array_unref (self->sites);
  g_ptr_array_unref (self->types);
  g_free (self->heaps);
  g_free (self);
}
