/* Sums CPU time by function. */

#include "gprof-totals-private.h"

typedef struct
{
  GprofCpuTime below;
  guint32 group;
  guint32 first_child;
  guint32 next_sibling;
} Node;

static void
add (GprofCpuTime *sum, GprofCpuTime part)
{
  sum->time += part.time;
  sum->variance += part.variance;
  sum->n_samples += part.n_samples;
}

static void
weigh_stacks (GprofProfile *profile, Node *nodes)
{
  for (guint32 t = 0; t < gprof_profile_get_n_threads (profile); t++)
    {
      const GprofSamples *samples = gprof_profile_get_thread (profile, t)->samples;

      for (guint32 i = 0; i < samples->length; i++)
        if (samples->states[i] == GPROF_SAMPLE_RUNNING && samples->stacks[i] != GPROF_NONE)
          add (&nodes[samples->stacks[i]].below,
               (GprofCpuTime){ samples->durations[i], (double) samples->durations[i] * samples->durations[i],
                               1 });
    }
}

/* Walks one tree depth first, and credits a group only where it is outermost. */
static void
add_totals (const GprofStacks *stacks, Node *nodes, guint32 root, guint32 *depths, GprofTotal *totals)
{
  for (guint32 stack = root;;)
    {
      const Node *node = &nodes[stack];

      if (node->group != GPROF_NONE && depths[node->group]++ == 0)
        add (&totals[node->group].total, node->below);
      if (node->first_child != GPROF_NONE)
        {
          stack = node->first_child;
          continue;
        }

      for (;; stack = stacks->parents[stack])
        {
          if (nodes[stack].group != GPROF_NONE)
            depths[nodes[stack].group]--;
          if (stack == root)
            return;
          if (nodes[stack].next_sibling != GPROF_NONE)
            break;
        }
      stack = nodes[stack].next_sibling;
    }
}

GprofTotal *
gprof_totals_new (GprofProfile *profile, const guint32 *groups, guint32 n_groups)
{
  const GprofStacks *stacks = gprof_profile_get_stacks (profile);
  g_autofree Node *nodes = g_new (Node, stacks->length);
  g_autofree guint32 *depths = g_new0 (guint32, n_groups);
  GprofTotal *totals = g_new0 (GprofTotal, n_groups);

  for (guint32 i = 0; i < stacks->length; i++)
    {
      guint32 function = gprof_profile_get_frame (profile, stacks->frames[i])->function;

      nodes[i] = (Node){ { 0 }, groups != NULL ? groups[function] : function, GPROF_NONE, GPROF_NONE };
    }
  weigh_stacks (profile, nodes);
  for (guint32 i = 0; i < stacks->length; i++)
    if (nodes[i].group != GPROF_NONE)
      add (&totals[nodes[i].group].self, nodes[i].below);

  for (guint32 i = stacks->length; i-- > 0;)
    if (stacks->parents[i] == GPROF_NONE)
      add_totals (stacks, nodes, i, depths, totals);
    else if (nodes[i].below.time > 0)
      {
        Node *parent = &nodes[stacks->parents[i]];

        add (&parent->below, nodes[i].below);
        nodes[i].next_sibling = parent->first_child;
        parent->first_child = i;
      }
  return totals;
}
