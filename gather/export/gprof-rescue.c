/* Saves a profile in a temporary folder when its own place has failed. */

#include "gprof-rescue-private.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

#include "gprof-sink-private.h"

char *
gprof_rescue_profile (GprofProfile *profile)
{
  g_autofree char *folder = g_dir_make_tmp ("libgprof-XXXXXX", NULL);
  g_autofree char *path = folder != NULL ? g_build_filename (folder, "profile.json.gz", NULL) : NULL;

  if (path != NULL && gprof_save_profile (profile, path, NULL, NULL))
    return g_strdup_printf (_ ("The recording is safe in %s"), path);
  if (folder != NULL)
    rmdir (folder);
  return NULL;
}
