/* gprofctl combine: puts several profiles on one time line. */

#include <glob.h>

#include "gather/tools/combine/gprof-combine-private.h"
#include "gprof-cli-input.h"
#include "gprof-cli-output.h"
#include "gprof-commands.h"

/* As in GPROF_SHUTDOWN, where it becomes P or S and a pid. In the output's name it becomes C. */
#define PLACEHOLDER "%p"

static char *
replace_placeholder (const char *pattern, const char *replacement)
{
  GString *text = g_string_new (pattern);

  g_string_replace (text, PLACEHOLDER, replacement, 0);
  return g_string_free (text, FALSE);
}

static gboolean
matches (const char *pattern, const char *path)
{
  for (const char *placeholder; (placeholder = strstr (pattern, PLACEHOLDER)) != NULL;
       pattern = placeholder + strlen (PLACEHOLDER))
    {
      if (strncmp (pattern, path, placeholder - pattern) != 0)
        return FALSE;
      path += placeholder - pattern;
      if ((*path != 'P' && *path != 'S') || !g_ascii_isdigit (path[1]))
        return FALSE;

      /* A pid that is not unique is followed by a plus and a time. */
      const char *after_pid = path + 1 + strspn (path + 1, "0123456789");
      if (*after_pid == '+' && g_ascii_isdigit (after_pid[1]) && placeholder[strlen (PLACEHOLDER)] != '+')
        path = after_pid;

      /* Digits that follow in the pattern are not the pid's. */
      gsize n_digits = strspn (path + 1, "0123456789");
      gsize n_following = strspn (placeholder + strlen (PLACEHOLDER), "0123456789");
      path += 1 + n_digits - MIN (n_following, n_digits - 1);
    }
  return g_str_equal (pattern, path);
}

static int
compare_paths (const void *a, const void *b)
{
  return strverscmp (*(char *const *) a, *(char *const *) b);
}

/* Adds the files that PATTERN stands for: parents first, then by pid. */
static gboolean
expand_pattern (const char *pattern, GPtrArray *paths, GError **error)
{
  g_autoptr (GString) escaped = g_string_new (NULL);
  guint n_before = paths->len;
  glob_t found = { 0 };

  for (const char *next = pattern; *next != '\0'; next++)
    g_string_append_printf (escaped, strchr ("*?[\\", *next) != NULL ? "\\%c" : "%c", *next);
  g_string_replace (escaped, PLACEHOLDER, "[PS][0-9]*", 0);
  if (glob (escaped->str, GLOB_NOSORT, NULL, &found) == 0)
    qsort (found.gl_pathv, found.gl_pathc, sizeof (char *), compare_paths);
  for (gsize i = 0; i < found.gl_pathc; i++)
    if (matches (pattern, found.gl_pathv[i]))
      g_ptr_array_add (paths, g_strdup (found.gl_pathv[i]));
  globfree (&found);

  if (paths->len == n_before)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                 _ ("No file matches “%s”, in which %s stands for P or S and a pid"), pattern, PLACEHOLDER);
  return paths->len > n_before;
}

/* Without -o, the first pattern names the output. Another exporter's suffix replaces the pattern's. */
static gboolean
prepare_output (GprofCliOutput *output, char **operands, GError **error)
{
  GStrv *paths = gprof_cli_output_get_paths (output);

  for (char **path = *paths; path != NULL && *path != NULL; path++)
    {
      g_autofree char *typed = *path;

      *path = replace_placeholder (typed, "C");
    }
  while (*operands != NULL && strstr (*operands, PLACEHOLDER) == NULL)
    operands++;
  if (*paths != NULL || *operands == NULL)
    return gprof_cli_output_prepare (output, NULL, error);

  g_autofree char *name = replace_placeholder (*operands, "C");
  if (!gprof_cli_output_has_exporter (output))
    *paths = g_strdupv ((char *[]){ name, NULL });
  else if (g_str_has_suffix (name, ".json") || g_str_has_suffix (name, ".json.gz"))
    *g_strrstr (name, ".json") = '\0';
  return gprof_cli_output_prepare (output, name, error);
}

static GPtrArray *
read_inputs (char **operands, gboolean skip_bad, GError **error)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) profiles = g_ptr_array_new_with_free_func (g_object_unref);

  for (; *operands != NULL; operands++)
    if (strstr (*operands, PLACEHOLDER) == NULL)
      g_ptr_array_add (paths, g_strdup (*operands));
    else if (!expand_pattern (*operands, paths, error))
      return NULL;

  for (guint i = 0; i < paths->len; i++)
    {
      g_autoptr (GError) failure = NULL;
      GprofProfile *profile = gprof_cli_read_profile_to_rewrite (paths->pdata[i], &failure);

      if (profile != NULL)
        g_ptr_array_add (profiles, profile);
      else if (skip_bad)
        gprof_cli_say (_ ("Skipping an input. %s"), failure->message);
      else
        {
          gprof_cli_say ("%s", failure->message);
          g_set_error (error, failure->domain, failure->code,
                       _ ("Nothing was written; --skip-bad goes on without bad inputs"));
          return NULL;
        }
    }

  if (profiles->len > 0)
    return g_steal_pointer (&profiles);
  g_set_error (error, GPROF_ERROR, GPROF_ERROR_BAD_PROFILE, _ ("None of the inputs could be read"));
  return NULL;
}

static GprofProfile *
combine (char **operands, gboolean skip_bad, GError **error)
{
  g_autoptr (GPtrArray) profiles = read_inputs (operands, skip_bad, error);

  return profiles != NULL ? gprof_combine ((GprofProfile **) profiles->pdata, profiles->len, error) : NULL;
}

static int
run (const GprofCommand *self, int argc, char **argv)
{
  gboolean skip_bad = FALSE;
  const GOptionEntry entries[] = {
    { "skip-bad", 0, 0, G_OPTION_ARG_NONE, &skip_bad,
      N_ ("Go on, with a warning, when an input cannot be read") },
    { NULL },
  };
  g_autoptr (GprofCliOutput) output = gprof_cli_output_new ();
  g_autoptr (GError) error = NULL;

  if (!gprof_cli_parse (self,
                        (const GOptionEntry *[]){ gprof_cli_output_get_entries (output), entries, NULL }, 1,
                        G_MAXINT, &argc, &argv))
    return GPROF_CLI_EXIT_USAGE;
  argv[argc] = NULL;
  if (!prepare_output (output, argv + 1, &error))
    return gprof_cli_fail (error);

  g_autoptr (GprofProfile) profile = combine (argv + 1, skip_bad, &error);
  return profile != NULL && gprof_cli_output_write (output, profile, &error) ? 0 : gprof_cli_fail (error);
}

const GprofCommand gprof_command_combine = {
  "combine",
  "FILE… [-o FILE]",
  N_ ("Put several profiles on one time line"),
  "  gprofctl combine client.json server.json -o both.json\n"
  "  gprofctl combine 'prof-%p.json'",
  run,
};
