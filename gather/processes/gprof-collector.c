/* Receives other processes' rings, and keeps those of the dead. */

#include "gprof-collector-private.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gather/rings/gprof-loaded-files-private.h"
#include "gprof-error.h"
#include "gprof-foreign-ring-private.h"
#include "gprof-process-exit-private.h"
#include "libgprof/recorder/gprof-handoff.h"
#include "libgprof/recorder/gprof-own-threads.h"

/* How long the first frame's classes are waited for. */
#define LONGEST_LEARNING (250 * GPROF_MS)
#define UNWATCHED_POLL_MS 250
#define MAX_CONNECTIONS 64
#define MAX_FAULTS 16
/* A ring may be a little older than its collector. */
#define CLOCK_TOLERANCE (10 * GPROF_SECOND)

/* A connection, then a live ring, then the copy of a dead one. */
typedef struct
{
  pid_t pid;
  int connection;
  int pidfd;
  GprofRingView view;
  GprofRingCopy *copy;
  guint64 arrival;
  guint32 stall_serial; /* the last that was news */
  gsize charge;         /* against the budget */
  guint32 n_modules_seen;
} Member;

struct _GprofCollector
{
  GMutex mutex;
  GThread *thread;
  int listener;
  int epoll;
  int stop_event;
  int finish_event;
  int finisher;
  gint64 creation_time;

  GQueue connections;
  GQueue live;
  GQueue dead; /* in the order of their deaths */
  guint64 n_arrived;
  guint n_watched;
  gsize dead_size;
  guint64 n_dropped;
  guint64 dropped_size;
  gint64 dropped_until; /* the end of the latest */
  GHashTable *faults;   /* how many processes each kept out */
  guint64 n_other_faults;

  pid_t first;
  guint64 first_arrival; /* of its latest ring */
  GprofCollectorNews news;
};

static void
close_fd (GprofCollector *self, int *fd)
{
  if (*fd < 0)
    return;
  /* A forked child may hold a duplicate, which would keep it in the set. */
  epoll_ctl (self->epoll, EPOLL_CTL_DEL, *fd, NULL);
  close (*fd);
  *fd = -1;
}

static void
free_member (GprofCollector *self, Member *member)
{
  close_fd (self, &member->connection);
  close_fd (self, &member->pidfd);
  gprof_foreign_ring_unmap (&member->view);
  g_clear_pointer (&member->copy, gprof_ring_copy_unref);
  g_free (member);
}

static void
watch_fd (GprofCollector *self, int fd, gpointer tag)
{
  epoll_ctl (self->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN, { .ptr = tag } });
}

static void
note_fault (GprofCollector *self, pid_t pid, const char *fault)
{
  guint count = GPOINTER_TO_UINT (g_hash_table_lookup (self->faults, fault));

  if (count > 0 || g_hash_table_size (self->faults) < MAX_FAULTS)
    g_hash_table_insert (self->faults, g_strdup (fault), GUINT_TO_POINTER (count + 1));
  else
    self->n_other_faults++;
  if (pid > 0 && pid == self->first)
    g_strlcpy (self->news.failure, fault, sizeof self->news.failure);
}

static void
read_news (GprofCollector *self, Member *member, const GprofRingHeader *header)
{
  GprofCollectorNews *news = &self->news;
  gint64 start, end;
  guint32 serial = gprof_ring_read_stall (header, &start, &end);

  news->has_drawn |= header->has_drawn != 0;
  news->is_learning |= header->learned_until != 0 && header->learned_until < header->startup_end &&
                       header->startup_end > gprof_now () - LONGEST_LEARNING &&
                       header->startup_end <= gprof_now ();
  /* A ring's next stall is news even if it began earlier, as another loop's may have. */
  if (serial == 0 || (serial == member->stall_serial && start != news->stall_start) || start < 0 ||
      start > gprof_now ())
    return;
  member->stall_serial = serial;
  news->stall_serial += start != news->stall_start;
  news->stall_start = start;
  news->stall_end = CLAMP (end, 0, GPROF_MAX_TIME);
}

static void
set_ending (GprofRingCopy *copy, int status)
{
  copy->ending = status < 0             ? GPROF_ENDING_UNKNOWN
                 : WIFSIGNALED (status) ? GPROF_ENDING_SIGNAL
                                        : GPROF_ENDING_EXIT;
  copy->ending_code = status < 0 ? 0 : WIFSIGNALED (status) ? WTERMSIG (status) : WEXITSTATUS (status);
}

static void
free_dead (GprofCollector *self, GList *link)
{
  Member *member = link->data;

  self->dead_size -= member->charge;
  g_queue_delete_link (&self->dead, link);
  free_member (self, member);
}

static void
drop (GprofCollector *self, GList *link)
{
  const GprofRingCopy *ring = ((Member *) link->data)->copy;

  self->dropped_size += ring->size;
  self->dropped_until = MAX (self->dropped_until, gprof_ring_copy_get_end (ring));
  self->n_dropped++;
  free_dead (self, link);
}

static void
keep_within_budget (GprofCollector *self)
{
  /* One that can never fit must not push out the others first. */
  if (((Member *) self->dead.tail->data)->charge > GPROF_DEAD_RINGS_BUDGET)
    drop (self, self->dead.tail);

  for (GList *link = self->dead.head, *next; link != NULL && self->dead_size > GPROF_DEAD_RINGS_BUDGET;
       link = next)
    {
      next = link->next;
      if (((Member *) link->data)->charge > 0)
        drop (self, link);
    }
}

static GprofRingCopy *
copy_ring (Member *member, gint64 from, gint64 until)
{
  GprofRingCopy *copy = gprof_foreign_ring_copy (&member->view, from, until);

  copy->sender = member->pid;
  return copy;
}

static void
bury (GprofCollector *self, Member *member, int status)
{
  member->copy = copy_ring (member, 0, gprof_now ());
  gprof_loaded_files_keep (member->pid, member->view.tables, &member->n_modules_seen);
  set_ending (member->copy, status);
  read_news (self, member, &member->copy->header);
  gprof_foreign_ring_unmap (&member->view);
  self->n_watched -= member->pidfd >= 0;
  close_fd (self, &member->pidfd);

  g_queue_remove (&self->live, member);
  g_queue_push_tail (&self->dead, member);
  /* The latest ring of the first process is what the user asked for. */
  member->charge = member->arrival != self->first_arrival ? member->copy->size : 0;
  self->dead_size += member->charge;
  keep_within_budget (self);
}

static Member *
find_live (GprofCollector *self, pid_t pid)
{
  for (GList *link = self->live.tail; link != NULL && pid > 0; link = link->prev)
    if (((Member *) link->data)->pid == pid)
      return link->data;
  return NULL;
}

/* Returns whether the member lives on. */
static gboolean
admit (GprofCollector *self, Member *member, int ring)
{
  const char *fault = self->live.length < GPROF_MAX_LIVE_RINGS ? gprof_foreign_ring_map (ring, &member->view)
                                                               : "too many processes were alive at once";
  if (fault != NULL)
    {
      note_fault (self, member->pid, fault);
      return FALSE;
    }

  member->arrival = ++self->n_arrived;
  if (member->pid == self->first)
    self->first_arrival = member->arrival;

  /* The process has called exec, or has made a ring of another size. */
  Member *earlier = find_live (self, member->pid);
  if (earlier != NULL)
    bury (self, earlier, -1);

  member->pidfd = self->n_watched < GPROF_MAX_WATCHED_PROCESSES
                      ? gprof_process_exit_open (member->connection, member->pid)
                      : -1;
  self->n_watched += member->pidfd >= 0;
  watch_fd (self, member->pidfd, member);
  close_fd (self, &member->connection);
  g_queue_push_tail (&self->live, member);
  return TRUE;
}

/* Returns FALSE if there is no message yet. */
static gboolean
receive (GprofCollector *self, Member *member)
{
  GprofHandoffMessage message;
  int ring = -1;
  int result = gprof_handoff_receive (member->connection, &message, &ring);

  if (result < 0 && errno == EAGAIN)
    return FALSE;

  g_queue_remove (&self->connections, member);
  if (result <= 0 || message.kind > GPROF_HANDOFF_FINISH)
    note_fault (self, member->pid, "it connected and sent no ring");
  else if (message.kind == GPROF_HANDOFF_FAILURE)
    note_fault (self, member->pid, message.text);
  if (result > 0 && message.kind == GPROF_HANDOFF_FINISH && member->pid == self->first && self->finisher < 0)
    {
      epoll_ctl (self->epoll, EPOLL_CTL_DEL, member->connection, NULL);
      self->finisher = g_steal_fd (&member->connection);
      eventfd_write (self->finish_event, 1);
    }
  if (result <= 0 || message.kind != GPROF_HANDOFF_RING || !admit (self, member, ring))
    free_member (self, member);
  if (ring >= 0)
    close (ring);
  return TRUE;
}

static void
accept_one (GprofCollector *self)
{
  int connection = accept4 (self->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

  /* Out of descriptors: the listener stays readable, and must not make us spin. */
  if (connection < 0 && errno != EAGAIN)
    g_usleep (10000);
  if (connection < 0)
    return;

  Member *member =
      g_memdup2 (&(Member){ gprof_handoff_check_peer (connection), connection, -1 }, sizeof *member);
  if (member->pid < 0)
    note_fault (self, member->pid, "it belongs to another user");
  if (member->pid < 0 || member->pid == getpid ())
    {
      free_member (self, member);
      return;
    }

  g_queue_push_tail (&self->connections, member);
  if (!receive (self, member))
    watch_fd (self, connection, member);
  if (self->connections.length > MAX_CONNECTIONS)
    {
      note_fault (self, -1, "it connected and sent no ring");
      free_member (self, g_queue_pop_head (&self->connections));
    }
}

/* Handles one event at a time, as each may free the member of another. */
static void
pump (GprofCollector *self, guint max_events)
{
  struct epoll_event event;

  for (guint i = 0; i < max_events && epoll_wait (self->epoll, &event, 1, 0) > 0; i++)
    {
      Member *member = event.data.ptr;

      if (member == NULL)
        accept_one (self);
      else if (member->connection >= 0)
        receive (self, member);
      else
        bury (self, member, gprof_process_exit_read_status (member->pidfd, member->pid));
    }
}

static void
check_unwatched (GprofCollector *self)
{
  for (GList *link = self->live.head, *next; link != NULL && self->n_watched < self->live.length; link = next)
    {
      Member *member = link->data;

      next = link->next;
      if (member->pidfd < 0 && gprof_process_exit_is_gone (member->pid))
        bury (self, member, -1);
    }
}

/* Returns whether to come again. */
static gboolean
keep_loaded_files (GprofCollector *self)
{
  for (GList *link = self->live.head; link != NULL && gprof_loaded_files_are_kept (); link = link->next)
    {
      Member *member = link->data;

      gprof_loaded_files_keep (member->pid, member->view.tables, &member->n_modules_seen);
    }
  return self->live.length > 0 && gprof_loaded_files_are_kept ();
}

static gpointer
run (gpointer data)
{
  GprofCollector *self = data;
  struct pollfd fds[] = { { self->stop_event, POLLIN }, { self->epoll, POLLIN } };
  gint64 next_check = 0;

  gprof_own_threads_enter ();
  for (int timeout = -1; poll (fds, G_N_ELEMENTS (fds), timeout) < 0 ||
                         (fds[0].revents == 0 && (fds[1].revents & POLLNVAL) == 0);)
    {
      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

      pump (self, 64);
      if (gprof_now () >= next_check)
        {
          check_unwatched (self);
          next_check = gprof_now () + UNWATCHED_POLL_MS * GPROF_MS;
        }
      timeout = self->n_watched < self->live.length ? UNWATCHED_POLL_MS : -1;
      if (keep_loaded_files (self))
        timeout = GPROF_LOADED_FILES_POLL_MS;
    }
  gprof_own_threads_leave ();
  return NULL;
}

GprofCollector *
gprof_collector_new (int listener, GError **error)
{
  g_autoptr (GprofCollector) self = g_new0 (GprofCollector, 1);

  g_mutex_init (&self->mutex);
  self->faults = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->first = self->finisher = -1;
  self->creation_time = gprof_now ();
  self->listener = listener;
  self->epoll = listener >= 0 ? epoll_create1 (EPOLL_CLOEXEC) : -1;
  self->stop_event = eventfd (0, EFD_CLOEXEC);
  self->finish_event = eventfd (0, EFD_CLOEXEC);
  if (self->epoll < 0 || self->stop_event < 0 || self->finish_event < 0)
    {
      g_set_error (error, GPROF_ERROR, GPROF_ERROR_UNAVAILABLE, _ ("Cannot listen for other processes: %s"),
                   g_strerror (errno));
      return NULL;
    }
  watch_fd (self, listener, NULL);
  return g_steal_pointer (&self);
}

gboolean
gprof_collector_start (GprofCollector *self, pid_t first, GError **error)
{
  sigset_t everything, mask;

  self->first = first;
  sigfillset (&everything);
  pthread_sigmask (SIG_SETMASK, &everything, &mask);
  self->thread = g_thread_try_new ("gprof-collector", run, self, error);
  pthread_sigmask (SIG_SETMASK, &mask, NULL);
  return self->thread != NULL;
}

void
gprof_collector_free (GprofCollector *self)
{
  GQueue *queues[] = { &self->connections, &self->live, &self->dead };
  int *fds[] = { &self->finisher, &self->listener, &self->stop_event, &self->finish_event, &self->epoll };

  if (self->thread != NULL)
    {
      eventfd_write (self->stop_event, 1);
      g_thread_join (self->thread);
    }
  for (guint i = 0; i < G_N_ELEMENTS (queues); i++)
    while (queues[i]->length > 0)
      free_member (self, g_queue_pop_head (queues[i]));
  for (guint i = 0; i < G_N_ELEMENTS (fds); i++)
    close_fd (self, fds[i]);
  g_hash_table_unref (self->faults);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

/* Locks the collector, and takes in what has arrived. */
static GMutexLocker *
catch_up (GprofCollector *self)
{
  GMutexLocker *locker = g_mutex_locker_new (&self->mutex);

  pump (self, 4 * SOMAXCONN);
  check_unwatched (self);
  return locker;
}

void
gprof_collector_set_first_status (GprofCollector *self, int wait_status)
{
  g_autoptr (GMutexLocker) locker = catch_up (self);

  for (GList *link = self->dead.head; link != NULL; link = link->next)
    if (((Member *) link->data)->arrival == self->first_arrival)
      set_ending (((Member *) link->data)->copy, wait_status);
}

void
gprof_collector_wait_for_first (GprofCollector *self, int pidfd)
{
  struct pollfd fds[] = { { self->finish_event, POLLIN }, { pidfd, POLLIN } };

  while (poll (fds, G_N_ELEMENTS (fds), pidfd >= 0 ? -1 : UNWATCHED_POLL_MS) <= 0 &&
         !gprof_process_exit_is_gone (self->first))
    ;
}

static int
compare_members (gconstpointer a, gconstpointer b, gpointer data)
{
  const Member *one = a, *other = b;
  pid_t first = ((GprofCollector *) data)->first;

  if ((one->pid == first) != (other->pid == first))
    return one->pid == first ? -1 : 1;
  return one->arrival < other->arrival ? -1 : 1;
}

static void
note_missing (GprofRecording *recording, const char *key, const char *text, guint64 count, guint64 bytes)
{
  if (count > 0)
    gprof_recording_add_note (recording, &(GprofNote){ GPROF_NOTE_LOST_RECORDS, 0, key, text, count, bytes });
}

/* Only /proc tells a process the offset of its time namespace. */
static gboolean
has_other_clock (GprofCollector *self, const GprofRingHeader *header)
{
  return header->start_time > gprof_now () ||
         (header->start_time != 0 && (header->warnings >> GPROF_WARNING_NO_PROC & 1) != 0 &&
          header->start_time < self->creation_time - CLOCK_TOLERANCE);
}

void
gprof_collector_copy (GprofCollector *self, GprofRecording *recording, gint64 since, gint64 until)
{
  g_autoptr (GMutexLocker) locker = catch_up (self);
  g_autoptr (GList) members = g_list_sort_with_data (
      g_list_concat (g_list_copy (self->live.head), g_list_copy (self->dead.head)), compare_members, self);
  GHashTableIter faults;
  gpointer fault, count;
  guint n_shifted = 0;

  for (GList *link = members; link != NULL; link = link->next)
    {
      Member *member = link->data;
      g_autoptr (GprofRingCopy) ring = member->copy != NULL
                                           ? gprof_ring_copy_ref (member->copy)
                                           : copy_ring (member, gprof_recording_get_from (recording), until);

      if (has_other_clock (self, &ring->header))
        n_shifted++;
      else if (gprof_ring_copy_get_end (ring) >= since && ring->header.start_time <= until)
        gprof_recording_add_ring (recording, ring);
    }

  note_missing (recording, "processes-dropped",
                "The rings of dead processes passed their budget of 64 MiB, so the oldest were dropped.",
                self->n_dropped, self->dropped_size);
  for (g_hash_table_iter_init (&faults, self->faults); g_hash_table_iter_next (&faults, &fault, &count);)
    {
      g_autofree char *text = g_strdup_printf ("A process was skipped: %s.", (char *) fault);

      note_missing (recording, "processes-skipped", text, GPOINTER_TO_UINT (count), 0);
    }
  note_missing (
      recording, "processes-skipped",
      "A process was skipped: its clock is shifted, as in a time namespace, and without /proc it could "
      "not learn by how much.",
      n_shifted, 0);
  note_missing (recording, "processes-skipped", "A process was skipped for yet another reason.",
                self->n_other_faults, 0);
}

GprofCollectorNews
gprof_collector_get_news (GprofCollector *self)
{
  g_autoptr (GMutexLocker) locker = catch_up (self);

  self->news.is_learning = FALSE;
  for (GList *link = self->live.head; link != NULL; link = link->next)
    read_news (self, link->data, &((Member *) link->data)->view.tables->header);
  self->news.has_first = self->first_arrival != 0;
  return self->news;
}

void
gprof_collector_forget_before (GprofCollector *self, gint64 since)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  for (GList *link = self->dead.head, *next; link != NULL; link = next)
    {
      next = link->next;
      if (gprof_ring_copy_get_end (((Member *) link->data)->copy) < since)
        free_dead (self, link);
    }
  if (self->dropped_until < since)
    self->n_dropped = self->dropped_size = 0;
}

gsize
gprof_collector_get_size (GprofCollector *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  return self->dead_size;
}
