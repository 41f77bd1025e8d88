/* Finds debug files by their content, where a folder's layout or a file's name cannot be guessed. */

#include "gprof-debug-index-private.h"

#include <sys/stat.h>

#include "gprof-elf-private.h"

#define MAX_DEPTH 16

struct _GprofDebugIndex
{
  const char *const *folders;
  GCancellable *cancellable;
  GHashTable *paths;
};

GprofDebugIndex *
gprof_debug_index_new (const char *const *folders, GCancellable *cancellable)
{
  return g_memdup2 (&(GprofDebugIndex){ folders, cancellable }, sizeof (GprofDebugIndex));
}

void
gprof_debug_index_free (GprofDebugIndex *self)
{
  g_clear_pointer (&self->paths, g_hash_table_unref);
  g_free (self);
}

static void
add_file (GprofDebugIndex *self, const char *path)
{
  g_autoptr (GprofElf) file = gprof_elf_open (path);

  if (file == NULL || *file->build_id == '\0')
    return;
  if (!g_hash_table_contains (self->paths, file->build_id))
    g_hash_table_insert (self->paths, g_strdup (file->build_id), g_ptr_array_new_with_free_func (g_free));
  g_ptr_array_add (g_hash_table_lookup (self->paths, file->build_id), g_strdup (path));
}

/* Most files of a Flatpak's debug extension are the sources, at its top. Links to folders could form a loop.
 */
static void
add_folder (GprofDebugIndex *self, const char *folder, guint depth)
{
  g_autoptr (GDir) dir = depth <= MAX_DEPTH ? g_dir_open (folder, 0, NULL) : NULL;

  for (const char *name; dir != NULL && !g_cancellable_is_cancelled (self->cancellable) &&
                         (name = g_dir_read_name (dir)) != NULL;)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      struct stat status;

      if (lstat (path, &status) != 0 || !S_ISDIR (status.st_mode))
        add_file (self, path);
      else if (depth > 0 || !g_str_equal (name, "source"))
        add_folder (self, path, depth + 1);
    }
}

GPtrArray *
gprof_debug_index_lookup (GprofDebugIndex *self, const char *build_id)
{
  if (self->paths == NULL)
    {
      self->paths =
          g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
      for (const char *const *folder = self->folders; folder != NULL && *folder != NULL; folder++)
        add_folder (self, *folder, 0);
    }
  return g_hash_table_lookup (self->paths, build_id);
}
