/* Finds our own files and translations beside the library. */

#include "gprof-paths-private.h"

#include <dlfcn.h>
#include <libintl.h>
#include <limits.h>
#include <stdlib.h>

static char library_dir[PATH_MAX] = ".";

/* At load, because the loader may know us by a relative path and the host may change folder. */
__attribute__ ((constructor (101))) static void
find_library_dir (void)
{
  Dl_info info;

  if (dladdr (library_dir, &info) != 0 && realpath (info.dli_fname, library_dir) != NULL)
    *strrchr (library_dir, '/') = '\0';
}

char *
gprof_private_build_library_path (const char *name)
{
  return g_build_filename (library_dir, "libgprof-1", name, NULL);
}

void
gprof_private_init_i18n (void)
{
  static gsize bound;

  if (g_once_init_enter (&bound))
    {
      g_autofree char *locale_dir = g_canonicalize_filename (LOCALEDIR_FROM_LIBDIR, library_dir);

      bindtextdomain (GETTEXT_PACKAGE, locale_dir);
      bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
      g_once_init_leave (&bound, 1);
    }
}
