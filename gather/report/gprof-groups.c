/* Puts stalls of one signature into one group. */

#include "gprof-groups-private.h"

#include <glib/gi18n-lib.h>

#include "gprof-blockers-private.h"
#include "gprof-origins-private.h"
#include "gprof-sections-private.h"

static void
group_free (gpointer data)
{
  GprofGroup *self = data;

  g_free (self->signature.text);
  g_array_unref (self->set.episodes);
  g_array_unref (self->stalls);
  gprof_blame_free (self->blame);
  g_free (self);
}

static void
add_stall (GprofAnalysis *analysis, GHashTable *by_signature, const GprofEpisode *episode)
{
  g_autoptr (GprofBlame) blame = gprof_analysis_blame (analysis, episode, 1, NULL);
  GprofSignature signature = gprof_sign_stall (analysis, episode, blame);
  GprofGroup *group = g_hash_table_lookup (by_signature, signature.text);
  GprofStall stall = { episode->thread, episode->marker,
                       gprof_analysis_name_callback (analysis, episode->marker, blame),
                       gprof_analysis_get_text (analysis, episode->marker, GPROF_KEY_SOURCE),
                       gprof_cause_get_id (blame->cause) };

  if (group == NULL)
    {
      group = g_new (GprofGroup, 1);
      *group = (GprofGroup){ signature,
                             { signature.text, g_array_new (FALSE, FALSE, sizeof (GprofEpisode)) },
                             g_array_new (FALSE, FALSE, sizeof (GprofStall)) };
      g_hash_table_insert (by_signature, signature.text, group);
      g_ptr_array_add (analysis->groups, group);
    }
  else
    g_free (signature.text);
  g_array_append_vals (group->set.episodes, episode, 1);
  g_array_append_val (group->stalls, stall);
}

/* Of the texts at OFFSET in STALLS, the one with most time. */
static const char *
elect (GArray *stalls, gsize offset, gboolean *has_others)
{
  g_autoptr (GHashTable) votes = g_hash_table_new (g_str_hash, g_str_equal);
  const char *winner = NULL;
  gsize most = 0;

  for (guint i = 0; i < stalls->len; i++)
    {
      const GprofStall *stall = &g_array_index (stalls, GprofStall, i);
      char *name = G_STRUCT_MEMBER (char *, stall, offset);
      gsize time =
          GPOINTER_TO_SIZE (g_hash_table_lookup (votes, name)) + stall->marker->end - stall->marker->start;

      g_hash_table_insert (votes, name, GSIZE_TO_POINTER (time));
      if (winner == NULL || time > most)
        {
          winner = name;
          most = time;
        }
    }
  *has_others = g_hash_table_size (votes) > 1;
  return winner;
}

static int
compare_groups (gconstpointer a, gconstpointer b)
{
  const GprofGroup *first = *(GprofGroup *const *) a, *second = *(GprofGroup *const *) b;

  return GPROF_COMPARE (second->set.total, first->set.total)
             ?: strcmp (first->signature.text, second->signature.text);
}

GPtrArray *
gprof_analysis_get_groups (GprofAnalysis *self)
{
  if (self->groups != NULL)
    return self->groups;

  g_autoptr (GHashTable) by_signature = g_hash_table_new (g_str_hash, g_str_equal);
  self->groups = g_ptr_array_new_with_free_func (group_free);
  for (guint i = 0; i < self->stalls.episodes->len; i++)
    add_stall (self, by_signature, &g_array_index (self->stalls.episodes, GprofEpisode, i));

  for (guint i = 0; i < self->groups->len; i++)
    {
      GprofGroup *group = g_ptr_array_index (self->groups, i);
      GArray *episodes = group->set.episodes;

      gprof_marker_set_finish (&group->set);
      group->callback = elect (group->stalls, offsetof (GprofStall, callback), &group->has_other_callbacks);
      group->source = elect (group->stalls, offsetof (GprofStall, source), &group->has_other_sources);
      group->blame = gprof_analysis_blame (self, (GprofEpisode *) episodes->data, episodes->len, NULL);
    }
  g_ptr_array_sort (self->groups, compare_groups);
  return self->groups;
}

const char *
gprof_describe_group_origin (GprofText *out, const GprofGroup *group)
{
  const char *callback = "", *source = "";

  if (*group->callback != '\0')
    callback = gprof_text_format (
        out, group->has_other_callbacks ? _ ("callback %s and others") : _ ("callback %s"), group->callback);
  if (*group->source != '\0')
    source = gprof_text_format (
        out, group->has_other_sources ? _ ("source \"%s\" and others") : _ ("source \"%s\""), group->source);
  return gprof_text_format (out, "%s%s%s", callback, *callback != '\0' && *source != '\0' ? ", " : "",
                            source);
}

static const char *
describe_figures (GprofText *out, GprofAnalysis *analysis, const GprofGroup *group)
{
  const GprofMarkerSet *set = &group->set;
  const GprofEpisode *worst = gprof_marker_set_find_longest (set);
  const char *origin = gprof_describe_group_origin (out, group);
  const char *thread = gprof_describe_thread (out, analysis->profile, worst->thread);
  const char *text = gprof_text_format (out, _ ("%s at %.3f s"), gprof_describe_length (out, worst),
                                        worst->span.start / 1e9);

  if (set->episodes->len > 1)
    text = gprof_text_format (out,
                              g_dngettext (GETTEXT_PACKAGE, "%s in %u stall, the worst %s",
                                           "%s in %u stalls, the worst %s", set->episodes->len),
                              gprof_text_format_duration (out, set->total), set->episodes->len, text);
  if (set->n_unfinished > (worst->marker->phase == GPROF_MARKER_UNFINISHED))
    thread = gprof_text_format (out, "%s, %s", thread,
                                gprof_text_format (out, _ ("%u not over"), set->n_unfinished));
  return gprof_text_format (out, "%s%s%s%s", text, thread, *origin != '\0' ? ", " : "", origin);
}

const GprofStallGroup *
gprof_describe_group (GprofText *out, GprofAnalysis *analysis, const GprofGroup *group, guint max_parts)
{
  GprofStallGroup *self = gprof_text_allocate (out, sizeof *self);

  *self = (GprofStallGroup){
    .signature = group->signature.text,
    .text = describe_figures (out, analysis, group),
    .callback = group->callback,
    .source = group->source,
    .cause = gprof_cause_get_id (group->signature.cause),
    .cause_text = gprof_cause_describe (group->signature.cause),
    .count = group->stalls->len,
    .n_unfinished = group->set.n_unfinished,
    .total = group->set.total,
    .worst = group->set.worst,
    .stack = GPROF_NONE,
    .explanation = gprof_explain (out, analysis, group->blame, max_parts),
    .blockers = gprof_list_blockers (out, analysis, (GprofEpisode *) group->set.episodes->data,
                                     group->set.episodes->len),
  };

  gprof_describe_origins (out, analysis, group, self);

  /* The longest part of the group's own cause, else the longest with a stack. */
  for (guint pass = 0; pass < 2; pass++)
    for (guint32 i = 0; i < self->explanation->n_parts && self->stack == GPROF_NONE; i++)
      if (pass > 0 || g_str_equal (self->explanation->parts[i]->cause, self->cause))
        self->stack = self->explanation->parts[i]->stack;
  return self;
}
