/* Hands the ring to the processes that capture this one. */

#include "gprof-handoff.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "gprof-proc.h"

#define SEND_TIMEOUT_US 250000

typedef union
{
  struct cmsghdr header;
  char bytes[CMSG_SPACE (sizeof (int))];
} Control;

static const char *const variables[] = { GPROF_RECORD_VARIABLE, GPROF_FOLLOW_VARIABLE,
                                         GPROF_SHUTDOWN_VARIABLE };

bool
gprof_handoff_is_wanted (void)
{
  for (unsigned i = 0; i < GPROF_LENGTH (variables); i++)
    if (secure_getenv (variables[i]) != NULL)
      return true;
  return false;
}

bool
gprof_handoff_is_left_out (void)
{
  const char *parent = secure_getenv (GPROF_ONLY_CHILD_VARIABLE);

  return parent != NULL && strtol (parent, NULL, 10) != getppid ();
}

static socklen_t
make_address (struct sockaddr_un *address, const char *name)
{
  *address = (struct sockaddr_un){ AF_UNIX };
  return offsetof (struct sockaddr_un, sun_path) + 1 +
         snprintf (address->sun_path + 1, sizeof address->sun_path - 1, "libgprof-%.64s", name);
}

pid_t
gprof_handoff_check_peer (int socket)
{
  struct ucred peer;
  socklen_t size = sizeof peer;

  return getsockopt (socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid () ? peer.pid
                                                                                                   : -1;
}

int
gprof_handoff_listen (char name[64])
{
  struct sockaddr_un address;
  uint64_t random = gprof_now ();
  int listener = socket (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

  if (listener < 0)
    return -1;
  if (getrandom (&random, sizeof random, GRND_NONBLOCK) < 0)
    random = gprof_now ();
  snprintf (name, 64, "%d-%016" PRIx64, getpid (), random);
  if (bind (listener, (struct sockaddr *) &address, make_address (&address, name)) == 0 &&
      listen (listener, SOMAXCONN) == 0)
    return listener;
  gprof_proc_close (listener);
  return -1;
}

/* Abstract names of different socket types do not collide. */
static int
open_datagram_socket (const char *name, __typeof__ (bind) *attach)
{
  struct sockaddr_un address;
  int fd = socket (AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

  if (fd < 0 || attach (fd, (struct sockaddr *) &address, make_address (&address, name)) == 0)
    return fd;
  gprof_proc_close (fd);
  return -1;
}

int
gprof_handoff_open_recording_flag (const char *name)
{
  return open_datagram_socket (name, bind);
}

bool
gprof_handoff_has_recording_flag (void)
{
  const char *name = secure_getenv (GPROF_FOLLOW_VARIABLE);
  int fd = name != NULL ? open_datagram_socket (name, connect) : -1;

  if (fd >= 0)
    gprof_proc_close (fd);
  return fd >= 0;
}

int
gprof_handoff_send_to (const char *name, const GprofHandoffMessage *message, int fd)
{
  struct sockaddr_un address;
  Control control = { .bytes = "" };
  struct msghdr packet = { .msg_iov = &(struct iovec){ (void *) message, sizeof *message }, .msg_iovlen = 1 };
  int connection = socket (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

  if (connection < 0)
    return -1;
  if (fd >= 0)
    {
      control.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN (sizeof fd),
                                         .cmsg_level = SOL_SOCKET,
                                         .cmsg_type = SCM_RIGHTS };
      memcpy (CMSG_DATA (&control.header), &fd, sizeof fd);
      packet.msg_control = &control;
      packet.msg_controllen = sizeof control;
    }

  setsockopt (connection, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ 0, SEND_TIMEOUT_US },
              sizeof (struct timeval));
  if (connect (connection, (struct sockaddr *) &address, make_address (&address, name)) == 0 &&
      gprof_handoff_check_peer (connection) >= 0 &&
      sendmsg (connection, &packet, MSG_NOSIGNAL) == sizeof *message)
    return connection;
  gprof_proc_close (connection);
  return -1;
}

int
gprof_handoff_receive (int connection, GprofHandoffMessage *message, int *fd)
{
  Control control = { .bytes = "" };
  /* With room for exactly one descriptor, the kernel closes any more. */
  struct msghdr packet = { .msg_iov = &(struct iovec){ message, sizeof *message },
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen = CMSG_LEN (sizeof *fd) };
  ssize_t length = recvmsg (connection, &packet, MSG_CMSG_CLOEXEC);

  *fd = -1;
  if (length >= 0 && control.header.cmsg_type == SCM_RIGHTS &&
      control.header.cmsg_len == CMSG_LEN (sizeof *fd))
    memcpy (fd, CMSG_DATA (&control.header), sizeof *fd);
  message->text[sizeof message->text - 1] = '\0';
  return length < 0 ? -1 : length == sizeof *message;
}

void
gprof_handoff_send (int fd, GprofFailure failure)
{
  GprofHandoffMessage message = { fd >= 0 ? GPROF_HANDOFF_RING : GPROF_HANDOFF_FAILURE };

  if (fd < 0)
    snprintf (message.text, sizeof message.text, "%s%s%s", failure.message, failure.error != 0 ? ": " : "",
              failure.error != 0 ? strerrordesc_np (failure.error) : "");

  /* One that is left out may still start a recording for itself. */
  for (unsigned i = 0; i < GPROF_LENGTH (variables) && !gprof_handoff_is_left_out (); i++)
    {
      const char *name = secure_getenv (variables[i]);
      int connection = name != NULL ? gprof_handoff_send_to (name, &message, fd) : -1;

      if (connection >= 0)
        gprof_proc_close (connection);
    }
}
