/* A local file that gets its name only once it is whole. */

#include "gprof-atomic-file-private.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MAX_LINKS 40

struct _GprofAtomicFile
{
  int fd;
  char *display_name;
  char *path;
  char *folder;
  /* NULL while the draft has no name at all. */
  char *temporary_path;
};

gboolean
gprof_set_write_error (GError **error, const char *name, int code)
{
  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code), _ ("Cannot write to %s: %s"), name,
               g_strerror (code));
  return FALSE;
}

char *
gprof_build_fd_path (int fd)
{
  /* /proc/self/fd is empty once the main thread has called pthread_exit. */
  return g_strdup_printf ("/proc/thread-self/fd/%d", fd);
}

/* Unlike realpath, this follows a link whose target is still to be made. Returns NULL for a link in /proc,
 * such as /dev/stdout, which stands for an open file rather than a name. */
static char *
follow_links (const char *path)
{
  g_autofree char *current = g_strdup (path);

  for (guint i = 0; i < MAX_LINKS; i++)
    {
      g_autofree char *target = g_file_read_link (current, NULL);
      g_autofree char *folder = g_path_get_dirname (current);
      struct statfs file_system;

      if (target == NULL)
        break;
      if (statfs (folder, &file_system) == 0 && file_system.f_type == PROC_SUPER_MAGIC)
        return NULL;
      g_free (current);
      current = g_path_is_absolute (target) ? g_strdup (target) : g_build_filename (folder, target, NULL);
    }
  return g_steal_pointer (&current);
}

gboolean
gprof_path_is_stream (const char *path)
{
  g_autofree char *target = follow_links (path);
  struct stat status;

  return target == NULL ||
         (stat (path, &status) == 0 && !S_ISREG (status.st_mode) && !S_ISDIR (status.st_mode));
}

char *
gprof_atomic_file_invent_name (void)
{
  /* The shared generator is the host's, which may have seeded it. */
  g_autoptr (GRand) random = g_rand_new ();

  return g_strdup_printf (".gprof-%08x%08x", g_rand_int (random), g_rand_int (random));
}

static char *
invent_temporary_path (GprofAtomicFile *self)
{
  g_autofree char *name = gprof_atomic_file_invent_name ();

  return g_build_filename (self->folder, name, NULL);
}

/* These return 0 or an errno. */

static int
open_file (GprofAtomicFile *self)
{
  self->fd = open (self->folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
  if (self->fd >= 0)
    {
      g_autofree char *fd_path = gprof_build_fd_path (self->fd);

      if (access (fd_path, F_OK) == 0)
        return 0;
      close (self->fd);
    }

  /* The file system has no nameless files, or there is no /proc to name one by. */
  g_autofree char *path = invent_temporary_path (self);
  self->fd = open (path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
  if (self->fd < 0)
    return errno;
  self->temporary_path = g_steal_pointer (&path);
  return 0;
}

static int
begin (GprofAtomicFile *self, const char *path)
{
  struct stat old;
  gboolean exists = stat (path, &old) == 0;

  if (!exists && errno != ENOENT)
    return errno;
  if (exists && S_ISDIR (old.st_mode))
    return EISDIR;
  if (exists && faccessat (AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
    return errno;

  self->path = follow_links (path) ?: g_strdup (path);
  self->folder = g_path_get_dirname (self->path);
  int code = open_file (self);

  /* The old mode is only safe with the old owner and group. */
  if (code == 0 && exists && fchown (self->fd, old.st_uid, old.st_gid) == 0)
    fchmod (self->fd, old.st_mode & ACCESSPERMS);
  return code;
}

static int
link_as (GprofAtomicFile *self, const char *path)
{
  g_autofree char *fd_path = gprof_build_fd_path (self->fd);

  return linkat (AT_FDCWD, fd_path, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

static int
finish (GprofAtomicFile *self)
{
  int code = self->temporary_path == NULL ? link_as (self, self->path) : EEXIST;

  if (code != EEXIST)
    return code;

  /* Before an old file goes, the new one must be on the disk. */
  if (fdatasync (self->fd) != 0 && errno != EINVAL)
    return errno;
  if (self->temporary_path == NULL)
    {
      g_autofree char *path = invent_temporary_path (self);

      if ((code = link_as (self, path)) != 0)
        return code;
      self->temporary_path = g_steal_pointer (&path);
    }
  if (rename (self->temporary_path, self->path) != 0)
    return errno;
  g_clear_pointer (&self->temporary_path, g_free);
  return 0;
}

GprofAtomicFile *
gprof_atomic_file_new (const char *path, GError **error)
{
  g_autoptr (GprofAtomicFile) self = g_new0 (GprofAtomicFile, 1);

  self->fd = -1;
  self->display_name = g_filename_display_name (path);

  int code = begin (self, path);
  if (code == 0)
    return g_steal_pointer (&self);
  gprof_set_write_error (error, self->display_name, code);
  return NULL;
}

int
gprof_atomic_file_get_fd (GprofAtomicFile *self)
{
  return self->fd;
}

gboolean
gprof_atomic_file_publish (GprofAtomicFile *self, GError **error)
{
  int code = finish (self);

  return code == 0 || gprof_set_write_error (error, self->display_name, code);
}

void
gprof_atomic_file_free (GprofAtomicFile *self)
{
  if (self->fd >= 0)
    close (self->fd);
  if (self->temporary_path != NULL)
    unlink (self->temporary_path);
  g_free (self->temporary_path);
  g_free (self->folder);
  g_free (self->path);
  g_free (self->display_name);
  g_free (self);
}
