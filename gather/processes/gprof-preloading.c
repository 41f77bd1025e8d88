/* Sets the variables that make a program load the preload module. */

#include "gprof-preloading-private.h"

#include <glib/gi18n-lib.h>

#include "gprof-error.h"
#include "libgprof/gprof-paths-private.h"

#define MODULE "libgprof-preload.so"

typedef void (*SetFunc) (const char *name, const char *value, gpointer data);

static void
append (char **environment, const char *name, const char *item, SetFunc set, gpointer data)
{
  const char *old = g_environ_getenv (environment, name) ?: "";
  g_autofree char *value = g_strconcat (old, *old != '\0' ? ":" : "", item, NULL);

  if (strstr (old, item) == NULL)
    set (name, value, data);
}

gboolean
gprof_arrange_preload (char **environment, SetFunc set, gpointer data, GError **error)
{
  g_autofree char *module = gprof_private_build_library_path (MODULE);
  g_autofree char *folder = g_path_get_dirname (module);

  gprof_private_init_i18n ();
  if (!g_file_test (module, G_FILE_TEST_IS_REGULAR) || strpbrk (module, ":;") != NULL)
    {
      g_set_error (error, GPROF_ERROR, GPROF_ERROR_UNAVAILABLE,
                   _ ("Cannot preload %s: it is missing, or has a colon or semicolon in its path"), module);
      return FALSE;
    }

  /* LD_PRELOAD has no way to quote a space, but the search path needs none. */
  gboolean has_space = strchr (module, ' ') != NULL;
  if (has_space)
    append (environment, "LD_LIBRARY_PATH", folder, set, data);
  append (environment, "LD_PRELOAD", has_space ? MODULE : module, set, data);
  /* AddressSanitizer refuses to start behind any preloaded library, although we replace nothing of its
   * allocator. */
  append (environment, "ASAN_OPTIONS", "verify_asan_link_order=0", set, data);
  return TRUE;
}
