/* Samples are summed into one tree of functions for each cause. From the leaves up, a node that holds a
 * notable share becomes a culprit and keeps that time; lesser time passes to the caller. So a thousand
 * different stacks under one function are blamed on that function. */

#include "gprof-blame-private.h"

#include "gather/profile/gprof-index-private.h"
#include "gprof-stack-walk-private.h"

#define NOTABLE_SHARE 0.08

typedef struct
{
  /* Its own time and what its callees passed up. */
  gint64 time;
  guint32 parent;
  guint32 stack;
  guint32 heaviest_child;
  GprofCause cause;
  /* It is a library's work for a function of the application, which answers for it. */
  gboolean is_on_behalf;
  gboolean answers_for_callees;
} Node;

typedef struct
{
  const GprofFrameClasses *classes;
  /* The first nodes are the causes' roots. */
  GArray *nodes;
  GprofIndex by_function;
  GprofStackWalk walk;
} Tree;

static int
compare_episodes (gconstpointer a, gconstpointer b)
{
  const GprofEpisode *first = a, *second = b;

  return first->thread != second->thread ? GPROF_COMPARE (first->thread, second->thread)
                                         : GPROF_COMPARE (first->span.start, second->span.start);
}

GArray *
gprof_merge_episodes (const GprofEpisode *episodes, guint n_episodes)
{
  GArray *merged = g_array_append_vals (g_array_new (FALSE, FALSE, sizeof *episodes), episodes, n_episodes);
  GprofEpisode *all = (GprofEpisode *) merged->data;
  guint length = 0;

  g_array_sort (merged, compare_episodes);
  for (guint i = 0; i < n_episodes; i++)
    if (length > 0 && all[i].thread == all[length - 1].thread &&
        all[i].span.start <= all[length - 1].span.end)
      all[length - 1].span.end = MAX (all[length - 1].span.end, all[i].span.end);
    else
      all[length++] = all[i];
  return g_array_set_size (merged, length);
}

static int
compare_weights (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE (((const GprofWeight *) b)->time, ((const GprofWeight *) a)->time);
}

static int
compare_culprits (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE (((const GprofCulprit *) b)->time, ((const GprofCulprit *) a)->time);
}

/* A wait stands for all the time off the CPU since the look before it, which may be in an earlier turn of the
 * loop. */
static gboolean
is_from_later_turn (const GprofSample *sample, GprofSpan stall)
{
  return sample->state != GPROF_SAMPLE_RUNNING && sample->event_delay != GPROF_NONE &&
         sample->event_delay > 0 &&
         sample->time - sample->event_delay * G_GINT64_CONSTANT (1000) >= stall.end;
}

static void
weigh_episode (GprofProfile *profile, const GprofSampleIndex *sample_index, const GprofEpisode *episode,
               const guint8 *only_stacks, GprofIndex *index, GArray *weights)
{
  const GprofSamples *samples = gprof_profile_get_thread (profile, episode->thread)->samples;
  gint64 interval = gprof_profile_get_info (profile)->interval;
  gboolean is_stall =
      episode->marker != NULL && gprof_marker_has_kind (episode->marker, GPROF_MARKER_KIND_STALL);

  for (guint32 i = gprof_sample_index_first (sample_index, episode->thread, episode->span); i != GPROF_NONE;
       i = gprof_sample_index_next (sample_index, episode->thread, episode->span, i))
    {
      GprofSample sample = gprof_samples_get (samples, i);

      if (is_stall && is_from_later_turn (&sample, episode->span))
        sample.stack = GPROF_NONE;
      if (!gprof_sample_clip (&sample, episode->span, interval) ||
          (only_stacks != NULL && (sample.state != GPROF_SAMPLE_RUNNING || sample.stack == GPROF_NONE ||
                                   !only_stacks[sample.stack])))
        continue;

      guint64 key = (guint64) sample.state << 32 | sample.stack;
      guint32 number = gprof_index_add (index, &key);
      if (number == weights->len)
        g_array_append_vals (weights, &(GprofWeight){ 0, sample.stack, sample.state }, 1);
      g_array_index (weights, GprofWeight, number).time += sample.duration;
      g_array_index (weights, GprofWeight, number).n_samples++;
    }
}

/* Shrinks the running weights, or the others, in proportion until they fit ROOM. Returns the room left. */
static gint64
fit_weights (GArray *weights, gboolean running, gint64 room)
{
  GprofWeight *all = (GprofWeight *) weights->data;
  gint64 sum = 0;

  for (guint i = 0; i < weights->len; i++)
    if ((all[i].state == GPROF_SAMPLE_RUNNING) == running)
      sum += all[i].time;

  for (guint i = 0; i < weights->len; i++)
    if ((all[i].state == GPROF_SAMPLE_RUNNING) == running)
      {
        gint64 time = all[i].time;

        if (sum > room)
          all[i].time = (double) time / sum * room;
        sum -= time;
        room -= all[i].time;
      }
  return room;
}

/* Returns the time of each distinct stack, longest first, and adds the episodes' length to LENGTH. */
static GArray *
weigh (GprofProfile *profile, const GprofSampleIndex *sample_index, const GprofEpisode *episodes,
       guint n_episodes, const guint8 *only_stacks, gint64 *length)
{
  g_autoptr (GArray) merged = gprof_merge_episodes (episodes, n_episodes);
  g_auto (GprofIndex) index = GPROF_INDEX_INIT (1);
  GArray *weights = g_array_new (FALSE, FALSE, sizeof (GprofWeight));

  for (guint i = 0; i < merged->len; i++)
    {
      const GprofEpisode *episode = &g_array_index (merged, GprofEpisode, i);

      weigh_episode (profile, sample_index, episode, only_stacks, &index, weights);
      if (only_stacks == NULL)
        *length += episode->span.end - episode->span.start;
    }
  /* Samples may add up to more than the time that they are in. Waits give way first: a tick's moment is
   * known, while a wait is only placed somewhere between two looks at the thread. */
  if (only_stacks == NULL)
    fit_weights (weights, FALSE, fit_weights (weights, TRUE, *length));
  g_array_sort (weights, compare_weights);
  return weights;
}

static Node *
get_node (Tree *self, guint32 index)
{
  return &g_array_index (self->nodes, Node, index);
}

static guint32
add_child (gpointer data, guint32 parent, guint32 stack)
{
  Tree *self = data;
  guint32 function = gprof_stack_get_leaf (self->classes, stack);
  GprofFrameClass flags = self->classes->flags[function];
  guint64 key = (guint64) parent << 32 | function;
  guint32 index = GPROF_N_CAUSES + gprof_index_add (&self->by_function, &key);

  if (index == self->nodes->len)
    {
      Node node = { 0, parent, stack, GPROF_NONE, get_node (self, parent)->cause };

      node.is_on_behalf = get_node (self, parent)->answers_for_callees &&
                          !(flags & (GPROF_CLASS_APPLICATION | GPROF_CLASS_LOOP));
      node.answers_for_callees = node.cause == GPROF_CAUSE_COMPUTATION && !(flags & GPROF_CLASS_MAIN) &&
                                 (node.is_on_behalf || flags & GPROF_CLASS_APPLICATION);
      g_array_append_val (self->nodes, node);
    }
  return index;
}

static void
pick_culprits (Tree *self, GprofBlame *blame)
{
  for (guint32 i = self->nodes->len; i-- > 0;)
    {
      const Node *node = get_node (self, i);

      if (node->time == 0)
        continue;
      if (node->parent != GPROF_NONE && (node->is_on_behalf || node->time < NOTABLE_SHARE * blame->time))
        {
          Node *parent = get_node (self, node->parent);

          parent->time += node->time;
          if (parent->heaviest_child == GPROF_NONE ||
              node->time > get_node (self, parent->heaviest_child)->time)
            parent->heaviest_child = i;
          continue;
        }

      GprofCulprit culprit = { node->cause, node->time };
      while (node->heaviest_child != GPROF_NONE &&
             get_node (self, node->heaviest_child)->time > culprit.time / 2)
        node = get_node (self, node->heaviest_child);
      culprit.stack = node->stack;
      culprit.stack_time = node->time;
      g_array_append_val (blame->culprits, culprit);
    }
  g_array_sort (blame->culprits, compare_culprits);
}

static guint32
elect_callback (const GprofFrameClasses *classes, GArray *weights)
{
  g_auto (GprofIndex) index = GPROF_INDEX_INIT (1);
  g_autofree gint64 *votes = g_new0 (gint64, weights->len);
  guint32 winner = GPROF_NONE;
  gint64 most = 0, with_stacks = 0, all = 0;

  for (guint i = 0; i < weights->len; i++)
    {
      const GprofWeight *weight = &g_array_index (weights, GprofWeight, i);
      guint64 callback = gprof_stack_find_callback (classes, weight->stack);
      gint64 *vote = &votes[gprof_index_add (&index, &callback)];

      if (weight->stack != GPROF_NONE && classes->stacks->parents[weight->stack] != GPROF_NONE)
        with_stacks += weight->time;
      all += weight->time;
      *vote += weight->time;
      if (callback != GPROF_NONE && *vote > most)
        {
          most = *vote;
          winner = callback;
        }
    }
  /* When the toolkit did nearly all the work, a handler that happened to run is not to blame. Nor is one that
   * has only a sliver, which may be the edge of a neighbouring turn's wait. */
  return most >= with_stacks / 4 && most >= all / 10 ? winner : GPROF_NONE;
}

static void
tree_clear (Tree *self)
{
  g_array_unref (self->nodes);
  gprof_index_clear (&self->by_function);
  gprof_stack_walk_clear (&self->walk);
}

GprofBlame *
gprof_blame_new (const GprofFrameClasses *classes, const GprofSampleIndex *sample_index,
                 const GprofEpisode *episodes, guint n_episodes, const guint8 *only_stacks)
{
  GprofBlame *self = g_new0 (GprofBlame, 1);
  gint64 length = 0;
  GArray *weights = self->weights =
      weigh (classes->profile, sample_index, episodes, n_episodes, only_stacks, &length);
  Tree tree = { classes,
                g_array_new (FALSE, FALSE, sizeof (Node)),
                GPROF_INDEX_INIT (1),
                { classes->stacks, add_child, &tree } };

  for (GprofCause cause = 0; cause < GPROF_N_CAUSES; cause++)
    g_array_append_vals (tree.nodes, &(Node){ 0, GPROF_NONE, GPROF_NONE, GPROF_NONE, cause }, 1);

  for (guint i = 0; i < weights->len; i++)
    {
      GprofWeight *weight = &g_array_index (weights, GprofWeight, i);
      GprofCause cause = weight->cause = gprof_stack_find_cause (classes, weight->stack, weight->state);
      guint32 node = gprof_stack_walk_find_node (&tree.walk, cause,
                                                 cause == GPROF_CAUSE_UNSAMPLED ? GPROF_NONE : weight->stack);

      weight->has_code =
          weight->stack != GPROF_NONE &&
          (weight->state == GPROF_SAMPLE_RUNNING || classes->stacks->parents[weight->stack] != GPROF_NONE);
      get_node (&tree, node)->time += weight->time;
      self->by_cause[cause] += weight->time;
      self->time += weight->time;
    }
  self->callback = elect_callback (classes, weights);
  if (length > self->time)
    {
      GprofCause cause = classes->is_selection ? GPROF_CAUSE_UNSELECTED : GPROF_CAUSE_UNSAMPLED;

      self->by_cause[cause] += length - self->time;
      get_node (&tree, cause)->time += length - self->time;
      g_array_append_vals (weights, &(GprofWeight){ length - self->time, GPROF_NONE, .cause = cause }, 1);
      self->time = length;
    }

  self->cause = GPROF_CAUSE_UNSAMPLED;
  for (GprofCause cause = 0; cause < GPROF_N_CAUSES; cause++)
    if (self->by_cause[cause] > self->by_cause[self->cause])
      self->cause = cause;
  self->culprits = g_array_new (FALSE, FALSE, sizeof (GprofCulprit));
  pick_culprits (&tree, self);
  tree_clear (&tree);
  return self;
}

GprofCause
gprof_blame_find_own_cause (const GprofBlame *blame)
{
  gint64 own = blame->time - blame->by_cause[GPROF_CAUSE_CPU_WAIT], times[GPROF_N_CAUSES] = { 0 };
  GprofCause longest = GPROF_CAUSE_COMPUTATION;

  /* Time without a stack tells of no cause. */
  for (guint i = 0; i < blame->weights->len; i++)
    {
      const GprofWeight *weight = &g_array_index (blame->weights, GprofWeight, i);

      times[weight->cause] += weight->has_code ? weight->time : 0;
    }
  for (GprofCause cause = GPROF_CAUSE_CPU_WAIT + 1; cause <= GPROF_CAUSE_BLOCKED; cause++)
    if (times[cause] > times[longest])
      longest = cause;
  if (own < MIN (blame->time / 10, 10 * G_GINT64_CONSTANT (1000000)))
    return GPROF_CAUSE_CPU_WAIT;
  return times[longest] > own / 10 ? longest : blame->cause;
}

void
gprof_blame_free (GprofBlame *self)
{
  g_array_unref (self->culprits);
  g_array_unref (self->weights);
  g_free (self);
}
