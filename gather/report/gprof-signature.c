/* Makes a stall's signature: the names that stay the same from build to build and machine to machine. */

#include "gprof-groups-private.h"

#define SEPARATOR '|'

enum
{
  FIELD_VERSION,
  FIELD_CAUSE,
  FIELD_SOURCE,
  FIELD_CODE,
  N_FIELDS
};

/* Paths, numbers and addresses become #. A number that ends a word, as in X11, is part of a name. */
static void
append_source (GString *text, const char *source)
{
  /* GDK names its source after the back end and the display. */
  g_auto (GStrv) words = g_strsplit (
      g_str_has_prefix (source, "GDK ") && strstr (source, " Event source") != NULL ? "events" : source, " ",
      -1);

  for (guint i = 0; words[i] != NULL; i++)
    {
      g_string_append (text, i > 0 ? " " : "");
      for (const char *word = strchr (words[i], '/') != NULL ? "#" : words[i], *next = word; *next != '\0';)
        if (g_ascii_isdigit (*next) && (next == word || !g_ascii_isalnum (next[-1])))
          {
            g_string_append_c (text, '#');
            next += g_str_has_prefix (next, "0x") ? 2 + strspn (next + 2, G_CSET_DIGITS "abcdefABCDEF")
                                                  : strspn (next, G_CSET_DIGITS);
          }
        else
          {
            g_string_append_c (text, *next == SEPARATOR ? '#' : *next);
            next++;
          }
    }
}

/* Without what the compiler and the linker add to a name, or a method's offset. */
static void
append_function (GString *text, const char *name)
{
  static const char *const suffixes[] = { " [clone ",  ".constprop", ".isra",       ".part.",   ".cold",
                                          ".lto_priv", ".llvm.",     ".localalias", ".__uniq.", "@" };
  gsize length = strlen (name);

  for (guint i = 0; i < G_N_ELEMENTS (suffixes); i++)
    {
      const char *suffix = strstr (name, suffixes[i]);

      if (suffix != NULL)
        length = MIN (length, (gsize) (suffix - name));
    }
  g_string_append_len (text, name, length);
}

static gboolean
is_named_by_application (GprofFrameClass flags)
{
  return gprof_frame_class_is_own (flags & ~GPROF_CLASS_METHOD);
}

static gboolean
is_own_callback (GprofAnalysis *analysis, const GprofMarker *stall, const GprofBlame *blame, const char *name)
{
  const GprofFrameClasses *classes = &analysis->classes;

  if (blame->callback != GPROF_NONE &&
      gprof_profile_get_function (analysis->profile, blame->callback)->name == name)
    return is_named_by_application (classes->flags[blame->callback]);
  if (stall->stack != GPROF_NONE)
    return *name != '\0' &&
           is_named_by_application (classes->flags[gprof_stack_get_leaf (classes, stall->stack)]);
  return *name != '\0' && !gprof_name_is_toolkit (name) && strstr (name, "0x") == NULL;
}

/* The outermost in the dispatch. It is exported, so it has its name without debug symbols. The C library's
 * are passed over: the compiler replaces and renames them, and they have several names each. */
static guint32
find_library_call (GprofAnalysis *analysis, guint32 stack)
{
  const GprofFrameClasses *classes = &analysis->classes;
  guint32 outermost = GPROF_NONE;

  for (guint depth = 0; stack != GPROF_NONE && depth < GPROF_MAX_SEARCH_DEPTH;
       stack = classes->stacks->parents[stack], depth++)
    {
      guint32 function = gprof_stack_get_leaf (classes, stack);
      guint32 library = gprof_profile_get_function (analysis->profile, function)->library;

      if (classes->flags[function] & GPROF_CLASS_DISPATCH)
        break;
      if (gprof_frame_class_is_informative (classes->flags[function]) && library != GPROF_NONE &&
          gprof_stack_is_library_call (classes, stack) && !(classes->flags[function] & GPROF_CLASS_METHOD) &&
          !gprof_library_is_in_family (gprof_profile_get_library (analysis->profile, library),
                                       GPROF_FAMILY_SYSTEM))
        outermost = function;
    }
  return outermost;
}

/* The one that has over half of CAUSE's time, or empty. */
static const char *
elect_library_call (GprofAnalysis *analysis, const GprofBlame *blame, GprofCause cause)
{
  g_auto (GprofIndex) index = GPROF_INDEX_INIT (1);
  g_autofree gint64 *votes = g_new0 (gint64, blame->weights->len);

  for (guint i = 0; i < blame->weights->len; i++)
    {
      const GprofWeight *weight = &g_array_index (blame->weights, GprofWeight, i);
      guint64 call = weight->cause == cause ? find_library_call (analysis, weight->stack) : GPROF_NONE;

      if (call != GPROF_NONE &&
          (votes[gprof_index_add (&index, &call)] += weight->time) > blame->by_cause[cause] / 2)
        return gprof_profile_get_function (analysis->profile, call)->name;
    }
  return "";
}

static gboolean
is_mostly_in (const GprofMarkerSet *set, const GprofEpisode *stall)
{
  return gprof_marker_set_measure_overlap (set, stall->thread, stall->span) >
         gprof_episode_get_length (stall) / 2;
}

static const char *
find_frame_phase (GprofAnalysis *analysis, const GprofEpisode *stall)
{
  for (guint i = 0; i < G_N_ELEMENTS (analysis->phases); i++)
    if (is_mostly_in (&analysis->phases[i], stall))
      return analysis->phases[i].name;
  return "";
}

GprofSignature
gprof_sign_stall (GprofAnalysis *analysis, const GprofEpisode *stall, const GprofBlame *blame)
{
  GprofSignature self = { .cause = gprof_blame_find_own_cause (blame) };
  GString *text = g_string_new (NULL);

  g_string_printf (text, GPROF_SIGNATURE_VERSION "|%s|", gprof_cause_get_id (self.cause));
  if (self.cause == GPROF_CAUSE_CPU_WAIT)
    g_string_append_c (text, SEPARATOR);
  else
    {
      const char *callback = gprof_analysis_name_callback (analysis, stall->marker, blame);
      /* GTK draws from several sources, which it renames from release to release. */
      gboolean is_frame = is_mostly_in (&analysis->frames, stall);

      append_source (text, is_frame ? "frame"
                                    : gprof_analysis_get_text (analysis, stall->marker, GPROF_KEY_SOURCE));
      g_string_append_c (text, SEPARATOR);
      self.names_callback = is_own_callback (analysis, stall->marker, blame, callback);
      append_function (text, self.names_callback ? callback
                             : is_frame          ? find_frame_phase (analysis, stall)
                                                 : elect_library_call (analysis, blame, self.cause));
    }
  self.text = g_string_free (text, FALSE);
  return self;
}

gboolean
gprof_signature_is_valid (const char *text)
{
  g_auto (GStrv) fields = g_strsplit (text, "|", N_FIELDS);

  if (g_strv_length (fields) == N_FIELDS && g_str_equal (fields[FIELD_VERSION], GPROF_SIGNATURE_VERSION))
    for (GprofCause cause = 0; cause < GPROF_N_CAUSES; cause++)
      if (g_str_equal (fields[FIELD_CAUSE], gprof_cause_get_id (cause)))
        return TRUE;
  return FALSE;
}

gboolean
gprof_signature_may_hide (const GprofSignature *self, const char *other)
{
  g_auto (GStrv) mine = g_strsplit (self->text, "|", N_FIELDS), theirs = g_strsplit (other, "|", N_FIELDS);
  gboolean is_cause_unknown = self->cause >= GPROF_CAUSE_BLOCKED;

  if (g_str_equal (self->text, other) || self->cause == GPROF_CAUSE_CPU_WAIT ||
      !(is_cause_unknown || g_str_equal (mine[FIELD_CAUSE], theirs[FIELD_CAUSE])) ||
      !(*mine[FIELD_SOURCE] == '\0' || g_str_equal (mine[FIELD_SOURCE], theirs[FIELD_SOURCE])))
    return FALSE;
  return !self->names_callback || *theirs[FIELD_CODE] == '\0' ||
         g_str_equal (mine[FIELD_CODE], theirs[FIELD_CODE]);
}
