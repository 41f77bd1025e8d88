/* Passes values between an application and gprof-collect. */

#include "gprof-channel-private.h"

#include <errno.h>
#include <sys/socket.h>

void
gprof_channel_pass (GprofChannel *self, gpointer data, gsize size)
{
  for (gsize done = 0; done < size && !self->has_failed;)
    {
      gssize count = self->is_receiving ? recv (self->fd, (char *) data + done, size - done, 0)
                                        : send (self->fd, (char *) data + done, size - done, MSG_NOSIGNAL);

      self->has_failed = count == 0 || (count < 0 && errno != EINTR);
      done += MAX (count, 0);
    }
  if (self->has_failed && self->is_receiving && size > 0)
    memset (data, 0, size);
}

void
gprof_channel_pass_block (GprofChannel *self, gpointer pointer, gsize size)
{
  gpointer block = self->is_receiving ? g_malloc0 (size + 1) : NULL;

  if (self->is_receiving)
    memcpy (pointer, &block, sizeof block);
  else
    memcpy (&block, pointer, sizeof block);
  gprof_channel_pass (self, block, size);
}

void
gprof_channel_pass_text (GprofChannel *self, char **text)
{
  gsize length = self->is_receiving ? 0 : strlen (*text ?: "");

  gprof_channel_pass_value (self, length);
  gprof_channel_pass_block (self, text, length);
}
