/* Finds and reads the profiles among files and folders. */

#include "gprof-find-files-private.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <stdint.h>
#include <sys/stat.h>

#include "gather/export/gprof-sink-private.h"
#include "gather/tools/read/gprof-read-private.h"

typedef struct
{
  GPtrArray *paths;
  GHashTable *visited_folders;
  GprofSkipFunc skip;
  gpointer data;
} Search;

static int
compare_paths (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

static void find_files (Search *self, const char *path);

static void
find_in_folder (Search *self, const char *path)
{
  g_autoptr (GPtrArray) children = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GError) error = NULL;
  GDir *folder = g_dir_open (path, 0, &error);

  if (folder == NULL)
    {
      self->skip (self->data, path, error->message);
      return;
    }
  /* A file that is still being written has a hidden name. */
  for (const char *name; (name = g_dir_read_name (folder)) != NULL;)
    if (*name != '.')
      g_ptr_array_add (children, g_build_filename (path, name, NULL));
  g_dir_close (folder);

  g_ptr_array_sort (children, compare_paths);
  for (guint i = 0; i < children->len; i++)
    find_files (self, children->pdata[i]);
}

static void
find_files (Search *self, const char *path)
{
  struct stat status;

  if (stat (path, &status) != 0)
    self->skip (self->data, path, g_strerror (errno));
  else if (S_ISREG (status.st_mode))
    g_ptr_array_add (self->paths, g_strdup (path));
  else if (!S_ISDIR (status.st_mode))
    self->skip (self->data, path, _ ("It is neither a file nor a folder"));
  else if (g_hash_table_add (self->visited_folders, g_strdup_printf ("%ju/%ju", (uintmax_t) status.st_dev,
                                                                     (uintmax_t) status.st_ino)))
    find_in_folder (self, path);
}

GPtrArray *
gprof_find_files (char **paths, GprofSkipFunc skip, gpointer data)
{
  g_autoptr (GHashTable) visited = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Search self = { g_ptr_array_new_with_free_func (g_free), visited, skip, data };

  for (; *paths != NULL; paths++)
    find_files (&self, *paths);
  return self.paths;
}

GprofProfile *
gprof_read_found_file (const char *path, GError **error)
{
  g_autoptr (GFile) file = gprof_local_file_new (path);
  g_autoptr (GInputStream) stream = G_INPUT_STREAM (g_file_read (file, NULL, error));

  return stream != NULL ? gprof_read_profile_from_stream (stream, NULL, error) : NULL;
}
