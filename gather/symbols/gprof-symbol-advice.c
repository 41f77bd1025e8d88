/* Says which libraries lack symbols, and how to get them. */

#include "gprof-symbol-advice-private.h"

#include "gprof-library-files-private.h"

#define MAX_LISTED 5
#define CONVERT "gprofctl convert PROFILE -o NAMED.json --symbolicate"

static const struct
{
  const char *name;
  const char *packages;
  const char *server;
} distributions[] = {
  { "Debian", "-dbgsym packages", "https://debuginfod.debian.net" },
  { "Ubuntu", "-dbgsym packages", "https://debuginfod.ubuntu.com" },
  { "Fedora", "-debuginfo packages", "https://debuginfod.fedoraproject.org" },
  { "openSUSE", "-debuginfo packages", "https://debuginfod.opensuse.org" },
  { "Arch", "-debug packages", "https://debuginfod.archlinux.org" },
};

static int
compare_by_unnamed (gconstpointer a, gconstpointer b, gpointer data)
{
  const guint32 *n_unnamed = data;
  guint32 first = n_unnamed[*(const guint32 *) a], second = n_unnamed[*(const guint32 *) b];

  return (first < second) - (first > second);
}

/* Lists the libraries at LEVEL, those that matter most first. */
static void
append_libraries (GString *text, const char *heading, GprofProfile *profile, const guint32 *n_unnamed,
                  const gboolean *is_gone, GprofSymbolLevel level)
{
  g_autoptr (GArray) indices = g_array_new (FALSE, FALSE, sizeof (guint32));

  for (guint32 i = 0; i < gprof_profile_get_n_libraries (profile); i++)
    {
      const GprofLibrary *library = gprof_profile_get_library (profile, i);
      GprofSymbolLevel found =
          is_gone[i] && library->symbols == GPROF_SYMBOLS_EXPORTED ? GPROF_SYMBOLS_NONE : library->symbols;

      /* The vDSO is always stripped, and no advice helps. */
      if (n_unnamed[i] > 0 && found == level && !g_str_equal (library->path, GPROF_VDSO_PATH))
        g_array_append_val (indices, i);
    }
  if (indices->len == 0)
    return;

  g_array_sort_with_data (indices, compare_by_unnamed, (gpointer) n_unnamed);
  for (guint i = 0; i < MIN (indices->len, MAX_LISTED); i++)
    g_string_append_printf (text, "%s%s", i == 0 ? heading : ", ",
                            gprof_profile_get_library (profile, g_array_index (indices, guint32, i))->name);
  if (indices->len > MAX_LISTED)
    g_string_append_printf (text, " and %u more", indices->len - MAX_LISTED);
  g_string_append (text, ". ");
}

/* From runtime/org.gnome.Platform/x86_64/45 to org.gnome.Sdk.Debug/x86_64/45. It goes into a command that
 * people paste, so anything odd gives NULL. */
static char *
name_debug_extension (const char *runtime)
{
  if (g_str_has_prefix (runtime, "runtime/"))
    runtime += strlen ("runtime/");
  if (!g_ascii_isalpha (*runtime) ||
      runtime[strspn (runtime, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-/")] != '\0')
    return NULL;

  gsize id_length = strcspn (runtime, "/");
  g_autoptr (GString) sdk = g_string_new_len (runtime, id_length);
  g_string_replace (sdk, ".Platform", ".Sdk", 1);
  return g_strconcat (sdk->str, ".Debug", runtime + id_length, NULL);
}

static void
append_remedy (GString *text, GprofProfile *profile, gboolean has_unnamed_in_app)
{
  g_autofree char *extension =
      name_debug_extension (gprof_profile_lookup_metadata (profile, GPROF_NONE, "flatpak-runtime") ?: "");
  const char *os = gprof_profile_lookup_metadata (profile, GPROF_NONE, "os") ?: "";

  if (extension != NULL)
    {
      g_string_append_printf (text,
                              "To add names, run `flatpak install %s` and then `" CONVERT
                              " --debug-dir \"$(flatpak info --show-location %s)/files\"`.",
                              extension, extension);
      if (has_unnamed_in_app)
        g_string_append (text,
                         " For what is in /app, do the same with the application's own .Debug extension.");
      return;
    }

  for (gsize i = 0; i < G_N_ELEMENTS (distributions); i++)
    if (g_str_has_prefix (os, distributions[i].name))
      {
        g_string_append_printf (text,
                                "To add names, run `DEBUGINFOD_URLS=%s " CONVERT
                                " --debuginfod`, or install %s's %s and leave out --debuginfod.",
                                distributions[i].server, distributions[i].name, distributions[i].packages);
        return;
      }
  g_string_append (text, "To add names, install their debug packages and run `" CONVERT
                         "`, with --debug-dir for debug files in another folder.");
}

char *
gprof_advise_on_symbols (GprofProfile *profile, const guint32 *n_unnamed, const gboolean *is_gone)
{
  GString *text = g_string_new (NULL);
  gboolean has_unnamed_in_app = FALSE;

  for (guint32 i = 0; i < gprof_profile_get_n_libraries (profile); i++)
    has_unnamed_in_app |=
        n_unnamed[i] > 0 && g_str_has_prefix (gprof_profile_get_library (profile, i)->path, "/app/");
  append_libraries (text, "Stripped of symbols: ", profile, n_unnamed, is_gone, GPROF_SYMBOLS_EXPORTED);
  append_libraries (text, "Missing or changed since they were loaded, so without symbols: ", profile,
                    n_unnamed, is_gone, GPROF_SYMBOLS_NONE);
  if (text->len > 0)
    append_remedy (text, profile, has_unnamed_in_app);
  return g_string_free (text, text->len == 0);
}
