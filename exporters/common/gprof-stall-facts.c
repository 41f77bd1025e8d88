/* Works out what a ranking knows of a file and of each stall in it. */

#include "gprof-stall-facts.h"

#define REDACTED_PREFIX "redacted-"
/* A year. */
#define MAX_RECORDED_MS (G_GINT64_CONSTANT (366) * 24 * 3600 * 1000)

/* Hashes PROCESS's id as redaction leaves it, and two numbers. */
static guint64
make_id (GprofProfile *profile, guint32 process, gint64 first, gint64 second)
{
  const char *id = process < gprof_profile_get_n_processes (profile)
                       ? gprof_profile_get_process (profile, process)->id
                       : "";
  g_autofree char *redacted = g_str_has_prefix (id, REDACTED_PREFIX)
                                  ? g_strdup (id + strlen (REDACTED_PREFIX))
                                  : g_compute_checksum_for_string (G_CHECKSUM_SHA256, id, -1);
  g_autofree char *text =
      g_strdup_printf ("%.24s/%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT, redacted, first, second);
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);

  hash[16] = '\0';
  return g_ascii_strtoull (hash, NULL, 16);
}

static const char *
get_metadata (GprofProfile *profile, const char *key)
{
  return gprof_profile_lookup_metadata (profile, 0, key) ?: "";
}

static char *
find_version (GprofProfile *profile)
{
  const char *version = get_metadata (profile, "application-version");
  const char *executable = get_metadata (profile, "executable");

  for (guint32 i = 0; *version == '\0' && i < gprof_profile_get_n_libraries (profile); i++)
    {
      const GprofLibrary *library = gprof_profile_get_library (profile, i);

      if (*library->build_id != '\0' && g_str_equal (library->path, executable))
        return g_strdup_printf (GPROF_BUILD_PREFIX "%.12s", library->build_id);
    }
  return g_strdup (version);
}

static gint64
find_recorded (GprofProfile *profile)
{
  char *unit;
  gint64 count = g_ascii_strtoll (get_metadata (profile, "recorded-since-last-file"), &unit, 10);

  /* A selection may have lost some of the stalls of that time. */
  if (!g_str_equal (unit, "ms") || count < 0 || count > MAX_RECORDED_MS ||
      *get_metadata (profile, "selection") != '\0')
    return 0;
  return count * 1000000;
}

GprofFileFacts
gprof_file_facts_get (GprofProfile *profile)
{
  const GprofProfileInfo *info = gprof_profile_get_info (profile);

  return (GprofFileFacts){
    make_id (profile, 0, info->origin_monotonic + info->start, info->origin_monotonic + info->end),
    find_version (profile),
    get_metadata (profile, "installation-id"),
    find_recorded (profile),
    info->origin_real + info->start,
  };
}

GprofStallFacts
gprof_stall_facts_get (GprofProfile *profile, const GprofStall *stall)
{
  const GprofProfileInfo *info = gprof_profile_get_info (profile);
  const GprofThread *thread = gprof_profile_get_thread (profile, stall->thread);
  const GprofMarker *marker = stall->marker;

  return (GprofStallFacts){
    make_id (profile, thread->process, thread->tid, info->origin_monotonic + marker->start),
    marker->phase != GPROF_MARKER_UNFINISHED,
    marker->end - marker->start,
    MAX (MIN (marker->end, info->end) - MAX (marker->start, info->start), 0),
  };
}

static void
append_field (GString *text, const char *field)
{
  g_autofree char *plain = g_strdelimit (g_strdup (field), "\t\n", ' ');

  g_string_append (text, plain);
}

char *
gprof_stall_facts_explain (GprofReport *report, const GprofStall *stall, char **stack)
{
  const GprofExplanation *explanation = gprof_report_explain_marker (report, stall->thread, stall->marker);
  const GprofExplanationPart *part = explanation->n_parts > 0 ? explanation->parts[0] : NULL;
  GString *lines = g_string_new (NULL);

  /* The longest part that has a stack to show. */
  for (guint32 i = explanation->n_parts; i-- > 0;)
    if (explanation->parts[i]->n_lines > 0)
      part = explanation->parts[i];
  for (guint32 i = 0; part != NULL && i < part->n_lines; i++)
    {
      append_field (g_string_append (lines, i > 0 ? "\n" : ""), part->lines[i]->name);
      append_field (g_string_append_c (lines, '\t'), part->lines[i]->place);
    }
  *stack = g_string_free (lines, FALSE);
  return part != NULL ? g_strjoin ("; ", part->text, part->spread, NULL) : g_strdup ("");
}
