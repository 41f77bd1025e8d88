/* Opens where a profile is written: a file, a pipe or a descriptor, compressed or not. */

#include "gprof-sink-private.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gprof-atomic-file-private.h"
#include "gprof-fd-stream-private.h"
#include "libgprof/gprof-paths-private.h"

#define READER_CHECK_US (20 * G_TIME_SPAN_MILLISECOND)

struct _GprofSink
{
  GCancellable *cancellable;
  int timeout;
  GOutputStream *base;
  /* BASE, or a compressor over it. */
  GOutputStream *stream;

  /* At most one of these three is in use. */
  GprofAtomicFile *atomic_file;
  int opened_fd;
  GFile *remote_temporary;
  GFile *remote_file;
};

gboolean
gprof_is_compressed_name (const char *file_name)
{
  return g_ascii_strcasecmp (strrchr (file_name, '.') ?: "", GPROF_COMPRESSED_SUFFIX) == 0;
}

static GprofSink *
sink_new (GprofSinkFlags flags, GCancellable *cancellable)
{
  GprofSink *self = g_new0 (GprofSink, 1);

  gprof_private_init_i18n ();
  g_set_object (&self->cancellable, cancellable);
  self->timeout = flags & GPROF_SINK_PATIENT ? 0 : GPROF_SINK_TIMEOUT;
  self->opened_fd = -1;
  return self;
}

static gboolean
open_fd (GprofSink *self, int fd, const char *name, GError **error)
{
  self->base = gprof_private_fd_stream_new (fd, name, self->timeout, self->cancellable, error);
  return self->base != NULL;
}

static gboolean
is_fifo (const char *path)
{
  struct stat status;

  return stat (path, &status) == 0 && S_ISFIFO (status.st_mode);
}

static gboolean
open_in_place (GprofSink *self, const char *path, const char *name, GError **error)
{
  gint64 deadline = g_get_monotonic_time () + self->timeout * G_TIME_SPAN_SECOND;

  /* A blocking open of a FIFO would wait for its reader beyond any cancellation. */
  while ((self->opened_fd = open (path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) < 0)
    {
      int code = errno;

      if (code != ENXIO || !is_fifo (path))
        return gprof_set_write_error (error, name, code);
      if (self->timeout > 0 && g_get_monotonic_time () > deadline)
        return gprof_set_write_error (error, name, ETIMEDOUT);
      if (g_cancellable_set_error_if_cancelled (self->cancellable, error))
        return FALSE;
      g_usleep (READER_CHECK_US);
    }
  return open_fd (self, self->opened_fd, name, error);
}

static gboolean
open_local (GprofSink *self, const char *path, GError **error)
{
  g_autofree char *name = g_filename_display_name (path);

  if (gprof_path_is_stream (path))
    return open_in_place (self, path, name, error);
  self->atomic_file = gprof_atomic_file_new (path, error);
  return self->atomic_file != NULL &&
         open_fd (self, gprof_atomic_file_get_fd (self->atomic_file), name, error);
}

static gboolean
open_remote (GprofSink *self, GFile *file, GError **error)
{
  g_autoptr (GFile) folder = g_file_get_parent (file);
  g_autofree char *name = gprof_atomic_file_invent_name ();
  g_autoptr (GFile) temporary = g_file_get_child (folder ?: file, name);

  self->base = G_OUTPUT_STREAM (g_file_create (temporary, G_FILE_CREATE_PRIVATE, self->cancellable, error));
  if (self->base == NULL)
    return FALSE;
  self->remote_temporary = g_steal_pointer (&temporary);
  self->remote_file = g_object_ref (file);
  return TRUE;
}

static GprofSink *
add_stream (GprofSink *self, GprofSinkFlags flags)
{
  if (flags & GPROF_SINK_COMPRESS)
    {
      g_autoptr (GZlibCompressor) compressor = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);

      self->stream = g_converter_output_stream_new (self->base, G_CONVERTER (compressor));
    }
  else
    self->stream = g_object_ref (self->base);
  return self;
}

GprofSink *
gprof_sink_new_for_file (GFile *file, GprofSinkFlags flags, GCancellable *cancellable, GError **error)
{
  g_autoptr (GprofSink) self = sink_new (flags, cancellable);
  gboolean opened = g_file_is_native (file) ? open_local (self, g_file_peek_path (file), error)
                                            : open_remote (self, file, error);

  return opened ? add_stream (g_steal_pointer (&self), flags) : NULL;
}

GprofSink *
gprof_sink_new_for_fd (int fd, const char *name, GprofSinkFlags flags, GCancellable *cancellable,
                       GError **error)
{
  g_autoptr (GprofSink) self = sink_new (flags, cancellable);

  return open_fd (self, fd, name, error) ? add_stream (g_steal_pointer (&self), flags) : NULL;
}

void
gprof_sink_free (GprofSink *self)
{
  /* Closed first, or the compressor would end a broken profile with a valid trailer. */
  if (self->base != NULL)
    g_output_stream_close (self->base, NULL, NULL);
  g_clear_object (&self->stream);
  g_clear_object (&self->base);

  g_clear_pointer (&self->atomic_file, gprof_atomic_file_free);
  if (self->opened_fd >= 0)
    close (self->opened_fd);
  if (self->remote_temporary != NULL)
    g_file_delete (self->remote_temporary, NULL, NULL);
  g_clear_object (&self->remote_temporary);
  g_clear_object (&self->remote_file);
  g_clear_object (&self->cancellable);
  g_free (self);
}

GOutputStream *
gprof_sink_get_stream (GprofSink *self)
{
  return self->stream;
}

gboolean
gprof_sink_commit (GprofSink *self, GError **error)
{
  if (!g_output_stream_close (self->stream, self->cancellable, error) ||
      !gprof_private_fd_stream_check (self->base, error) ||
      g_cancellable_set_error_if_cancelled (self->cancellable, error))
    return FALSE;

  if (self->remote_temporary != NULL)
    {
      if (!g_file_move (self->remote_temporary, self->remote_file, G_FILE_COPY_OVERWRITE, self->cancellable,
                        NULL, NULL, error))
        return FALSE;
      g_clear_object (&self->remote_temporary);
    }
  return self->atomic_file == NULL || gprof_atomic_file_publish (self->atomic_file, error);
}

GFile *
gprof_local_file_new (const char *path)
{
  /* GVfs frees the shared instance when it finds no daemon, so that call serves only to register the type. */
  g_vfs_get_local ();

  GIOExtensionPoint *point = g_io_extension_point_lookup (G_VFS_EXTENSION_POINT_NAME);
  g_autoptr (GVfs) vfs = g_object_new (
      g_io_extension_get_type (g_io_extension_point_get_extension_by_name (point, "local")), NULL);
  return g_vfs_get_file_for_path (vfs, path);
}

gboolean
gprof_sink_check_file (GFile *file, GError **error)
{
  const char *path = g_file_is_native (file) ? g_file_peek_path (file) : NULL;

  /* Opening a FIFO and closing it again would tell its reader that the profile has ended. */
  if (path != NULL && is_fifo (path))
    {
      g_autofree char *name = g_filename_display_name (path);

      return access (path, W_OK) == 0 || gprof_set_write_error (error, name, errno);
    }

  g_autoptr (GprofSink) sink = gprof_sink_new_for_file (file, GPROF_SINK_DEFAULT, NULL, error);
  return sink != NULL;
}
