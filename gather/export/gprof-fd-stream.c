/* An output stream to a descriptor, which raises no signal and can time out. */

#include "gprof-fd-stream-private.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gprof-atomic-file-private.h"

#define CANCELLATION_CHECK_MS 50
/* A terminal that polls as writable has at least this much room. */
#define TERMINAL_ROOM 256

#define GPROF_TYPE_FD_STREAM (gprof_fd_stream_get_type ())
G_DECLARE_FINAL_TYPE (GprofFdStream, gprof_fd_stream, GPROF, FD_STREAM, GOutputStream)

struct _GprofFdStream
{
  GOutputStream parent_instance;

  int fd;
  gboolean owns_fd;
  gboolean is_socket;
  /* The most that can be written after a poll without blocking. */
  gsize max_write;
  int timeout;
  char *name;
  GCancellable *cancellable;
  GError *failure;
};

G_DEFINE_FINAL_TYPE (GprofFdStream, gprof_fd_stream, G_TYPE_OUTPUT_STREAM)

/* Both signals are sent to the thread that writes, so it can block them and take its own back. */
static gssize
write_without_signal (int fd, const void *buffer, gsize count)
{
  sigset_t signals, previous;

  sigemptyset (&signals);
  sigaddset (&signals, SIGPIPE);
  sigaddset (&signals, SIGXFSZ);
  pthread_sigmask (SIG_BLOCK, &signals, &previous);

  gssize written = write (fd, buffer, count);
  int code = errno;

  /* A pipe whose reader leaves in the middle of a write raises the signal and returns a short count. */
  if (written < 0 ? code == EPIPE || code == EFBIG : (gsize) written < count)
    sigtimedwait (&signals, NULL, &(struct timespec){ 0 });
  pthread_sigmask (SIG_SETMASK, &previous, NULL);
  errno = code;
  return written;
}

static gssize
write_when_ready (GprofFdStream *self, const void *buffer, gsize count, GCancellable *cancellable,
                  GError **error)
{
  gint64 deadline = g_get_monotonic_time () + self->timeout * G_TIME_SPAN_SECOND;

  while (!g_cancellable_set_error_if_cancelled (self->cancellable, error) &&
         !g_cancellable_set_error_if_cancelled (cancellable, error))
    {
      if (poll (&(struct pollfd){ self->fd, POLLOUT }, 1, CANCELLATION_CHECK_MS) > 0)
        {
          gssize written = self->is_socket
                               ? send (self->fd, buffer, count, MSG_DONTWAIT | MSG_NOSIGNAL)
                               : write_without_signal (self->fd, buffer, MIN (count, self->max_write));

          if (written > 0)
            return written;
          if (written < 0 && errno != EAGAIN && errno != EINTR)
            {
              gprof_set_write_error (error, self->name, errno);
              break;
            }
        }
      if (self->timeout > 0 && g_get_monotonic_time () > deadline)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                       _ ("Cannot write to %s: nothing was read from it for %d s"), self->name,
                       self->timeout);
          break;
        }
    }
  return -1;
}

gboolean
gprof_private_fd_stream_check (GOutputStream *stream, GError **error)
{
  const GError *failure = GPROF_IS_FD_STREAM (stream) ? GPROF_FD_STREAM (stream)->failure : NULL;

  if (failure != NULL)
    g_propagate_error (error, g_error_copy (failure));
  return failure == NULL;
}

static gssize
gprof_fd_stream_write (GOutputStream *stream, const void *buffer, gsize count, GCancellable *cancellable,
                       GError **error)
{
  GprofFdStream *self = GPROF_FD_STREAM (stream);
  gssize written = -1;

  if (self->failure == NULL)
    written = write_when_ready (self, buffer, count, cancellable, &self->failure);
  return gprof_private_fd_stream_check (stream, error) ? written : -1;
}

static void
gprof_fd_stream_finalize (GObject *object)
{
  GprofFdStream *self = GPROF_FD_STREAM (object);

  if (self->owns_fd)
    close (self->fd);
  g_free (self->name);
  g_clear_object (&self->cancellable);
  g_clear_error (&self->failure);
  G_OBJECT_CLASS (gprof_fd_stream_parent_class)->finalize (object);
}

static void
gprof_fd_stream_class_init (GprofFdStreamClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gprof_fd_stream_finalize;
  G_OUTPUT_STREAM_CLASS (klass)->write_fn = gprof_fd_stream_write;
}

static void
gprof_fd_stream_init (GprofFdStream *self)
{
}

/* Opening a pipe anew gives flags of our own. Then no other writer can take the room that a poll promised. */
static void
reopen_pipe (GprofFdStream *self)
{
  g_autofree char *path = gprof_build_fd_path (self->fd);
  int fd = open (path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

  if (fd < 0)
    return;
  self->fd = fd;
  self->owns_fd = TRUE;
  self->max_write = G_MAXSSIZE;
}

GOutputStream *
gprof_private_fd_stream_new (int fd, const char *name, int timeout, GCancellable *cancellable, GError **error)
{
  struct stat status;

  if (fstat (fd, &status) != 0 || (fcntl (fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   _ ("Cannot write to %s: it is not open for writing"), name);
      return NULL;
    }

  GprofFdStream *self = g_object_new (GPROF_TYPE_FD_STREAM, NULL);
  self->fd = fd;
  self->is_socket = S_ISSOCK (status.st_mode);
  self->max_write = S_ISREG (status.st_mode) ? G_MAXSSIZE : isatty (fd) ? TERMINAL_ROOM : PIPE_BUF;
  self->timeout = timeout;
  self->name = g_strdup (name);
  g_set_object (&self->cancellable, cancellable);
  if (S_ISFIFO (status.st_mode))
    reopen_pipe (self);
  return G_OUTPUT_STREAM (self);
}
