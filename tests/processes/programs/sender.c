/* Hands gprofctl a ring of its own making, with the fault that its argument names. */

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libgprof/recorder/gprof-handoff.h"

#define CHUNK_SIZE 32768

static const char *fault;

static bool
has (const char *name)
{
  return strcmp (fault, name) == 0;
}

static int
make_ring (void)
{
  size_t size = GPROF_RING_TABLES_SIZE + CHUNK_SIZE;
  int fd = has ("file") ? open ("ring", O_RDWR | O_CREAT, 0600) : memfd_create ("ring", MFD_ALLOW_SEALING);
  GprofRing *ring =
      ftruncate (fd, size) == 0 ? mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;

  if (ring == MAP_FAILED)
    abort ();

  struct timespec now;
  clock_gettime (CLOCK_MONOTONIC, &now);
  ring->header = (GprofRingHeader){
    GPROF_RING_MAGIC + has ("magic"),
    GPROF_RING_VERSION + has ("version"),
    has ("huge")          ? UINT32_MAX
    : has ("many-chunks") ? 1
                          : CHUNK_SIZE,
    has ("many-chunks") ? CHUNK_SIZE : 1 + has ("short"),
    .pid = 2,
    .birth_ticks = 1,
    .start_time = now.tv_sec * GPROF_SECOND + now.tv_nsec,
  };
  ring->arguments_length = snprintf (ring->arguments, sizeof ring->arguments, "made-up") + 1;

  if (has ("offsets"))
    {
      ring->header.n_threads = ring->header.n_modules = ring->header.n_returns = UINT32_MAX;
      ring->header.strings_used = ring->metadata.length = ring->history.length = UINT32_MAX;
      ring->chunks[0].status = GPROF_CHUNK_SEALED;
      ring->chunks[0].fill = UINT32_MAX;
      memset ((char *) ring + GPROF_RING_TABLES_SIZE, 0xff, CHUNK_SIZE);
    }
  if (!has ("unsealed"))
    fcntl (fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW);
  return fd;
}

int
main (int argc, char **argv)
{
  struct sockaddr_un address = { AF_UNIX };
  int length = snprintf (address.sun_path + 1, sizeof address.sun_path - 1, "libgprof-%s",
                         getenv (GPROF_RECORD_VARIABLE));
  int connection = socket (AF_UNIX, SOCK_SEQPACKET, 0);
  _Alignas(struct cmsghdr) char control[CMSG_SPACE (sizeof (int))] = "";
  GprofHandoffMessage message = { GPROF_HANDOFF_RING };

  fault = argv[1];

  int fd = make_ring ();
  struct msghdr packet = { .msg_iov = &(struct iovec){ &message, has ("message") ? 1 : sizeof message },
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof control };
  *CMSG_FIRSTHDR (&packet) = (struct cmsghdr){ CMSG_LEN (sizeof fd), SOL_SOCKET, SCM_RIGHTS };
  memcpy (CMSG_DATA (CMSG_FIRSTHDR (&packet)), &fd, sizeof fd);

  if ((has ("user") && seteuid (65534) != 0) ||
      connect (connection, (struct sockaddr *) &address,
               offsetof (struct sockaddr_un, sun_path) + 1 + length) != 0)
    return 1;
  /* Another user may have been turned away already. */
  if (!has ("silence") && sendmsg (connection, &packet, MSG_NOSIGNAL) < 0 && !has ("user"))
    return 1;
  return 0;
}
