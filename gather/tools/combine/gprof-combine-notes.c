/* Merges the notes of profiles that are being combined. */

#include "gprof-combine-notes-private.h"

#include "gather/capture/gprof-stall-metadata-private.h"

typedef struct
{
  GprofNote note;
  gint64 captured; /* when the capture that it is from ends */
} Entry;

typedef struct
{
  GPtrArray *entries;
  GHashTable *by_identity;
  /* How often the current input has had each identity. */
  GHashTable *repeats;
} Notes;

static char *
identify (const GprofNote *note, guint32 process, const char *text)
{
  return g_strdup_printf ("%d %u %zu %s%s", note->kind, process, strlen (note->key), note->key, text);
}

/* Losses and memory are totals since the process began, so the later capture's note replaces the earlier.
 * OWNER is the process that tells one run's notes from another's. */
static void
add_note (Notes *self, const GprofNote *note, guint32 owner, gint64 captured)
{
  g_autofree char *identity =
      identify (note, note->process, note->kind == GPROF_NOTE_WARNING ? note->text : "");
  guint n_earlier = GPOINTER_TO_UINT (g_hash_table_lookup (self->repeats, identity));
  g_autofree char *numbered = g_strdup_printf ("%u %u %s", owner, n_earlier, identity);
  Entry *entry = g_hash_table_lookup (self->by_identity, numbered);

  g_hash_table_insert (self->repeats, g_steal_pointer (&identity), GUINT_TO_POINTER (n_earlier + 1));
  if (entry == NULL)
    {
      entry = g_new (Entry, 1);
      g_ptr_array_add (self->entries, entry);
      g_hash_table_insert (self->by_identity, g_steal_pointer (&numbered), entry);
    }
  else if (captured <= entry->captured)
    return;
  *entry = (Entry){ *note, captured };
}

/* For each piece of metadata about a whole profile, how many of the first inputs in a row have it. */
static GHashTable *
count_shared_metadata (const GprofCombineInput *inputs, guint n_inputs)
{
  GHashTable *counts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint input = 0; input < n_inputs; input++)
    for (guint32 i = 0; i < gprof_profile_get_n_notes (inputs[input].profile); i++)
      {
        const GprofNote *note = gprof_profile_get_note (inputs[input].profile, i);
        g_autofree char *identity = identify (note, note->process, note->text);

        if (note->kind == GPROF_NOTE_METADATA && note->process == GPROF_NONE &&
            GPOINTER_TO_UINT (g_hash_table_lookup (counts, identity)) == input)
          g_hash_table_insert (counts, g_steal_pointer (&identity), GUINT_TO_POINTER (input + 1));
      }
  return counts;
}

static void
add_to_process (Notes *self, const GprofCombineInput *input, GprofNote note, guint32 process)
{
  note.process = input->processes[process];
  add_note (self, &note, note.process,
            gprof_profile_get_process (input->profile, process)->end + input->offset);
}

static void
add_general_note (Notes *self, const GprofCombineInput *input, const GprofNote *note, gboolean is_shared)
{
  guint32 n_processes = gprof_profile_get_n_processes (input->profile);

  /* What is true of one input's machine must not be said of the others'. */
  if (note->kind == GPROF_NOTE_METADATA && !is_shared)
    for (guint32 i = 0; i < n_processes; i++)
      add_to_process (self, input, *note, i);
  else
    add_note (self, note,
              is_shared || note->kind == GPROF_NOTE_WARNING || n_processes == 0 ? GPROF_NONE
                                                                                : input->processes[0],
              gprof_profile_get_info (input->profile)->end + input->offset);
}

void
gprof_combine_notes (GprofBuilder *builder, const GprofCombineInput *inputs, guint n_inputs)
{
  g_autoptr (GPtrArray) entries = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) by_identity = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) repeats = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) counts = count_shared_metadata (inputs, n_inputs);
  Notes self = { entries, by_identity, repeats };

  for (const GprofCombineInput *input = inputs; input < inputs + n_inputs; input++)
    {
      g_hash_table_remove_all (repeats);
      for (guint32 i = 0; i < gprof_profile_get_n_notes (input->profile); i++)
        {
          const GprofNote *note = gprof_profile_get_note (input->profile, i);
          g_autofree char *identity = identify (note, note->process, note->text);

          /* One file's time would be taken for that of all their stalls. */
          if (note->kind == GPROF_NOTE_METADATA && g_str_equal (note->key, GPROF_RECORDED_KEY))
            continue;
          if (note->process != GPROF_NONE)
            add_to_process (&self, input, *note, note->process);
          else
            add_general_note (&self, input, note,
                              GPOINTER_TO_UINT (g_hash_table_lookup (counts, identity)) == n_inputs);
        }
    }

  for (guint i = 0; i < entries->len; i++)
    gprof_builder_add_note (builder, &((Entry *) entries->pdata[i])->note);
}
