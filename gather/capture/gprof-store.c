/* Names files in the folders that we manage, and keeps those within a budget. */

#include "gprof-store-private.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gather/export/gprof-atomic-file-private.h"
#include "gather/export/gprof-sink-private.h"

/* A name is STEM-SEAL.SUFFIX, where the seal is a hash of the folder's path, the stem and the suffix. It
 * tells our files from all others, even from one of ours that the user renamed or moved here in order to keep
 * it, and needs no index that processes would have to share. */
#define SEAL_LENGTH 8
#define MAX_PROGRAM_LENGTH 64

typedef struct
{
  char *path;
  gint64 modified;
  guint64 size;
} Entry;

static char *
build_sealed_name (const char *folder, const char *stem, const char *suffix)
{
  g_autofree char *real_folder = realpath (folder, NULL);
  g_autofree char *text = g_strconcat (real_folder ?: folder, "/", stem, suffix, NULL);
  g_autofree char *seal = g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);

  return g_strdup_printf ("%s-%.*s%s", stem, SEAL_LENGTH, seal, suffix);
}

static gboolean
is_sealed (const char *folder, const char *name)
{
  for (const char *dash = strchr (name, '-'); dash != NULL; dash = strchr (dash + 1, '-'))
    if (strspn (dash + 1, "0123456789abcdef") >= SEAL_LENGTH)
      {
        g_autofree char *stem = g_strndup (name, dash - name);
        g_autofree char *sealed = build_sealed_name (folder, stem, dash + 1 + SEAL_LENGTH);

        if (g_str_equal (name, sealed))
          return TRUE;
      }
  return FALSE;
}

char *
gprof_store_build_cache_path (void)
{
  return g_build_filename (g_get_user_cache_dir (), "libgprof", NULL);
}

GFile *
gprof_store_name_file (const char *folder, const char *program, const char *reason, const char *suffix,
                       GError **error)
{
  g_autofree char *absolute = g_canonicalize_filename (folder, NULL);

  if (g_mkdir_with_parents (absolute, 0700) != 0)
    {
      int code = errno;
      g_autofree char *shown = g_filename_display_name (absolute);

      gprof_set_write_error (error, shown, code);
      return NULL;
    }

  g_autofree char *plain =
      g_strcanon (g_strndup (program, MAX_PROGRAM_LENGTH), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autofree char *time = g_date_time_format (now, "%Y%m%d-%H%M%S-%f");
  g_autofree char *stem = g_strjoin ("-", plain, reason, time, NULL);
  g_autofree char *name = build_sealed_name (absolute, stem, suffix);
  g_autofree char *path = g_build_filename (absolute, name, NULL);

  return gprof_local_file_new (path);
}

static void
entry_clear (gpointer data)
{
  g_free (((Entry *) data)->path);
}

static int
compare_newest_first (gconstpointer a, gconstpointer b)
{
  const Entry *first = a, *second = b;

  return (first->modified < second->modified) - (first->modified > second->modified)
             ?: strcmp (second->path, first->path);
}

void
gprof_store_prune (GFile *newest)
{
  const char *newest_path = g_file_peek_path (newest);
  g_autofree char *folder = g_path_get_dirname (newest_path);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  guint64 total = 0;

  g_array_set_clear_func (entries, entry_clear);
  for (const char *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      struct stat status;

      if (!is_sealed (folder, name) || lstat (path, &status) != 0 || !S_ISREG (status.st_mode))
        continue;

      gint64 modified = g_str_equal (path, newest_path)
                            ? G_MAXINT64
                            : status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
      Entry entry = { g_steal_pointer (&path), modified, status.st_size };
      g_array_append_val (entries, entry);
    }

  g_array_sort (entries, compare_newest_first);
  for (guint i = 0; i < entries->len; i++)
    {
      const Entry *entry = &g_array_index (entries, Entry, i);

      total += entry->size;
      if (i > 0 && (i >= GPROF_STORE_MAX_FILES || total > GPROF_STORE_MAX_BYTES))
        unlink (entry->path);
    }
}
