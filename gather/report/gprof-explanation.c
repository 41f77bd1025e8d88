/* Says where the time of a blame went: its parts with their stacks, what is spread thinly, and the rest. */

#include <glib/gi18n-lib.h>

#include "gprof-call-tree-private.h"
#include "gprof-sections-private.h"

#define MOST 0.8
#define NEARLY_ALL 0.95
#define MIN_SHOWN_SHARE 0.05
#define ALWAYS_SHOWN_SHARE 0.16
/* A part's stack follows the calls that have this much of it. */
#define FOLLOWED_SHARE 0.3
#define MIN_LISTED_SHARE 0.08
#define MAX_LISTED 3

typedef struct
{
  GprofText *out;
  GprofAnalysis *analysis;
  const GprofBlame *blame;
  const GprofWeight *weights;
  GprofCallTree tree;
} Job;

typedef struct
{
  const char *name;
  gint64 time;
} Share;

/* Time by name. The names must be interned. */
typedef struct
{
  GprofIndex index;
  GprofArray shares;
} Tally;

#define TALLY_INIT                                                                                           \
  {                                                                                                          \
    GPROF_INDEX_INIT (1), GPROF_ARRAY_INIT (Share, NULL)                                                     \
  }

static void
tally_clear (Tally *self)
{
  gprof_index_clear (&self->index);
  gprof_array_clear (&self->shares);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Tally, tally_clear)

static void
tally_add (Tally *self, const char *name, gint64 time)
{
  if (name == NULL)
    return;

  guint32 row =
      gprof_index_add_row (&self->index, &(guint64){ (gsize) name }, &self->shares, &(Share){ name });
  gprof_array_index (&self->shares, Share, row).time += time;
}

/* Removes the longest. Its time is 0 when there is none. */
static Share
tally_take (Tally *self)
{
  Share none = { 0 }, *longest = &none;

  for (guint32 i = 0; i < self->shares.len; i++)
    if (gprof_array_index (&self->shares, Share, i).time > longest->time)
      longest = &gprof_array_index (&self->shares, Share, i);

  Share taken = *longest;
  longest->time = 0;
  return taken;
}

static const char *
list_shares (GprofText *out, Tally *tally, gint64 whole)
{
  const char *text = NULL;

  for (guint i = 0; i < MAX_LISTED; i++)
    {
      Share share = tally_take (tally);

      if (share.time < MAX (1, MIN_LISTED_SHARE * whole))
        break;
      text = gprof_text_format (out, "%s%s%s %s", text ?: "", text != NULL ? ", " : "", share.name,
                                gprof_text_format_share (out, share.time, whole));
    }
  return text;
}

/* The innermost function of STACK, within its dispatch, that belongs to a type. */
static guint32
find_typed_function (GprofAnalysis *analysis, guint32 stack)
{
  const GprofFrameClasses *classes = &analysis->classes;

  for (guint depth = 0; stack != GPROF_NONE && depth < GPROF_MAX_SEARCH_DEPTH;
       stack = classes->stacks->parents[stack], depth++)
    {
      guint32 function = gprof_stack_get_leaf (classes, stack);

      if (classes->flags[function] & GPROF_CLASS_DISPATCH)
        break;
      if (classes->flags[function] & GPROF_CLASS_METHOD)
        return function;
    }
  return GPROF_NONE;
}

static guint32
strip_wait (const GprofFrameClasses *classes, guint32 stack)
{
  return stack != GPROF_NONE &&
                 gprof_profile_get_function (classes->profile, gprof_stack_get_leaf (classes, stack))->kind ==
                     GPROF_FUNCTION_WAIT
             ? classes->stacks->parents[stack]
             : stack;
}

/* NULL where the innermost line of PART has most of the time itself, or the application has it all. */
static const char *
describe_spread (Job *self, guint32 head, const GprofExplanationPart *part)
{
  const GprofFrameClasses *classes = &self->analysis->classes;
  GprofProfile *profile = self->analysis->profile;
  guint32 innermost =
      part->n_lines > 0 ? gprof_profile_get_frame (profile, part->lines[0]->frame)->function : GPROF_NONE;
  g_auto (Tally) types = TALLY_INIT, libraries = TALLY_INIT;
  guint32 last_library =
      innermost != GPROF_NONE ? gprof_profile_get_function (profile, innermost)->library : GPROF_NONE;
  gint64 in_innermost = 0, in_own = 0, in_last_library = 0;

  for (guint i = 0; i < self->blame->weights->len; i++)
    if (self->tree.nodes[self->tree.leaves[i]].head == head &&
        strip_wait (classes, self->weights[i].stack) != GPROF_NONE)
      {
        guint32 stack = strip_wait (classes, self->weights[i].stack);
        guint32 leaf = gprof_stack_get_leaf (classes, stack),
                typed = find_typed_function (self->analysis, stack);
        guint32 library = gprof_profile_get_function (profile, leaf)->library;
        gint64 time = self->weights[i].time;

        in_innermost += leaf == innermost ? time : 0;
        if (gprof_frame_class_is_own (classes->flags[leaf]) ||
            (classes->has_scripts && classes->flags[leaf] & GPROF_CLASS_INTERPRETER))
          in_own += time;
        in_last_library += library == last_library ? time : 0;
        if (library != GPROF_NONE)
          tally_add (&libraries, gprof_profile_get_library (profile, library)->name, time);
        if (typed != GPROF_NONE)
          tally_add (&types, gprof_profile_get_function (profile, typed)->type_name, time);
      }
  if (in_innermost >= part->time / 2 || in_own >= MOST * part->time || part->n_samples < GPROF_FEW_SAMPLES)
    return NULL;

  const char *by_type = list_shares (self->out, &types, part->time);
  const char *by_library =
      in_last_library < MOST * part->time ? list_shares (self->out, &libraries, part->time) : NULL;
  if (by_type != NULL && by_library != NULL)
    return gprof_text_format (self->out, _ ("by type: %s; by library: %s"), by_type, by_library);
  if (by_type != NULL)
    return gprof_text_format (self->out, _ ("by type: %s"), by_type);
  return by_library != NULL ? gprof_text_format (self->out, _ ("by library: %s"), by_library) : NULL;
}

static const char *
describe_part (Job *self, const GprofExplanationPart *part, GprofCause cause, guint32 whole_stack)
{
  GprofText *out = self->out;
  gint64 running = part->time - part->cpu_wait;
  const char *words = gprof_describe_cause (out, self->analysis, cause, whole_stack), *colon = "";

  if (cause == GPROF_CAUSE_COMPUTATION && running == 0)
    words = gprof_cause_describe (GPROF_CAUSE_CPU_WAIT);
  else if (cause == GPROF_CAUSE_COMPUTATION && running < NEARLY_ALL * part->time)
    {
      colon = ":";
      words = gprof_text_format (out, "%s %s, %s %s", gprof_text_format_duration (out, running), words,
                                 gprof_text_format_duration (out, part->cpu_wait),
                                 gprof_cause_describe (GPROF_CAUSE_CPU_WAIT));
    }
  else if (cause == GPROF_CAUSE_COMPUTATION && part->cpu_wait > 0)
    words = _ ("nearly all on the CPU");
  if (cause == GPROF_CAUSE_COMPUTATION && part->n_lines == 0)
    words = gprof_text_format (out, _ ("%s, in scattered or nameless code"), words);
  /* A wait is measured by the clock, however often it was seen. */
  if (cause == GPROF_CAUSE_COMPUTATION && part->n_samples < GPROF_FEW_SAMPLES)
    words = gprof_text_format (out, "%s, %s", words, gprof_describe_few_samples (out, part->n_samples));
  return gprof_text_format (out, "%s (%s)%s %s", gprof_text_format_duration (out, part->time),
                            gprof_text_format_share (out, part->time, self->blame->time), colon, words);
}

/* Finds the frames of the path to NODE in STACK, which holds them all. */
static GArray *
list_calls (Job *self, guint32 node, guint32 stack)
{
  const GprofFrameClasses *classes = &self->analysis->classes;
  const GprofCallNode *nodes = self->tree.nodes;
  guint32 head = nodes[node].head;
  GArray *calls = g_array_new (FALSE, FALSE, sizeof (GprofCall));
  gint64 inner_time = 0;

  for (guint32 depth = 0; stack != GPROF_NONE && node >= GPROF_N_CAUSES;
       stack = classes->stacks->parents[stack], depth++)
    if (gprof_stack_get_leaf (classes, stack) == nodes[node].function)
      {
        GprofCall call = { stack, depth, nodes[nodes[node].head == head ? node : head].part_time,
                           nodes[node].time - inner_time };

        g_array_append_val (calls, call);
        inner_time = nodes[node].time;
        node = nodes[node].parent;
      }
  return calls;
}

static gboolean
is_under (const GprofCallNode *nodes, guint32 node, guint32 ancestor)
{
  while (node != GPROF_NONE && node > ancestor)
    node = nodes[node].parent;
  return node == ancestor;
}

static GprofExplanationPart *
make_part (Job *self, guint32 head)
{
  const GprofCallNode *nodes = self->tree.nodes;
  GprofExplanationPart *part = gprof_text_allocate (self->out, sizeof *part);
  const GprofWeight none = { .stack = GPROF_NONE }, *example = &none;
  guint32 last = head;

  *part = (GprofExplanationPart){ .cause = gprof_cause_get_id (nodes[head].cause),
                                  .time = nodes[head].part_time,
                                  .stack = GPROF_NONE };
  while (nodes[last].heaviest_child != GPROF_NONE &&
         nodes[nodes[last].heaviest_child].part_time > FOLLOWED_SHARE * part->time)
    last = nodes[last].heaviest_child;

  for (guint i = 0; i < self->blame->weights->len; i++)
    if (nodes[self->tree.leaves[i]].head == head)
      {
        part->n_samples += self->weights[i].n_samples;
        part->cpu_wait += self->weights[i].cause == GPROF_CAUSE_CPU_WAIT ? self->weights[i].time : 0;
        if (example == &none && is_under (nodes, self->tree.leaves[i], last))
          example = &self->weights[i];
      }

  g_autoptr (GArray) calls = list_calls (self, last, example->stack);
  gboolean is_typical = example->time > part->time / 2 && nodes[head].cause != GPROF_CAUSE_UNSAMPLED;
  guint32 code = strip_wait (&self->analysis->classes, example->stack);

  /* Where no frame has a name, an offset is better than nothing. */
  if (calls->len == 0 && is_typical && code != GPROF_NONE)
    g_array_append_vals (calls, &(GprofCall){ code, 0, example->time }, 1);
  gprof_choose_lines (self->out, self->analysis, (GprofCall *) calls->data, calls->len, part);
  if (calls->len > 0)
    part->stack = is_typical && nodes[head].cause != GPROF_CAUSE_COMPUTATION
                      ? example->stack
                      : g_array_index (calls, GprofCall, 0).stack;
  part->text = describe_part (self, part, nodes[head].cause, is_typical ? example->stack : GPROF_NONE);
  if (nodes[head].cause == GPROF_CAUSE_COMPUTATION)
    part->spread = describe_spread (self, head, part);
  return part;
}

/* IS_SHOWN has a flag for each part's first node. */
static const char *
describe_rest (Job *self, const guint8 *is_shown, gint64 time)
{
  GprofText *out = self->out;
  g_auto (Tally) causes = TALLY_INIT;
  const char *text = NULL;

  for (guint i = 0; i < self->blame->weights->len; i++)
    if (!is_shown[self->tree.nodes[self->tree.leaves[i]].head])
      tally_add (&causes, gprof_cause_describe (self->weights[i].cause), self->weights[i].time);

  for (gint64 left = time, i = 0; left > MIN_SHOWN_SHARE * time && i < causes.shares.len; i++)
    {
      Share share = tally_take (&causes);

      text = gprof_text_format (out, "%s%s%s %s", text ?: "", text != NULL ? ", " : "",
                                gprof_text_format_duration (out, share.time), share.name);
      left -= share.time;
    }
  return gprof_text_format (out, _ ("%s (%s) elsewhere: %s"), gprof_text_format_duration (out, time),
                            gprof_text_format_share (out, time, self->blame->time), text);
}

static gint64
sum_time_under (Job *self, guint32 function)
{
  const GprofFrameClasses *classes = &self->analysis->classes;
  gint64 time = 0;

  for (guint i = 0; i < self->blame->weights->len; i++)
    for (guint32 stack = self->weights[i].stack, depth = 0;
         stack != GPROF_NONE && depth < GPROF_MAX_SEARCH_DEPTH;
         stack = classes->stacks->parents[stack], depth++)
      if (gprof_stack_get_leaf (classes, stack) == function)
        {
          time += self->weights[i].time;
          break;
        }
  return time;
}

/* As GtkCssNode.vfunc@176 is. */
static gboolean
is_known_by_offset (GprofProfile *profile, guint32 method)
{
  return strchr (gprof_profile_get_function (profile, method)->name, '@') != NULL;
}

/* Along the calls that have most of the longest cause, and a third of it or more: the application's innermost
 * function, else the innermost method of a type, else the first call of a library. */
static guint32
find_clue (Job *self)
{
  const GprofCallNode *nodes = self->tree.nodes;
  guint32 last = GPROF_CAUSE_COMPUTATION, own = GPROF_NONE, typed = GPROF_NONE, call = GPROF_NONE;
  g_autofree guint32 *heaviest = g_new0 (guint32, self->tree.n_nodes);
  gboolean is_on_behalf = FALSE;

  for (GprofCause cause = 0; cause < GPROF_CAUSE_IDLE; cause++)
    if (cause != GPROF_CAUSE_CPU_WAIT && nodes[cause].time > nodes[last].time)
      last = cause;

  for (guint32 i = GPROF_N_CAUSES; i < self->tree.n_nodes; i++)
    if (heaviest[nodes[i].parent] == 0 || nodes[i].time > nodes[heaviest[nodes[i].parent]].time)
      heaviest[nodes[i].parent] = i;

  for (guint32 i = heaviest[last]; i != 0 && nodes[i].time >= nodes[last].time / 3; i = heaviest[i])
    {
      guint32 function = nodes[i].function;
      GprofFrameClass flags = self->analysis->classes.flags[function];

      if (gprof_frame_class_is_own (flags))
        own = own == GPROF_NONE || nodes[i].time > nodes[last].time / 2 ? function : own;
      else if (flags & GPROF_CLASS_METHOD)
        typed = is_known_by_offset (self->analysis->profile, function) ? typed : function;
      else if (call == GPROF_NONE && !(flags & GPROF_CLASS_APPLICATION) &&
               gprof_frame_class_is_informative (flags) &&
               gprof_function_is_code (gprof_profile_get_function (self->analysis->profile, function)))
        call = function;
      is_on_behalf |= call == GPROF_NONE && flags & GPROF_CLASS_APPLICATION && !(flags & GPROF_CLASS_MAIN);
    }
  if (own != GPROF_NONE)
    return own;
  return typed == GPROF_NONE || (is_on_behalf && call != GPROF_NONE) ? call : typed;
}

static int
compare_parts (gconstpointer a, gconstpointer b, gpointer data)
{
  const GprofCallNode *nodes = data;

  return GPROF_COMPARE (nodes[*(const guint32 *) b].part_time, nodes[*(const guint32 *) a].part_time);
}

const GprofExplanation *
gprof_explain (GprofText *out, GprofAnalysis *analysis, const GprofBlame *blame, guint max_parts)
{
  Job job = { out, analysis, blame, (const GprofWeight *) blame->weights->data };
  GprofExplanation *self = gprof_text_allocate (out, sizeof *self);
  g_autoptr (GArray) heads = g_array_new (FALSE, FALSE, sizeof (guint32));
  gint64 explained = 0;

  gprof_call_tree_init (&job.tree, &analysis->classes, blame);
  for (guint32 i = 0; i < job.tree.n_nodes; i++)
    if (job.tree.nodes[i].head == i && job.tree.nodes[i].part_time > 0)
      g_array_append_val (heads, i);
  g_array_sort_with_data (heads, compare_parts, job.tree.nodes);

  g_autofree guint8 *is_shown = g_new0 (guint8, job.tree.n_nodes);
  self->time = blame->time;
  self->parts = gprof_text_allocate (out, heads->len * sizeof (GprofExplanationPart *));
  for (guint i = 0; i < heads->len; i++)
    {
      guint32 head = g_array_index (heads, guint32, i);

      gint64 time = job.tree.nodes[head].part_time;

      if (i > 0 && (time < MIN_SHOWN_SHARE * blame->time ||
                    (out->layout.rows > 0 && (i >= max_parts || (explained >= MOST * blame->time &&
                                                                 time < ALWAYS_SHOWN_SHARE * blame->time)))))
        break;
      self->parts[self->n_parts++] = make_part (&job, head);
      explained += time;
      is_shown[head] = TRUE;
    }
  if (explained < MOST * blame->time)
    self->rest = describe_rest (&job, is_shown, blame->time - explained);

  guint32 clue = find_clue (&job);
  if (clue != GPROF_NONE)
    {
      self->clue = gprof_profile_get_function (analysis->profile, clue)->name;
      self->clue_time = sum_time_under (&job, clue);
    }
  gprof_call_tree_clear (&job.tree);
  return self;
}

const GprofExplanationPart *
gprof_explain_stack (GprofText *out, GprofAnalysis *analysis, guint32 stack)
{
  GprofWeight weight = { 1, stack, GPROF_SAMPLE_RUNNING, GPROF_CAUSE_COMPUTATION };
  g_autoptr (GArray) weights = g_array_append_val (g_array_new (FALSE, FALSE, sizeof weight), weight);

  return gprof_explain (out, analysis, &(GprofBlame){ .time = 1, .weights = weights }, 1)->parts[0];
}
