/* Passes what Sysprof's writer makes on to an exporter's stream. */

#include "gprof-capture-stream.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FRAMES_PER_DRAIN 512
/* Holds the largest frame. */
#define WRITER_BUFFER_SIZE (128 * 1024)

static gboolean
set_error_from_errno (GError **error)
{
  int code = errno;

  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code), _ ("Sysprof’s writer failed: %s"),
               g_strerror (code));
  return FALSE;
}

/* Moves the frames from the writer's file to the stream. The next ones overwrite them. */
static gboolean
drain (GprofCaptureStream *self)
{
  const off_t first = sizeof (SysprofCaptureFileHeader);

  if (!sysprof_capture_writer_flush (self->writer))
    return FALSE;

  off_t length = lseek (self->fd, 0, SEEK_CUR) - first;
  if (length < 0)
    return FALSE;

  g_autofree guint8 *frames = g_malloc (length + 1);
  if (pread (self->fd, frames, length, first) != length || lseek (self->fd, first, SEEK_SET) != first)
    return FALSE;

  /* The writer stamps tables of names with its own pid and time, which would stretch the time line. */
  for (off_t offset = 0; offset < length;)
    {
      SysprofCaptureFrame *frame = (SysprofCaptureFrame *) (frames + offset);

      if (frame->type == SYSPROF_CAPTURE_FRAME_JITMAP)
        {
          frame->time = self->start_time;
          frame->pid = -1;
        }
      offset += frame->len;
    }
  gprof_write_bytes (self->out, frames, length);
  self->n_pending = 0;
  return TRUE;
}

void
gprof_capture_stream_added (GprofCaptureStream *self, gboolean succeeded)
{
  if (self->out->error == NULL && (!succeeded || (++self->n_pending >= FRAMES_PER_DRAIN && !drain (self))))
    set_error_from_errno (&self->out->error);
}

static gboolean
write_header (GprofCaptureStream *self, const GprofProfileInfo *info)
{
  SysprofCaptureFileHeader header;

  if (!sysprof_capture_writer_flush (self->writer) ||
      pread (self->fd, &header, sizeof header, 0) != sizeof header)
    return FALSE;

  g_autoptr (GDateTime) date = g_date_time_new_from_unix_utc ((info->origin_real + info->start) / 1000000000);
  g_autofree char *text = g_date_time_format_iso8601 (date);
  g_strlcpy (header.capture_time, text, sizeof header.capture_time);
  header.time = self->start_time;
  header.end_time = info->origin_monotonic + info->end;
  gprof_write_bytes (self->out, &header, sizeof header);
  return TRUE;
}

gboolean
gprof_capture_stream_open (GprofCaptureStream *self, const GprofProfileInfo *info, GOutputStream *stream,
                           GprofExport *job, GError **error)
{
  self->fd = memfd_create ("gprof-sysprof", MFD_CLOEXEC);
  if (self->fd < 0)
    return set_error_from_errno (error);

  self->writer = sysprof_capture_writer_new_from_fd (self->fd, WRITER_BUFFER_SIZE);
  if (self->writer == NULL)
    return set_error_from_errno (error);

  self->out = gprof_writer_new (stream, job);
  self->start_time = info->origin_monotonic + info->start;
  gprof_capture_stream_added (self, write_header (self, info));
  return TRUE;
}

gboolean
gprof_capture_stream_close (GprofCaptureStream *self, GError **error)
{
  gprof_capture_stream_added (self, drain (self));
  sysprof_capture_writer_unref (self->writer);
  return gprof_writer_finish (self->out, error);
}
