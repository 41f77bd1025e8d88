/* Reads “Wait” markers: what some time was spent waiting for, what the holder did meanwhile, and deadlocks.
 */

#include "gprof-blockers-private.h"

#include <glib/gi18n-lib.h>

#include "gprof-sections-private.h"

#define MAX_BLOCKERS 3
#define MAX_CHAIN 8
#define MIN_SHARE 0.1
/* The last moments of a wait are not seen, so a briefer cycle may never have been one. */
#define MIN_DEADLOCK (20 * G_GINT64_CONSTANT (1000000))

static const struct
{
  const char *kind;
  const char *known; /* with the holder or the target */
  const char *unknown;
} phrases[] = {
  { "mutex", N_ ("waiting for a mutex that %s held"), N_ ("waiting for a mutex whose holder is unknown") },
  { "rwlock", N_ ("waiting for a read-write lock that %s held"),
    N_ ("waiting for a read-write lock whose holders are unknown") },
  { "gil", N_ ("waiting for the GIL, which %s held"), N_ ("waiting for the GIL") },
  { "condition", N_ ("waiting for %s to signal a condition"),
    N_ ("waiting for a condition whose signaller is unknown") },
  { "join", N_ ("waiting for %s to end"), N_ ("waiting for an unknown thread to end") },
  { "lock", N_ ("waiting for %s"), N_ ("waiting for a lock or condition whose other side is unknown") },
  { "file", N_ ("waiting for the file %s"), N_ ("waiting for a file") },
  { "socket", N_ ("waiting for the socket %s"), N_ ("waiting for a socket") },
  { "dbus", N_ ("waiting for a reply to %s"), N_ ("waiting for a D-Bus reply") },
  { "child", N_ ("waiting for the command “%s”"), N_ ("waiting for a child process") },
};

/* Waits for one thing. Holders of one name, as in a pool, count as one. */
typedef struct
{
  GprofBlocker blocker;
  const char *object; /* in words, or NULL */
  GprofEpisode longest;
  GArray *holder_episodes;
} Tally;

static guint32
find_holder (GprofProfile *profile, const GprofEpisode *wait, gint32 *tid)
{
  const GprofValue *holder =
      gprof_profile_lookup_value (profile, wait->marker, GPROF_KEY_HOLDER, GPROF_FIELD_INTEGER);

  *tid = holder != NULL ? (gint32) holder->integer : 0;
  for (guint32 i = 0; *tid != 0 && i < gprof_profile_get_n_threads (profile); i++)
    {
      const GprofThread *thread = gprof_profile_get_thread (profile, i);

      if (thread->tid == *tid &&
          thread->process == gprof_profile_get_thread (profile, wait->thread)->process &&
          thread->start <= wait->marker->end && thread->end >= wait->marker->start)
        return i;
    }
  return GPROF_NONE;
}

static const char *
name_thread (GprofText *out, GprofProfile *profile, guint32 index)
{
  const GprofThread *thread = gprof_profile_get_thread (profile, index);

  return thread->is_main ? _ ("the main thread") : gprof_text_format (out, _ ("thread %s"), thread->name);
}

static Tally
read_wait (GprofText *out, GprofAnalysis *analysis, const GprofEpisode *wait)
{
  GprofProfile *profile = analysis->profile;
  const GprofValue *path =
      gprof_profile_lookup_value (profile, wait->marker, GPROF_KEY_PATH, GPROF_FIELD_PATH);
  const char *peer = gprof_analysis_get_text (analysis, wait->marker, GPROF_KEY_PEER);
  Tally self = { { .kind = gprof_analysis_get_text (analysis, wait->marker, GPROF_KEY_KIND),
                   .target = path != NULL ? path->text
                             : *peer != '\0'
                                 ? peer
                                 : gprof_analysis_get_text (analysis, wait->marker, GPROF_KEY_COMMAND),
                   .method = gprof_analysis_get_text (analysis, wait->marker, GPROF_KEY_METHOD),
                   .holder_name = gprof_analysis_get_text (analysis, wait->marker, GPROF_KEY_HOLDER_NAME) },
                 .longest = *wait };
  GprofBlocker *blocker = &self.blocker;

  blocker->holder = find_holder (profile, wait, &blocker->holder_tid);
  if (blocker->holder != GPROF_NONE)
    {
      blocker->holder_name = gprof_profile_get_thread (profile, blocker->holder)->name;
      self.object = name_thread (out, profile, blocker->holder);
    }
  else if (blocker->holder_tid != 0)
    self.object = gprof_text_format (out, _ ("thread %s"),
                                     *blocker->holder_name != '\0'
                                         ? blocker->holder_name
                                         : gprof_text_format (out, "%d", blocker->holder_tid));
  else if (*blocker->method != '\0')
    self.object = *blocker->target != '\0'
                      ? gprof_text_format (out, _ ("%s from %s"), blocker->method, blocker->target)
                      : blocker->method;
  else if (*blocker->target != '\0')
    self.object = blocker->target;
  return self;
}

static const char *
describe_wait (GprofText *out, const Tally *tally)
{
  for (gsize i = 0; i < G_N_ELEMENTS (phrases); i++)
    if (g_str_equal (tally->blocker.kind, phrases[i].kind))
      return tally->object != NULL ? gprof_text_format (out, _ (phrases[i].known), tally->object)
                                   : _ (phrases[i].unknown);
  return tally->object != NULL ? gprof_text_format (out, _ ("waiting for %s"), tally->object) : _ ("waiting");
}

/* The first of the analysis's waits that is on EPISODE's thread and ends inside it or later. A thread's waits
 * follow each other. */
static guint
find_first_wait (GArray *waits, const GprofEpisode *episode)
{
  guint first = 0;

  for (guint last = waits->len; first < last;)
    {
      const GprofEpisode *wait = &g_array_index (waits, GprofEpisode, (first + last) / 2);

      if (wait->thread != episode->thread ? wait->thread < episode->thread
                                          : wait->span.end <= episode->span.start)
        first = (first + last) / 2 + 1;
      else
        last = (first + last) / 2;
    }
  return first;
}

static void
free_tally (gpointer data)
{
  g_array_unref (((Tally *) data)->holder_episodes);
  g_free (data);
}

static int
compare_tallies (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE ((*(Tally *const *) b)->blocker.time, (*(Tally *const *) a)->blocker.time);
}

/* Returns Tally, longest first, and sets *LENGTH to that of the episodes. */
static GPtrArray *
tally_waits (GprofText *out, GprofAnalysis *analysis, const GprofEpisode *episodes, guint n_episodes,
             gint64 *length)
{
  g_autoptr (GArray) merged = gprof_merge_episodes (episodes, n_episodes);
  g_autoptr (GHashTable) by_words = g_hash_table_new (g_str_hash, g_str_equal);
  GPtrArray *tallies = g_ptr_array_new_with_free_func (free_tally);
  GArray *waits = analysis->wait_markers;

  *length = 0;
  for (guint e = 0; e < merged->len; e++)
    {
      const GprofEpisode *episode = &g_array_index (merged, GprofEpisode, e);

      *length += gprof_episode_get_length (episode);
      for (guint i = find_first_wait (waits, episode); i < waits->len; i++)
        {
          GprofEpisode wait = g_array_index (waits, GprofEpisode, i);

          if (wait.thread != episode->thread || wait.span.start >= episode->span.end)
            break;
          wait.span = (GprofSpan){ MAX (wait.span.start, episode->span.start),
                                   MIN (wait.span.end, episode->span.end) };
          if (gprof_episode_get_length (&wait) <= 0)
            continue;

          Tally one = read_wait (out, analysis, &wait);
          one.blocker.text = describe_wait (out, &one);

          Tally *tally = g_hash_table_lookup (by_words, one.blocker.text);
          if (tally == NULL)
            {
              one.holder_episodes = g_array_new (FALSE, FALSE, sizeof (GprofEpisode));
              g_ptr_array_add (tallies, tally = g_memdup2 (&one, sizeof one));
              g_hash_table_insert (by_words, (gpointer) one.blocker.text, tally);
            }
          else if (gprof_episode_get_length (&wait) > gprof_episode_get_length (&tally->longest))
            {
              one.blocker.time = tally->blocker.time;
              one.holder_episodes = tally->holder_episodes;
              *tally = one;
            }
          tally->blocker.time += gprof_episode_get_length (&wait);
          if (one.blocker.holder != GPROF_NONE)
            g_array_append_vals (tally->holder_episodes, &(GprofEpisode){ one.blocker.holder, wait.span }, 1);
        }
    }
  g_ptr_array_sort (tallies, compare_tallies);
  return tallies;
}

/* WAITERS has the DEPTH threads that wait for this one, in turn. */
static GprofBlocker *
make_blocker (GprofText *out, GprofAnalysis *analysis, const Tally *tally, guint32 *waiters, guint depth)
{
  GprofBlocker *self = gprof_text_allocate (out, sizeof *self);
  const GprofEpisode *episodes = (const GprofEpisode *) tally->holder_episodes->data;
  gboolean is_new = tally->blocker.holder != GPROF_NONE;
  gint64 length;

  *self = tally->blocker;
  self->text = gprof_text_format (out, "%s %s", gprof_text_format_duration (out, self->time), self->text);
  waiters[depth] = tally->longest.thread;
  for (guint i = 0; i <= depth; i++)
    is_new &= waiters[i] != self->holder;
  if (!is_new)
    return self;

  g_autoptr (GprofBlame) blame = gprof_analysis_blame (analysis, episodes, tally->holder_episodes->len, NULL);
  self->meanwhile = gprof_explain (out, analysis, blame, 2);
  if (self->meanwhile->clue != NULL && self->meanwhile->clue_time >= blame->time / 3)
    {
      self->function = self->meanwhile->clue;
      self->text = gprof_text_format (out, _ ("%s, in %s"), self->text, self->function);
    }

  g_autoptr (GPtrArray) next = tally_waits (out, analysis, episodes, tally->holder_episodes->len, &length);
  if (depth + 1 < MAX_CHAIN && next->len > 0 && ((Tally *) next->pdata[0])->blocker.time > length / 2)
    self->next = make_blocker (out, analysis, next->pdata[0], waiters, depth + 1);
  return self;
}

GprofBlocker **
gprof_list_blockers (GprofText *out, GprofAnalysis *analysis, const GprofEpisode *episodes, guint n_episodes)
{
  gint64 length;
  g_autoptr (GPtrArray) tallies = tally_waits (out, analysis, episodes, n_episodes, &length);
  guint limit = out->layout.rows == 0 ? tallies->len : MIN (tallies->len, MAX_BLOCKERS);
  GprofBlocker **blockers = gprof_text_allocate (out, (limit + 1) * sizeof (GprofBlocker *));

  for (guint i = 0; i < limit && ((Tally *) tallies->pdata[i])->blocker.time >= MIN_SHARE * length; i++)
    blockers[i] = make_blocker (out, analysis, tallies->pdata[i], (guint32[MAX_CHAIN]){ 0 }, 0);
  return blockers;
}

static const char *
describe_next (GprofText *out, const GprofBlocker *blocker)
{
  return gprof_text_format (out, _ ("%s in turn spent %s"), blocker->holder_name, blocker->next->text);
}

const char *
gprof_describe_blocker_chain (GprofText *out, const GprofBlocker *blocker)
{
  const char *text = blocker->text;

  for (; blocker->next != NULL; blocker = blocker->next)
    text = gprof_text_format (out, "%s; %s", text, describe_next (out, blocker));
  return text;
}

void
gprof_section_blockers (GprofText *out, GprofBlocker *const *blockers)
{
  for (; *blockers != NULL; blockers++)
    {
      gprof_text_add_paragraph (out, GPROF_STYLE_STRONG, 4,
                                gprof_text_format (out, _ ("Why: %s"), (*blockers)->text));
      for (const GprofBlocker *blocker = *blockers; blocker != NULL; blocker = blocker->next)
        {
          for (guint32 i = 0; blocker->meanwhile != NULL && i < blocker->meanwhile->n_parts; i++)
            {
              const GprofExplanationPart *part = blocker->meanwhile->parts[i];

              gprof_text_add_paragraph (
                  out, GPROF_STYLE_PLAIN, 6,
                  gprof_text_format (out, _ ("%s, meanwhile: %s"), blocker->holder_name, part->text));
              gprof_section_lines (out, part);
            }
          if (blocker->next != NULL)
            gprof_text_add_paragraph (out, GPROF_STYLE_STRONG, 6, describe_next (out, blocker));
        }
    }
}

static guint32
find_stack (GprofAnalysis *analysis, const GprofEpisode *wait)
{
  g_autoptr (GprofBlame) blame = gprof_analysis_blame (analysis, wait, 1, NULL);

  return blame->weights->len > 0 ? g_array_index (blame->weights, GprofWeight, 0).stack : GPROF_NONE;
}

gint64
gprof_deadlock_get_length (GArray *cycle)
{
  GprofSpan common = g_array_index (cycle, GprofDeadlocked, 0).wait.span;

  for (guint i = 1; i < cycle->len; i++)
    {
      GprofSpan span = g_array_index (cycle, GprofDeadlocked, i).wait.span;

      common = (GprofSpan){ MAX (common.start, span.start), MIN (common.end, span.end) };
    }
  return common.end - common.start;
}

GPtrArray *
gprof_analysis_list_deadlocks (GprofAnalysis *analysis)
{
  guint32 n_threads = gprof_profile_get_n_threads (analysis->profile);
  g_autofree const GprofEpisode **open = g_new0 (const GprofEpisode *, n_threads);
  g_autofree guint32 *holders = g_new (guint32, n_threads);
  /* The thread from which each was first reached, plus one. */
  g_autofree guint32 *reached_from = g_new0 (guint32, n_threads);
  GPtrArray *cycles = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  gint32 tid;

  for (guint i = 0; i < analysis->wait_markers->len; i++)
    {
      const GprofEpisode *wait = &g_array_index (analysis->wait_markers, GprofEpisode, i);

      if (wait->marker->phase == GPROF_MARKER_UNFINISHED)
        open[wait->thread] = wait;
    }
  for (guint32 i = 0; i < n_threads; i++)
    holders[i] = open[i] != NULL ? find_holder (analysis->profile, open[i], &tid) : GPROF_NONE;

  for (guint32 first = 0; first < n_threads; first++)
    {
      guint32 at = first;

      for (; at != GPROF_NONE && reached_from[at] == 0; at = holders[at])
        reached_from[at] = first + 1;
      if (at == GPROF_NONE || reached_from[at] != first + 1)
        continue;

      g_autoptr (GArray) cycle = g_array_new (FALSE, FALSE, sizeof (GprofDeadlocked));
      for (guint32 member = at; cycle->len == 0 || member != at; member = holders[member])
        g_array_append_vals (cycle, &(GprofDeadlocked){ *open[member], find_stack (analysis, open[member]) },
                             1);
      if (gprof_deadlock_get_length (cycle) >= MIN_DEADLOCK)
        g_ptr_array_add (cycles, g_steal_pointer (&cycle));
    }
  return cycles;
}

static const char *
describe_member (GprofText *out, GprofAnalysis *analysis, const GprofDeadlocked *member)
{
  Tally wait = read_wait (out, analysis, &member->wait);
  guint32 caller = gprof_stack_find_caller (&analysis->classes, member->stack);
  const char *name = name_thread (out, analysis->profile, member->wait.thread);

  if (wait.blocker.holder == member->wait.thread)
    wait.object = _ ("it itself");
  if (caller == GPROF_NONE)
    return gprof_text_format (out, _ ("%s was %s"), name, describe_wait (out, &wait));
  return gprof_text_format (
      out, _ ("%s, in %s, was %s"), name,
      gprof_profile_get_function (analysis->profile, gprof_stack_get_leaf (&analysis->classes, caller))->name,
      describe_wait (out, &wait));
}

const char *
gprof_describe_deadlock (GprofText *out, GprofAnalysis *analysis, GArray *cycle)
{
  const char *text = "";

  for (guint i = 0; i < MIN (cycle->len, MAX_CHAIN); i++)
    text = gprof_text_format (out, "%s%s%s", text, i > 0 ? "; " : "",
                              describe_member (out, analysis, &g_array_index (cycle, GprofDeadlocked, i)));
  return gprof_text_format (out, _ ("When the recording ended a deadlock had lasted %s: %s%s."),
                            gprof_text_format_duration (out, gprof_deadlock_get_length (cycle)), text,
                            cycle->len > MAX_CHAIN ? "; …" : "");
}

void
gprof_section_deadlocks (GprofText *out, GprofAnalysis *analysis)
{
  g_autoptr (GPtrArray) cycles = gprof_analysis_list_deadlocks (analysis);

  for (guint c = 0; c < cycles->len; c++)
    {
      GArray *cycle = cycles->pdata[c];
      const GprofProcess *process = gprof_profile_get_process (
          analysis->profile,
          gprof_profile_get_thread (analysis->profile, g_array_index (cycle, GprofDeadlocked, 0).wait.thread)
              ->process);

      gprof_text_add_heading (
          out, _ ("Deadlock"),
          gprof_text_format (out, _ ("in %s (%d), for %s and not over"), process->name, process->pid,
                             gprof_text_format_duration (out, gprof_deadlock_get_length (cycle))));
      for (guint i = 0; i < cycle->len; i++)
        {
          const GprofDeadlocked *member = &g_array_index (cycle, GprofDeadlocked, i);

          gprof_text_add_paragraph (out, GPROF_STYLE_BAD, 2, describe_member (out, analysis, member));
          if (member->stack != GPROF_NONE)
            gprof_section_stack (out, analysis, member->stack);
        }
    }
}
