/* The part of the page's JSON that comes from the report: the verdict, the groups, stalls and late frames. */

#include "gprof-page.h"

/* An explanation takes time to make and about a kilobyte, so only the longest marks have their own. */
#define MAX_EXPLAINED 500

/* A stall or a late frame. */
typedef struct
{
  const GprofMarker *marker;
  guint32 thread;
  guint32 group;
} Mark;

/* Leaves the paragraph's object open. */
static void
begin_paragraph (Page *self, const char *kind, const char *text)
{
  put_json (self->out, NULL, "{");
  put_text (self->out, "kind", kind);
  put_printable (self, "text", text);
}

/* Frees TEXT. */
static void
take_paragraph (Page *self, const char *kind, char *text)
{
  begin_paragraph (self, kind, text);
  end_object (self->out);
  g_free (text);
}

void
gprof_page_write_line (Page *self, const GprofStackLine *line)
{
  put_json (self->out, NULL, "{");
  put_printable (self, "name", line->name);
  put_printable (self, "place", line->place);
  put_integer (self->out, "func", gprof_profile_get_frame (self->profile, line->frame)->function);
  put_integer (self->out, "skipped", line->n_skipped);
  put_time (self, "time", line->time);
  end_object (self->out);
}

static void
write_part (Page *self, const char *kind, const char *text, const GprofExplanationPart *part)
{
  begin_paragraph (self, kind, text);
  put_time (self, "time", part->time);
  put_printable (self, "spread", part->spread);
  PUT_ARRAY (self->out, "lines", i, part->n_lines)
    gprof_page_write_line (self, part->lines[i]);
  end_object (self->out);
}

static void
write_explanation (Page *self, const GprofExplanation *explanation)
{
  for (guint32 i = 0; i < explanation->n_parts; i++)
    write_part (self, "part", explanation->parts[i]->text, explanation->parts[i]);
  if (explanation->rest != NULL)
    take_paragraph (self, "rest", g_strdup (explanation->rest));
}

static void
write_blocker (Page *self, const GprofBlocker *blocker)
{
  take_paragraph (self, "why", g_strconcat ("Why: ", blocker->text, NULL));
  for (; blocker != NULL; blocker = blocker->next)
    {
      for (guint32 i = 0; blocker->meanwhile != NULL && i < blocker->meanwhile->n_parts; i++)
        {
          const GprofExplanationPart *part = blocker->meanwhile->parts[i];
          g_autofree char *text = g_strconcat (blocker->holder_name, ", meanwhile: ", part->text, NULL);

          write_part (self, "meanwhile", text, part);
        }
      if (blocker->next != NULL)
        take_paragraph (self, "why",
                        g_strconcat (blocker->holder_name, " in turn spent ", blocker->next->text, NULL));
    }
}

static void
write_origin (Page *self, const GprofStallOrigin *origin, guint32 n_stalls)
{
  const char *first = origin->n_steps > 0 ? origin->steps[0]->text : "the origin of its source is unknown";

  take_paragraph (self, "origin",
                  origin->count < n_stalls ? g_strdup_printf ("%u of %u: %s", origin->count, n_stalls, first)
                                           : g_strdup (first));
  for (guint32 i = 1; i < origin->n_steps; i++)
    take_paragraph (self, "step", g_strconcat ("before that, ", origin->steps[i]->text, NULL));
  if (origin->n_steps > 0 && !origin->is_whole)
    take_paragraph (self, "step", g_strdup ("what led to that is unknown"));
}

static void
write_group (Page *self, const GprofStallGroup *group)
{
  put_json (self->out, NULL, "\n{");
  put_printable (self, "text", group->text);
  put_printable (self, "cause", group->cause_text);
  put_printable (self, "signature", group->signature);
  put_json (self->out, "paragraphs", "[");
  write_explanation (self, group->explanation);
  for (GprofBlocker *const *blocker = group->blockers; *blocker != NULL; blocker++)
    write_blocker (self, *blocker);
  for (guint32 i = 0; i < group->n_origins; i++)
    write_origin (self, group->origins[i], group->count);
  end_array (self->out);
  end_object (self->out);
}

static void
write_mark (Page *self, const Mark *mark, gboolean is_explained)
{
  g_autofree char *payload = gprof_describe_payload (self->profile, mark->marker);

  put_json (self->out, NULL, "\n{");
  put_text (self->out, "kind", mark->group == GPROF_NONE ? "late" : "stall");
  put_integer (self->out, "group", (gint32) mark->group);
  put_integer (self->out, "thread", mark->thread);
  put_text (self->out, "text", payload);
  put_text (self->out, "phase", gprof_describe_phase (mark->marker->phase));
  put_time (self, "start", mark->marker->start);
  put_time (self, "end", mark->marker->end);
  if (is_explained)
    {
      put_json (self->out, "paragraphs", "[");
      write_explanation (self, gprof_report_explain_marker (self->report, mark->thread, mark->marker));
      end_array (self->out);
    }
  end_object (self->out);
}

static gboolean
is_late_frame (GprofProfile *profile, const GprofMarker *marker)
{
  const GprofValue *late =
      gprof_marker_has_kind (marker, GPROF_MARKER_KIND_FRAME)
          ? gprof_profile_lookup_value (profile, marker, GPROF_KEY_LATE, GPROF_FIELD_INTEGER)
          : NULL;

  return late != NULL && late->integer != 0;
}

static int
compare_lengths (gconstpointer a, gconstpointer b)
{
  const GprofMarker *first = ((const Mark *) a)->marker, *second = ((const Mark *) b)->marker;
  gint64 first_length = first->end - first->start, second_length = second->end - second->start;

  return (first_length < second_length) - (first_length > second_length);
}

/* Longest first. */
static void
list_marks (Page *self, GArray *marks)
{
  for (guint32 group = 0; group < gprof_report_get_n_groups (self->report); group++)
    for (guint32 i = 0; i < gprof_report_get_group (self->report, group)->count; i++)
      {
        const GprofStall *stall = gprof_report_get_stall (self->report, group, i);

        g_array_append_vals (marks, &(Mark){ stall->marker, stall->thread, group }, 1);
      }
  for (guint32 thread = 0; thread < gprof_profile_get_n_threads (self->profile); thread++)
    for (guint32 i = 0; i < gprof_profile_get_thread (self->profile, thread)->n_markers; i++)
      {
        Mark mark = { gprof_profile_get_marker (self->profile, thread, i), thread, GPROF_NONE };

        if (is_late_frame (self->profile, mark.marker))
          g_array_append_val (marks, mark);
      }
  g_array_sort (marks, compare_lengths);
}

void
gprof_page_write_answer (Page *self)
{
  g_autoptr (GArray) marks = g_array_new (FALSE, FALSE, sizeof (Mark));
  /* A comparison is of several runs, which no one verdict describes. */
  gboolean has_answer = !self->is_comparison && gprof_profile_get_n_processes (self->profile) > 0;

  if (has_answer)
    list_marks (self, marks);
  PUT_ARRAY (self->out, "verdict", i, has_answer ? gprof_report_get_n_findings (self->report) : 0)
    put_printable (self, NULL, gprof_report_get_finding (self->report, i)->text);
  put_text (self->out, "firstFinding", has_answer ? gprof_report_get_finding (self->report, 0)->kind : "");
  PUT_ARRAY (self->out, "groups", i, has_answer ? gprof_report_get_n_groups (self->report) : 0)
    write_group (self, gprof_report_get_group (self->report, i));
  PUT_ARRAY (self->out, "marks", i, marks->len)
    write_mark (self, &g_array_index (marks, Mark, i), i < MAX_EXPLAINED);
}
