/* The list of the process's threads. */

#include "gprof-threads.h"

#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "gprof-account.h"
#include "gprof-loop.h"
#include "gprof-own-threads.h"
#include "gprof-proc.h"
#include "gprof-ticks.h"
#include "signal/gprof-handler.h"

#define MAX_YIELDS 100

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static GPROF_THREAD_LOCAL bool holds_mutex;
static GPROF_THREAD_LOCAL bool found_no_slot;

static pthread_key_t exit_key;
static bool has_exit_key;
static _Atomic bool main_will_join;
static void (*on_main_thread_exit) (void);

static bool is_sampling;
static bool can_read_proc;
static bool watcher_is_running;
static int32_t watcher_tid;
/* A thread that the lock's holder has just created, and that still has its mask and its name. */
static int32_t just_created_tid;
static uint32_t last_serial;
static uint32_t n_entered;

static void
lock (void)
{
  holds_mutex = true;
  pthread_mutex_lock (&mutex);
}

static void
unlock (void)
{
  pthread_mutex_unlock (&mutex);
  holds_mutex = false;
}

static GprofThreadEntry *
open_entry (GprofThread *thread)
{
  GprofThreadEntry *entry = gprof_thread_get_entry (thread);

  gprof_sequence_begin (&entry->sequence);
  return entry;
}

GprofThreadEntry *
gprof_threads_begin_edit (GprofThread *thread)
{
  lock ();
  return open_entry (thread);
}

void
gprof_threads_end_edit (GprofThreadEntry *entry)
{
  gprof_sequence_end (&entry->sequence);
  unlock ();
}

/* A clock that has gone back is that of a new thread with the same id. */
static bool
is_gone (const GprofThread *thread)
{
  return gprof_thread_read_cpu (thread) < gprof_load (&thread->account.origin);
}

static void
refresh_name (GprofThread *thread)
{
  int32_t tid = gprof_load (&thread->tid);
  char name[32] = "";

  if (tid == just_created_tid || tid == gettid ())
    prctl (PR_GET_NAME, name);
  else if (can_read_proc && gprof_proc_read_thread (tid, "comm", name, sizeof name) > 0)
    name[strlen (name) - 1] = '\0';
  else
    return;

  GprofThreadEntry *entry = open_entry (thread);
  memcpy (entry->info.name, name, sizeof entry->info.name - 1);
  gprof_sequence_end (&entry->sequence);
}

static void
stop_sampling (GprofThread *thread, bool is_ending)
{
  gprof_account_close (thread, is_ending);
  gprof_ticks_disarm (thread);
  refresh_name (thread);
}

static void
arm_unless (GprofThread *thread, GprofUnsampledReason reason)
{
  if (gprof_load (&thread->is_own))
    reason = GPROF_UNSAMPLED_OWN_THREAD;
  if (reason == GPROF_UNSAMPLED_NOT && !gprof_load (&thread->is_on_standby))
    reason = gprof_ticks_arm (thread);

  GprofThreadEntry *entry = open_entry (thread);
  entry->info.unsampled = reason;
  gprof_sequence_end (&entry->sequence);
}

static GprofUnsampledReason
find_unsampled_reason (int32_t tid)
{
  sigset_t mask;

  if (!gprof_ticks_keep_handler ())
    return GPROF_UNSAMPLED_SIGNAL_TAKEN;
  if (tid == gettid () || tid == just_created_tid
          ? pthread_sigmask (SIG_BLOCK, NULL, &mask) == 0 && sigismember (&mask, GPROF_SIGNAL)
          : can_read_proc && gprof_proc_get_signal_status (tid, GPROF_SIGNAL) != GPROF_SIGNAL_HANDLED)
    return GPROF_UNSAMPLED_SIGNAL_BLOCKED;
  return GPROF_UNSAMPLED_NOT;
}

static void
start_sampling (GprofThread *thread, bool is_new)
{
  gprof_store (&thread->loop.turn_start, 0);
  gprof_store (&thread->loop.idle, 0);
  gprof_store (&thread->loop.unseen_since, 0);
  gprof_store (&thread->loop.late_until, 0);
  gprof_account_open (thread, is_new);

  bool is_on_standby = gprof_load (&gprof_ring->header.full_since) == 0;
  gprof_store (&thread->is_on_standby, is_on_standby);
  gprof_store (&thread->loop.idle_written, is_on_standby ? gprof_now () : 0);
  arm_unless (thread,
              is_on_standby ? GPROF_UNSAMPLED_NOT : find_unsampled_reason (gprof_load (&thread->tid)));
}

static void
describe (GprofThread *thread)
{
  GprofThreadEntry *entry = open_entry (thread);

  entry->info = (GprofThreadInfo){ gprof_load (&thread->serial), gprof_load (&thread->tid), gprof_now () };
  entry->stall.start = entry->wait.duration = entry->await.start = 0;
  gprof_sequence_end (&entry->sequence);
  if (gprof_load (&gprof_ring->header.n_threads) <= gprof_thread_get_index (thread))
    gprof_release (&gprof_ring->header.n_threads, gprof_thread_get_index (thread) + 1);
  refresh_name (thread);
}

static void
free_slot (GprofThread *thread)
{
  GprofThreadEntry *entry = open_entry (thread);

  entry->info.serial = 0;
  gprof_sequence_end (&entry->sequence);
  gprof_release (&thread->tid, 0);
  n_entered--;
}

static void
retire (GprofThread *thread)
{
  GprofThreadInfo info = gprof_thread_get_entry (thread)->info;
  GprofLane *lane = gprof_lane_acquire (gprof_writer, gprof_thread_get_index (thread), MAX_YIELDS);
  int64_t now = gprof_now ();

  gprof_ticks_disarm (thread);
  gprof_account_retire (thread);
  if (lane != NULL)
    {
      /* Later than all its other records, so it is recycled after them. */
      info.end = info.end ?: now;
      gprof_thread_write (thread, lane, GPROF_RECORD_THREAD, now,
                          gprof_put_bytes (lane->body, &info, sizeof info), 0);
      gprof_lane_release (lane);
    }
  free_slot (thread);
}

/* They wrap after four billion threads, of which the first may still live. */
static uint32_t
take_serial (void)
{
  for (bool is_taken = true; is_taken;)
    {
      is_taken = ++last_serial == 0;
      GPROF_FOR_EACH_THREAD (thread)
        {
          is_taken |= gprof_load (&thread->serial) == last_serial;
        }
    }
  return last_serial;
}

static GprofThread *
enter (int32_t tid, bool is_new)
{
  GprofThread *thread = gprof_thread_find (0);
  uint32_t n_slots = gprof_load (&gprof_n_thread_slots);

  if (thread == NULL && n_slots == GPROF_MAX_THREADS)
    {
      gprof_ring_warn (GPROF_WARNING_THREADS_FULL);
      return NULL;
    }
  thread = thread ?: &gprof_threads[n_slots++];

  gprof_store (&thread->serial, take_serial ());
  gprof_store (&thread->has_exited, false);
  gprof_store (&thread->is_settled, true);
  gprof_store (&thread->is_own, gprof_own_threads_contain (tid));
  gprof_store (&thread->perf_fd, 0);
  gprof_store (&thread->labels.depth, 0);
  gprof_store (&thread->loop.n_timed, 0);
  gprof_store (&thread->loop.record, NULL);
  for (size_t i = 0; i < GPROF_LENGTH (thread->loop.contexts); i++)
    gprof_store (&thread->loop.contexts[i], NULL);
  gprof_store (&thread->account.origin, 0);
  gprof_release (&thread->tid, tid);
  gprof_release (&gprof_n_thread_slots, n_slots);
  n_entered++;
  describe (thread);
  start_sampling (thread, is_new);
  return thread;
}

static void
thread_exited (void *unused)
{
  GprofThread *thread = gprof_this_thread;

  gprof_loop_end_thread ();
  if (thread != NULL)
    {
      lock ();
      stop_sampling (thread, true);

      GprofThreadEntry *entry = open_entry (thread);
      entry->info.end = gprof_now ();
      gprof_release (&thread->has_exited, true);
      gprof_threads_end_edit (entry);
    }
  if (gettid () == getpid ())
    on_main_thread_exit ();
}

static void
see_own_exit (void)
{
  if (has_exit_key && pthread_setspecific (exit_key, &exit_key) == 0 && gettid () == getpid ())
    gprof_store (&main_will_join, true);
}

bool
gprof_threads_main_will_join (void)
{
  return gprof_load (&main_will_join);
}

bool
gprof_threads_is_locked_here (void)
{
  return holds_mutex;
}

void
gprof_threads_init (void (*main_thread_exited) (void))
{
  on_main_thread_exit = main_thread_exited;
  has_exit_key = pthread_key_create (&exit_key, thread_exited) == 0;
  see_own_exit ();
}

static GprofThread *
find_or_enter (int32_t tid, bool is_new)
{
  if (!watcher_is_running)
    GPROF_FOR_EACH_THREAD (thread)
      {
        if (gprof_load (&thread->has_exited) && is_gone (thread))
          retire (thread);
      }

  GprofThread *known = gprof_thread_find (tid);
  if (known != NULL && (gprof_load (&known->has_exited) || is_gone (known)))
    {
      /* A dead thread had our id. The watcher frees a slot whose id cannot be. */
      gprof_ticks_disarm (known);
      gprof_release (&known->tid, INT32_MAX >> 4);
      known = NULL;
    }
  /* The watcher may have found us at our start, when glibc has every signal blocked. */
  if (known != NULL && gprof_thread_get_entry (known)->info.unsampled == GPROF_UNSAMPLED_SIGNAL_BLOCKED)
    arm_unless (known, find_unsampled_reason (tid));
  return known ?: enter (tid, is_new);
}

/* The mutex is ours already if a host's signal handler has interrupted us. In a child made by a bare clone it
 * may be anybody's, and there the writer is closed. */
static bool
may_lock (void)
{
  return !holds_mutex && gprof_writer != NULL && gprof_acquire (&gprof_writer->n_lanes) != 0;
}

void
gprof_threads_adopt_new (int32_t tid)
{
  if (!may_lock ())
    return;

  lock ();
  just_created_tid = tid;
  if (is_sampling)
    find_or_enter (tid, true);
  just_created_tid = 0;
  unlock ();
}

void
gprof_threads_disarm_self (void)
{
  GprofThread *thread = may_lock () ? gprof_threads_get_current () : NULL;

  if (thread != NULL && gprof_ticks_is_armed (thread))
    gprof_threads_set_unsampled (thread, GPROF_UNSAMPLED_SIGNAL_BLOCKED);
}

void
gprof_threads_mark_self_as_own (void)
{
  GprofThread *thread = may_lock () ? gprof_threads_get_current () : NULL;

  if (thread == NULL)
    return;
  gprof_store (&thread->is_own, true);
  gprof_threads_set_unsampled (thread, GPROF_UNSAMPLED_OWN_THREAD);
}

GprofThread *
gprof_threads_adopt (void)
{
  if (found_no_slot || !may_lock ())
    return NULL;

  int saved_errno = errno;
  lock ();
  if (is_sampling)
    {
      gprof_this_thread = find_or_enter (gettid (), can_read_proc);
      found_no_slot = gprof_this_thread == NULL;
    }
  unlock ();

  see_own_exit ();
  gprof_wake_watcher ();
  errno = saved_errno;
  return gprof_this_thread;
}

static void
enter_if_new (int32_t tid, void *is_new)
{
  if (tid != watcher_tid && gprof_thread_find (tid) == NULL)
    enter (tid, *(bool *) is_new);
}

void
gprof_threads_begin (bool is_fresh, bool has_proc)
{
  lock ();
  is_sampling = true;
  can_read_proc = has_proc;
  GPROF_FOR_EACH_THREAD (thread)
    {
      bool has_ended = is_gone (thread);

      if (has_ended && is_fresh)
        free_slot (thread);
      else if (has_ended)
        retire (thread);
      else if (is_fresh)
        describe (thread);
      if (!has_ended && !gprof_load (&thread->has_exited))
        start_sampling (thread, false);
    }
  gprof_account_forget_retired ();

  gprof_this_thread = gprof_this_thread ?: find_or_enter (gettid (), false);
  if (gprof_thread_find (getpid ()) == NULL)
    enter (getpid (), false);
  if (has_proc && gprof_proc_count_threads () != n_entered)
    gprof_proc_list ("/proc/self/task", enter_if_new, &(bool){ false });
  unlock ();
  see_own_exit ();
}

void
gprof_threads_end (bool is_exiting)
{
  lock ();
  is_sampling = false;
  GPROF_FOR_EACH_THREAD (thread)
    {
      stop_sampling (thread, is_exiting && thread == gprof_this_thread);
    }
  unlock ();
}

void
gprof_threads_forget (void)
{
  mutex = (pthread_mutex_t) PTHREAD_MUTEX_INITIALIZER;
  GPROF_FOR_EACH_THREAD (thread)
    {
      gprof_store (&thread->tid, 0);
      gprof_store (&thread->timer, 0);
      gprof_store (&thread->perf_page, NULL);
    }
  gprof_store (&gprof_n_thread_slots, 0);
  gprof_this_thread = NULL;
  is_sampling = watcher_is_running = holds_mutex = found_no_slot = false;
  n_entered = watcher_tid = 0;
  see_own_exit ();
}

void
gprof_threads_set_watcher (int32_t tid, bool is_running)
{
  lock ();
  watcher_tid = tid;
  watcher_is_running = is_running;
  unlock ();
}

void
gprof_threads_await_watcher_removal (void)
{
  int64_t deadline = gprof_now () + GPROF_SECOND;

  while (tgkill (getpid (), watcher_tid, 0) == 0 && gprof_now () < deadline)
    usleep (100);
}

static void
discover_one (int32_t tid, void *found)
{
  if (tid == watcher_tid || gprof_thread_find (tid) != NULL)
    return;

  lock ();
  *(bool *) found |= gprof_thread_find (tid) == NULL && enter (tid, true) != NULL;
  unlock ();
}

bool
gprof_threads_discover (bool even_if_count_fits)
{
  bool found = false;

  lock ();
  uint32_t n_known = n_entered + 1;
  unlock ();

  if (can_read_proc && n_known <= GPROF_MAX_THREADS &&
      (even_if_count_fits || gprof_proc_count_threads () != n_known))
    gprof_proc_list ("/proc/self/task", discover_one, &found);
  else if (can_read_proc && n_known > GPROF_MAX_THREADS && gprof_proc_count_threads () > n_known)
    gprof_ring_warn (GPROF_WARNING_THREADS_FULL);
  return found;
}

void
gprof_threads_retire (GprofThread *thread)
{
  lock ();
  retire (thread);
  unlock ();
}

void
gprof_threads_refresh_name (GprofThread *thread)
{
  lock ();
  if (gprof_load (&thread->tid) != 0 && is_sampling)
    refresh_name (thread);
  unlock ();
}

void
gprof_threads_refresh_names (void)
{
  GPROF_FOR_EACH_THREAD (thread)
    {
      gprof_threads_refresh_name (thread);
    }
}

void
gprof_threads_set_unsampled (GprofThread *thread, GprofUnsampledReason reason)
{
  lock ();
  if (!gprof_load (&thread->is_settled))
    {
      gprof_ticks_disarm (thread);
      gprof_account_flush (thread);
      arm_unless (thread, reason);
    }
  unlock ();
}

static void
set_standby (GprofThread *thread, bool is_on_standby, bool arms)
{
  if (gprof_load (&thread->is_settled) || (!is_on_standby && !gprof_load (&thread->is_on_standby)))
    return;

  gprof_store (&thread->is_on_standby, is_on_standby);
  gprof_ticks_disarm (thread);
  gprof_account_flush (thread);
  gprof_store (&thread->account.has_sample, false);
  if (arms && !is_on_standby)
    arm_unless (thread, find_unsampled_reason (gprof_load (&thread->tid)));
}

void
gprof_threads_stand_by (GprofThread *thread)
{
  lock ();
  set_standby (thread, true, false);
  unlock ();
}

void
gprof_threads_end_standby (GprofThread *thread, bool arms)
{
  lock ();
  set_standby (thread, false, arms);
  unlock ();
}

void
gprof_threads_set_full (bool is_full)
{
  lock ();
  gprof_store (&gprof_ring->header.full_since, is_full ? gprof_now () : 0);
  GPROF_FOR_EACH_THREAD (thread)
    {
      set_standby (thread, !is_full, true);
    }
  unlock ();
}
