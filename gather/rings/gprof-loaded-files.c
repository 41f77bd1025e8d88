/* Reaches the files that a process has loaded and that no path leads to: deleted, replaced, moved or in a
 * memfd. */

#include "gprof-loaded-files-private.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "gprof-memory-image-private.h"

/* Files that are still in place get only half, to leave room for those that are known to need it. */
#define MAX_KEPT_FILES 256
#define MAX_KEPT_IMAGE_BYTES (64 << 20)
/* Linkers put the build id within this many bytes of a file's start. */
#define HEAD_SIZE 4096

static GMutex mutex;
static GHashTable *kept; /* from a build id in hex to a GprofLoadedFile */
static gsize kept_image_bytes;

static gboolean
has_build_id (int fd, guint64 offset, const char *build_id)
{
  guint8 head[HEAD_SIZE], id[sizeof ((GprofModuleEntry *) NULL)->build_id];
  gsize length = MIN (strlen (build_id) / 2, sizeof id);
  gssize size = pread (fd, head, sizeof head, offset);

  for (gsize i = 0; i < length; i++)
    id[i] = g_ascii_xdigit_value (build_id[2 * i]) * 16 + g_ascii_xdigit_value (build_id[2 * i + 1]);
  return length > 0 && size > 4 && memcmp (head, "\177ELF", 4) == 0 &&
         memmem (head, size, id, length) != NULL;
}

/* With an INODE, no other file is even opened: closing one of a host's files would release its locks on it.
 */
static int
open_library (const char *path, guint64 inode, const char *build_id)
{
  struct stat status;

  if (stat (path, &status) != 0 || !S_ISREG (status.st_mode) || status.st_size == 0 ||
      (inode != 0 && status.st_ino != inode))
    return -1;

  int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd >= 0 && !has_build_id (fd, 0, build_id))
    close (g_steal_fd (&fd));
  return fd;
}

/* A line of /proc/PID/maps. */
typedef struct
{
  guint64 start;
  guint64 end;
  guint64 inode;
} Mapping;

/* Only files with code are read, as others may be devices. */
static gboolean
find_mapping (const char *process, int memory, const char *build_id, Mapping *found)
{
  g_autofree char *path = g_build_filename (process, "maps", NULL);
  g_autofree char *line = NULL;
  FILE *maps = fopen (path, "re");
  gboolean is_found = FALSE;
  size_t size = 0;

  *found = (Mapping){ 0 };
  while (maps != NULL && !is_found && getline (&line, &size, maps) > 0)
    {
      g_auto (GStrv) words = g_strsplit_set (line, " ", 6);
      char *dash;

      if (g_strv_length (words) < 5)
        continue;

      Mapping mapping = { g_ascii_strtoull (words[0], &dash, 16), 0, g_ascii_strtoull (words[4], NULL, 10) };
      mapping.end = g_ascii_strtoull (dash + 1, NULL, 16);
      /* In a small library, several segments begin in the file's first page. */
      if (g_ascii_strtoull (words[2], NULL, 16) == 0 && (mapping.inode != found->inode || found->start == 0))
        *found = mapping;
      if (strchr (words[1], 'x') != NULL && mapping.inode != 0 && mapping.inode == found->inode)
        is_found = has_build_id (memory, found->start, build_id);
    }
  if (maps != NULL)
    fclose (maps);
  return is_found;
}

static int
open_mapped_file (const char *process, const Mapping *mapping, const char *build_id)
{
  g_autofree char *link = g_strdup_printf ("%s/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x",
                                           process, mapping->start, mapping->end);
  g_autofree char *target = g_file_read_link (link, NULL);
  g_autofree char *in_its_root = g_strconcat (process, "/root", target, NULL);
  g_autofree char *descriptors = g_build_filename (process, "fd", NULL);
  /* Anybody may read the link, but only an administrator may follow it. */
  const char *const paths[] = { target ?: "", in_its_root, link };
  int fd = -1;

  for (gsize i = 0; i < G_N_ELEMENTS (paths) && fd < 0; i++)
    fd = open_library (paths[i], 0, build_id);

  g_autoptr (GDir) dir = fd < 0 ? g_dir_open (descriptors, 0, NULL) : NULL;
  for (const char *name; dir != NULL && fd < 0 && (name = g_dir_read_name (dir)) != NULL;)
    {
      g_autofree char *path = g_build_filename (descriptors, name, NULL);
      g_autofree char *its_target = g_file_read_link (path, NULL);

      if (target == NULL || g_strcmp0 (its_target, target) == 0)
        fd = open_library (path, mapping->inode, build_id);
    }
  return fd;
}

/* PROCESS is a folder in /proc. */
static GprofLoadedFile
find_in_process (const char *process, const char *build_id)
{
  g_autofree char *path = g_build_filename (process, "mem", NULL);
  g_autofree char *program = g_build_filename (process, "exe", NULL);
  GprofLoadedFile file = { open_library (program, 0, build_id) };
  int memory = file.fd < 0 ? open (path, O_RDONLY | O_CLOEXEC) : -1;
  Mapping mapping;

  if (memory < 0)
    return file;
  if (find_mapping (process, memory, build_id, &mapping) &&
      (file.fd = open_mapped_file (process, &mapping, build_id)) < 0)
    file.image = gprof_memory_image_read (memory, mapping.start);
  close (memory);
  return file;
}

static gboolean
is_on_device_of (const struct stat *file, const char *folder)
{
  struct stat status;

  return stat (folder, &status) == 0 && status.st_dev == file->st_dev;
}

/* An open file keeps its file system from being unmounted, and on a network its folder from being removed. */
static gboolean
may_hold (int fd)
{
  struct statfs system;
  struct stat file;

  if (fstat (fd, &file) != 0 || fstatfs (fd, &system) != 0 || system.f_type == NFS_SUPER_MAGIC ||
      system.f_type == FUSE_SUPER_MAGIC)
    return FALSE;
  return file.st_nlink == 0 || is_on_device_of (&file, "/") || is_on_device_of (&file, ".") ||
         is_on_device_of (&file, g_get_tmp_dir ());
}

static void
keep_module (pid_t pid, const char *path, const char *build_id)
{
  g_autofree char *process = g_strdup_printf ("/proc/%d", pid);
  GprofLoadedFile file = { open_library (path, 0, build_id) };
  gboolean has_room = file.fd < 0 || g_hash_table_size (kept) < MAX_KEPT_FILES / 2;

  if (file.fd < 0)
    file = find_in_process (process, build_id);
  if (file.fd >= 0 && !(has_room && may_hold (file.fd)))
    close (g_steal_fd (&file.fd));
  if (file.image != NULL && kept_image_bytes + g_bytes_get_size (file.image) > MAX_KEPT_IMAGE_BYTES)
    g_clear_pointer (&file.image, g_bytes_unref);

  kept_image_bytes += file.image != NULL ? g_bytes_get_size (file.image) : 0;
  if (file.fd >= 0 || file.image != NULL)
    g_hash_table_insert (kept, g_strdup (build_id), g_memdup2 (&file, sizeof file));
}

void
gprof_loaded_files_start_keeping (void)
{
  kept = kept ?: g_hash_table_new (g_str_hash, g_str_equal);
}

gboolean
gprof_loaded_files_are_kept (void)
{
  return kept != NULL;
}

void
gprof_loaded_files_keep (pid_t pid, const GprofRing *ring, guint32 *n_seen)
{
  if (kept == NULL)
    return;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  guint32 count = gprof_acquire (&ring->header.n_modules);
  for (; *n_seen < MIN (count, G_N_ELEMENTS (ring->modules)); ++*n_seen)
    {
      /* The ring may be anybody's, and may change. */
      GprofModuleEntry entry = ring->modules[*n_seen];
      gsize offset = MIN ((gsize) entry.path * GPROF_STRING_ALIGNMENT, sizeof ring->strings);
      g_autofree char *path =
          g_strndup (ring->strings + offset, MIN (sizeof ring->strings - offset, PATH_MAX));
      g_autoptr (GString) id = g_string_new (NULL);

      for (guint i = 0; i < MIN (entry.build_id_length, sizeof entry.build_id); i++)
        g_string_append_printf (id, "%02x", entry.build_id[i]);
      if (id->len > 0 && *path == '/' && g_hash_table_size (kept) < MAX_KEPT_FILES &&
          !g_hash_table_contains (kept, id->str))
        keep_module (pid, path, id->str);
    }
}

void
gprof_loaded_files_take (const char *build_id, GprofLoadedFile file)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  gprof_loaded_files_start_keeping ();
  if (!g_hash_table_contains (kept, build_id))
    g_hash_table_insert (kept, g_strdup (build_id), g_memdup2 (&file, sizeof file));
  else if (file.image != NULL)
    g_bytes_unref (file.image);
  else
    close (file.fd);
}

GprofLoadedFile
gprof_loaded_files_open (const char *build_id)
{
  if (kept != NULL)
    {
      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
      const GprofLoadedFile *file = g_hash_table_lookup (kept, build_id);

      if (file != NULL)
        return file->image != NULL ? (GprofLoadedFile){ -1, g_bytes_ref (file->image) }
                                   : (GprofLoadedFile){ fcntl (file->fd, F_DUPFD_CLOEXEC, 0) };
    }
  return find_in_process ("/proc/self", build_id);
}
