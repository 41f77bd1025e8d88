/* Sums CPU time by function. */

#include "gprof-totals-private.h"

#include "gprof-frame-classes-private.h"

typedef struct
{
  GprofCpuTime below;
  guint32 group;
  guint32 script; /* the stack that ends in the script function which the interpreter is running here */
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
  g_autofree guint8 *is_interpreter = g_new (guint8, gprof_profile_get_n_libraries (profile));
  /* Without an engine that compiles, code outside of every library is another's, such as a regular
   * expression. */
  gboolean has_compiler = FALSE;

  for (guint32 i = 0; i < gprof_profile_get_n_libraries (profile); i++)
    {
      is_interpreter[i] = gprof_library_is_interpreter (gprof_profile_get_library (profile, i));
      has_compiler |= g_str_has_prefix (gprof_profile_get_library (profile, i)->name, "libmozjs-");
    }
  for (guint32 i = 0; i < stacks->length; i++)
    {
      guint32 index = gprof_profile_get_frame (profile, stacks->frames[i])->function,
              parent = stacks->parents[i];
      const GprofFunction *function = gprof_profile_get_function (profile, index);
      gboolean is_engine = function->library != GPROF_NONE
                               ? is_interpreter[function->library]
                               : has_compiler && function->kind == GPROF_FUNCTION_NATIVE;

      nodes[i] = (Node){ { 0 }, groups != NULL ? groups[index] : index, GPROF_NONE, GPROF_NONE, GPROF_NONE };
      if (function->kind == GPROF_FUNCTION_SCRIPT)
        nodes[i].script = i;
      else if (is_engine && parent != GPROF_NONE)
        nodes[i].script = nodes[parent].script;
    }
  weigh_stacks (profile, nodes);
  for (guint32 i = 0; i < stacks->length; i++)
    {
      guint32 group = nodes[nodes[i].script != GPROF_NONE ? nodes[i].script : i].group;

      if (group != GPROF_NONE)
        add (&totals[group].self, nodes[i].below);
    }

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
