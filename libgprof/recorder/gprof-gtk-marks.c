#include "gprof-gtk-marks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gprof-events.h"
#include "gprof-patch.h"
#include "gprof-recorder.h"
#include "gprof-settings.h"
#include "gprof-time.h"
#include "signal/gprof-ring-writer.h"

#define VARIABLE "SYSPROF_CONTROL_FD"
#define CATEGORY "GTK marks"
/* Room for one turn's marks. Only the pages that a turn has needed take memory. */
#define BODY_SIZE (16u << 20)
#define FRAME_TYPE_MARK 10
#define MAX_DESCRIPTORS_SEARCHED 1024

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

/* What is left of handing the ring over, until the loop first turns. */
static struct
{
  char number[16];
  int ends[2];
  struct stat end_files[2];
  struct stat ring_file;
} handover;

static int
make_ring (void)
{
  size_t size = getpagesize () + BODY_SIZE;
  struct rlimit limit;

  /* Past that limit, ftruncate raises a signal. */
  if (getrlimit (RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size)
    return -1;

  int fd = memfd_create ("gprof-gtk-marks", MFD_CLOEXEC);
  void *memory = fd >= 0 && ftruncate (fd, size) == 0 && fstat (fd, &handover.ring_file) == 0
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

/* GTK will ask for a ring and wait. The answer is there before the question, followed by the end of the
 * stream, so it cannot wait for long whatever fails. */
static void
prepare_answer (void)
{
  _Alignas(struct cmsghdr) char control[CMSG_SPACE (sizeof (int))] = "";
  struct msghdr message = { .msg_iov = &(struct iovec){ "", 1 },
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = sizeof control };
  int fd = make_ring ();

  if (fd < 0)
    return;
  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, handover.ends) == 0)
    {
      *(struct cmsghdr *) control = (struct cmsghdr){ CMSG_LEN (sizeof fd), SOL_SOCKET, SCM_RIGHTS };
      memcpy (CMSG_DATA ((struct cmsghdr *) control), &fd, sizeof fd);
      sendmsg (handover.ends[1], &message, MSG_NOSIGNAL | MSG_DONTWAIT);
      shutdown (handover.ends[1], SHUT_WR);
      for (unsigned i = 0; i < 2; i++)
        fstat (handover.ends[i], &handover.end_files[i]);
      snprintf (handover.number, sizeof handover.number, "%d", handover.ends[0]);
    }
  close (fd);
}

/* GTK's getenv. The variable is never really set, so no child, library or other thread can act on it. */
static char *
answer_getenv (const char *name)
{
  static unsigned n_questions;
  char *value = getenv (name);

  if (value != NULL || strcmp (name, VARIABLE) != 0 || gettid () != getpid ())
    return value;

  int saved_errno = errno;
  if (n_questions++ == 0)
    prepare_answer ();
  errno = saved_errno;
  /* It asks whether the variable is set, and then for its value. */
  return n_questions <= 2 && handover.number[0] != '\0' ? handover.number : NULL;
}

void
gprof_gtk_marks_offer (void)
{
  if (gprof_setting_is_on (secure_getenv ("GPROF_GTK_MARKS")) && getenv (VARIABLE) == NULL)
    gprof_patch_import ("/libgtk-4.so", "getenv", answer_getenv);
}

static bool
is_open_as (int fd, const struct stat *file)
{
  struct stat found;

  return fstat (fd, &found) == 0 && found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

static void
end_handover (void)
{
  int saved_errno = errno;

  handover.number[0] = '\0';
  /* The application may have closed them, and used their numbers again. */
  for (unsigned i = 0; i < 2; i++)
    if (is_open_as (handover.ends[i], &handover.end_files[i]))
      close (handover.ends[i]);
  /* GTK keeps a duplicate that children would inherit. */
  for (int fd = 0; fd < MAX_DESCRIPTORS_SEARCHED; fd++)
    if (is_open_as (fd, &handover.ring_file))
      {
        fcntl (fd, F_SETFD, FD_CLOEXEC);
        break;
      }
  errno = saved_errno;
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
      if (frame.type == FRAME_TYPE_MARK)
        write_mark (body + position, frame.size, now, correction);
    }
  if (BODY_SIZE - length <= UINT16_MAX)
    gprof_ring_warn (GPROF_WARNING_GTK_MARKS_FULL);
}

void
gprof_gtk_marks_take (void)
{
  if (GPROF_LIKELY (ring == NULL))
    return;
  if (handover.number[0] != '\0')
    end_handover ();

  uint32_t length = gprof_load (&ring->write_position);
  if (length != 0 && gprof_load (&gprof_recorder_is_recording))
    write_marks (GPROF_MIN (length, BODY_SIZE));
  /* The writer is this thread, so it can begin again at the start. */
  gprof_store (&ring->write_position, 0);
}
