/* Receives the marks that GTK 4 writes for Sysprof. */

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../recorder/gprof-events.h"
#include "../recorder/gprof-probes.h"
#include "../recorder/gprof-proc.h"
#include "../recorder/gprof-time.h"
#include "../recorder/signal/gprof-ring-writer.h"
#include "gprof-patch.h"

#define VARIABLE "SYSPROF_CONTROL_FD"
#define GTK "/libgtk-4.so"
#define CATEGORY "GTK marks"
/* Room for one turn's marks. Only the pages that a turn has needed take memory. */
#define BODY_SIZE (16u << 20)
#define FRAME_TYPE_MARK 10
/* What GTK is told is the descriptor of Sysprof's socket. None can have this number, so a call that we do not
 * answer just fails. */
#define PRETEND_FD 2147483647
#define PRETEND_FD_TEXT "2147483647"

/* Sysprof's layouts: the first page of a ring, and a mark in its capture format. */
typedef struct
{
  _Atomic uint32_t read_position;
  _Atomic uint32_t write_position;
  uint32_t body_offset;
  uint32_t body_size;
} Ring;

typedef struct
{
  uint16_t size;
  int16_t cpu;
  int32_t pid;
  int64_t time;
  uint8_t type;
  uint8_t reserved[7];
} Frame;

typedef struct
{
  Frame frame;
  int64_t duration;
  char group[24];
  char name[40];
  char message[GPROF_MAX_TEXT + 8];
} Mark;

/* Only on the thread that writes to it, which is also the one that reads. */
static GPROF_THREAD_LOCAL Ring *ring;

static struct stat ring_file;
static bool has_hidden_descriptor;
static _Atomic bool is_awaiting_marks;

static int
make_ring (void)
{
  size_t size = getpagesize () + BODY_SIZE;
  struct rlimit limit;

  /* Past that limit, ftruncate raises a signal. */
  if (getrlimit (RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size)
    return -1;

  int fd = memfd_create ("gprof-gtk-marks", MFD_CLOEXEC);
  void *memory = fd >= 0 && ftruncate (fd, size) == 0 && fstat (fd, &ring_file) == 0
                     ? mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                     : MAP_FAILED;
  if (memory == MAP_FAILED)
    {
      if (fd >= 0)
        close (fd);
      return -1;
    }
  ring = memory;
  *ring = (Ring){ 0, 0, getpagesize (), BODY_SIZE };
  return fd;
}

/* The variable is never really set, so no child or other library can act on it. The answer is the same for
 * every thread and every time, as Sysprof 51 gives up in all threads when one finds nothing. */
static char *
answer_getenv (const char *name)
{
  return getenv (name) ?: strcmp (name, VARIABLE) == 0 ? PRETEND_FD_TEXT : NULL;
}

/* Each thread asks for a ring of its own. Only the main one's request gets through. */
static ssize_t
answer_send (int fd, const void *bytes, size_t length, int flags)
{
  return fd == PRETEND_FD && gettid () == getpid () && ring == NULL ? (ssize_t) length
                                                                    : send (fd, bytes, length, flags);
}

static ssize_t
answer_recvmsg (int fd, struct msghdr *message, int flags)
{
  int ring_fd =
      fd == PRETEND_FD && message->msg_controllen >= CMSG_SPACE (sizeof ring_fd) ? make_ring () : -1;

  if (ring_fd < 0)
    return recvmsg (fd, message, flags);

  struct cmsghdr header = { CMSG_LEN (sizeof ring_fd), SOL_SOCKET, SCM_RIGHTS };
  memcpy (message->msg_control, &header, sizeof header);
  memcpy ((char *) message->msg_control + CMSG_LEN (0), &ring_fd, sizeof ring_fd);
  message->msg_controllen = CMSG_SPACE (sizeof ring_fd);
  message->msg_flags = 0;
  return 1;
}

/* The warning stands until a mark arrives, so it covers whatever keeps them away. */
static void
warn_of_no_marks (void)
{
  if (gprof_probe_is_active (GPROF_PROBE_GTK_MARKS))
    gprof_ring_warn (GPROF_WARNING_NO_GTK_MARKS);
}

/* GTK asks only once, as it is initialised, so this cannot wait for a recording. As cold code it lies with
 * the rest that a dormant application runs. */
static __attribute__ ((cold)) void
attach (void *unused)
{
  static _Atomic bool has_tried;
  const char *reason = GPROF_MESSAGE ("GTK has written no mark");

  if (atomic_exchange (&has_tried, true))
    return;

  gprof_store (&is_awaiting_marks, true);
  if (getenv (VARIABLE) != NULL)
    reason = GPROF_MESSAGE ("Sysprof is listening");
  else if (gprof_patch_import (GTK, "recvmsg", answer_recvmsg) &&
           gprof_patch_import (GTK, "send", answer_send) && gprof_patch_import (GTK, "getenv", answer_getenv))
    warn_of_no_marks ();
  else
    {
      reason = GPROF_MESSAGE ("no GTK 4 with Sysprof support is loaded");
      atomic_store (&has_tried, false);
    }
  gprof_probe_report (GPROF_PROBE_GTK_MARKS, GPROF_PROBE_STATE_UNAVAILABLE, reason);
}

/* GTK keeps a duplicate of the ring's descriptor, which children would inherit. */
static void
hide_if_ring (int32_t fd, void *unused)
{
  struct stat found;

  if (fstat (fd, &found) == 0 && found.st_dev == ring_file.st_dev && found.st_ino == ring_file.st_ino)
    fcntl (fd, F_SETFD, FD_CLOEXEC);
}

static void
write_mark (const uint8_t *bytes, size_t size, int64_t now, int64_t correction)
{
  Mark mark = { 0 };

  memcpy (&mark, bytes, GPROF_MIN (size, offsetof (Mark, message) + sizeof mark.message - 1));
  mark.name[sizeof mark.name - 1] = '\0';

  /* GTK gives a few of its marks times in the wrong unit, or in the future. */
  int64_t start = (uint64_t) mark.frame.time + correction;
  if (start < gprof_ring->header.start_time || start > now)
    return;
  int64_t end = mark.duration >= 0 && mark.duration <= now - start ? start + mark.duration : start;

  gprof_events_write (&(GprofEvent){ GPROF_SHAPE_SPAN, CATEGORY, mark.name, start, end,
                                     mark.message[0] != '\0' ? GPROF_SCHEMA_MESSAGE : NULL, "s",
                                     &(GprofRawValue){ .text = mark.message } });
}

/* A forked child shares the memory, so nothing in it is trusted. */
static void
write_marks (uint32_t length)
{
  const uint8_t *body = (const uint8_t *) ring + getpagesize ();
  int64_t correction = gprof_time_get_host_correction (), now = gprof_now ();
  Frame frame;

  for (uint32_t position = 0; length - position >= sizeof frame; position += frame.size)
    {
      memcpy (&frame, body + position, sizeof frame);
      if (frame.size < sizeof frame || frame.size > length - position)
        break;
      if (frame.type != FRAME_TYPE_MARK)
        continue;
      write_mark (body + position, frame.size, now, correction);
      if (gprof_load (&is_awaiting_marks) && atomic_exchange (&is_awaiting_marks, false))
        {
          gprof_ring_unwarn (GPROF_WARNING_NO_GTK_MARKS);
          gprof_probe_report (GPROF_PROBE_GTK_MARKS, GPROF_PROBE_STATE_ON, NULL);
        }
    }
  if (BODY_SIZE - length <= UINT16_MAX)
    gprof_ring_warn (GPROF_WARNING_GTK_MARKS_FULL);
}

/* Turns what GTK has written on the calling thread into markers, or drops it. */
static void
take_marks (void *unused)
{
  if (GPROF_UNLIKELY (gprof_load (&is_awaiting_marks)) && gettid () == getpid ())
    warn_of_no_marks ();
  if (GPROF_LIKELY (ring == NULL))
    return;
  if (!has_hidden_descriptor)
    {
      gprof_proc_list ("/proc/self/fd", hide_if_ring, NULL);
      has_hidden_descriptor = true;
    }

  uint32_t length = gprof_load (&ring->write_position);
  if (length != 0 && gprof_probe_is_active (GPROF_PROBE_GTK_MARKS))
    write_marks (GPROF_MIN (length, BODY_SIZE));
  /* The writer is this thread, so it can begin again at the start. */
  gprof_store (&ring->write_position, 0);
}

const GprofProbe gprof_probe_gtk_marks = {
  { [GPROF_HOOK_ATTACH] = attach, [GPROF_HOOK_BEFORE_POLL] = take_marks }
};
