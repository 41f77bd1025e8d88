/* Starts, pauses and stops the recorder, and carries it through fork and exit. */

#include "gprof-recorder.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <unistd.h>

#include "gprof-at-fork.h"
#include "gprof-events.h"
#include "gprof-handoff.h"
#include "gprof-own-threads.h"
#include "gprof-probes.h"
#include "gprof-proc.h"
#include "gprof-ring.h"
#include "gprof-settings.h"
#include "gprof-startup.h"
#include "gprof-threads.h"
#include "gprof-ticks.h"
#include "gprof-time.h"
#include "gprof-usage.h"
#include "gprof-walk-setup.h"
#include "gprof-watcher.h"
#include "signal/gprof-handler.h"
#include "signal/gprof-strings.h"
#include "signal/gprof-unwind-stack.h"

#define WRITER_TIMEOUT (2 * GPROF_SECOND)
#define FORK_TIMEOUT GPROF_SECOND

_Atomic int gprof_recorder_is_recording;

/* Guards all below. A reader holds it too, for as long as its copy takes. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static GPROF_THREAD_LOCAL bool holds_mutex;
static GPROF_THREAD_LOCAL int saved_cancel_state;

static _Atomic GprofRecorderState state;
static _Atomic int *_Atomic mirror;
static GprofSettings settings;
static GprofFailure last_failure;
static bool main_has_exited;
static unsigned n_full_requests;

/* The metadata has its own, so that the main thread never waits for a reader. */
static pthread_mutex_t metadata_mutex = PTHREAD_MUTEX_INITIALIZER;

static GPROF_THREAD_LOCAL bool reserved_unwind_stack;

static void
lock (void)
{
  pthread_setcancelstate (PTHREAD_CANCEL_DISABLE, &saved_cancel_state);
  holds_mutex = true;
  pthread_mutex_lock (&mutex);
}

static void
unlock (void)
{
  pthread_mutex_unlock (&mutex);
  holds_mutex = false;
  pthread_setcancelstate (saved_cancel_state, NULL);
}

static void
set_state (GprofRecorderState new_state)
{
  _Atomic int *flag = atomic_load (&mirror);

  atomic_store (&state, new_state);
  atomic_store (&gprof_recorder_is_recording, new_state == GPROF_RECORDER_RECORDING);
  if (flag != NULL)
    atomic_store (flag, new_state == GPROF_RECORDER_RECORDING);
  if (gprof_ring != NULL)
    gprof_probes_switch (gprof_settings_get_probes (&settings), new_state == GPROF_RECORDER_RECORDING);
}

void
gprof_recorder_mirror (int *flag)
{
  atomic_store (&mirror, (_Atomic int *) flag);
  atomic_store ((_Atomic int *) flag, atomic_load (&gprof_recorder_is_recording));
}

GprofRecorderState
gprof_recorder_get_state (void)
{
  return atomic_load (&state);
}

/* Whether a signal handler has interrupted us on this thread, so that taking the lock could wait for ever. */
static bool
is_interrupted (void)
{
  return holds_mutex || gprof_threads_is_locked_here ();
}

GprofFailure
gprof_recorder_get_failure (void)
{
  if (is_interrupted ())
    return (GprofFailure){ "a signal handler interrupted the profiler, and called exit", 0 };

  lock ();
  GprofFailure failure = last_failure;
  unlock ();
  return failure;
}

static void
update_full (void)
{
  bool is_full = settings.mode == GPROF_MODE_FULL || n_full_requests > 0;

  if (is_full != (gprof_load (&gprof_ring->header.full_since) != 0))
    gprof_threads_set_full (is_full);
}

static void
begin_sampling (bool is_fresh, bool with_watcher)
{
  bool has_proc = gprof_proc_is_ours ();

  if (!has_proc)
    gprof_ring_warn (GPROF_WARNING_NO_PROC);
  update_full ();
  gprof_release (&gprof_sampling.enabled, true);
  gprof_threads_begin (is_fresh, has_proc);
  set_state (GPROF_RECORDER_RECORDING);
  if (is_fresh)
    gprof_probes_call (GPROF_HOOK_OPEN, &settings);
  if (with_watcher && has_proc && !main_has_exited)
    gprof_watcher_start ();
  else if (has_proc)
    gprof_ring_warn (GPROF_WARNING_NO_WATCHER);
}

static void
end_sampling (GprofRecorderState new_state, bool is_exiting)
{
  GprofRecorderState old_state = atomic_load (&state);

  set_state (new_state);
  if (old_state != GPROF_RECORDER_RECORDING)
    return;
  gprof_watcher_stop ();
  gprof_threads_end (is_exiting);
  gprof_release (&gprof_sampling.enabled, false);
}

/* Leaves an empty ring with its writer open. On failure the old recording is untouched. */
static GprofFailure
empty_ring (const GprofSettings *wanted)
{
  GprofTickSource source;
  GprofFailure failure = gprof_ticks_set_up (wanted, &source);

  if (failure.message != NULL)
    return failure;
  if (gprof_writer != NULL && !gprof_ring_writer_close (gprof_writer, WRITER_TIMEOUT))
    return (GprofFailure){ GPROF_MESSAGE ("A thread is stuck in the middle of a marker"), 0 };

  gprof_probes_call (GPROF_HOOK_CLOSE, NULL);
  gprof_time_find_offsets ();
  pthread_mutex_lock (&metadata_mutex);
  failure = gprof_ring_prepare (wanted->buffer_size,
                                (gprof_settings_get_probes (wanted) >> GPROF_PROBE_HEAP & 1) != 0);
  pthread_mutex_unlock (&metadata_mutex);
  if (failure.message == NULL)
    {
      GprofRingHeader *header = &gprof_ring->header;

      settings = *wanted;
      header->tick_source = source;
      header->executable = gprof_strings_add (gprof_walk_get_program (), PATH_MAX, GPROF_STRING_PATH);
      header->interval = settings.interval;
      header->stall_threshold = settings.stall_threshold;
      header->suspended = gprof_time_read_suspended ();
      header->own_cpu = 0;
      header->start_time = gprof_now ();
      header->mode = settings.mode;
      header->full_since = header->last_round = header->round_delay = 0;
      header->exec_time = header->cpu_before_start = 0;
      gprof_store (&header->stop_time, 0);
      gprof_store (&header->pause_time, 0);
      gprof_store (&header->has_loop, false);
      gprof_usage_reset ();
    }
  gprof_ring_open_writer ();
  return failure;
}

static bool
is_started (void)
{
  return atomic_load (&state) == GPROF_RECORDER_RECORDING || atomic_load (&state) == GPROF_RECORDER_PAUSED;
}

GprofFailure
gprof_recorder_start (const GprofSettings *wanted)
{
  GprofFailure failure = gprof_walk_set_up ();

  lock ();
  bool is_fresh = failure.message == NULL && !is_started ();
  if (is_fresh)
    {
      failure = empty_ring (wanted);
      if (failure.message == NULL)
        {
          gprof_startup_describe (gprof_ring);
          begin_sampling (true, true);
        }
    }
  last_failure = failure;
  unlock ();
  if (is_fresh && failure.message == NULL)
    gprof_probes_call (GPROF_HOOK_START, NULL);
  return failure;
}

static void
end_pause (void)
{
  int64_t start = atomic_exchange (&gprof_ring->header.pause_time, 0);

  if (start != 0)
    gprof_events_write (&(GprofEvent){ GPROF_SHAPE_SPAN, GPROF_CATEGORY_PROFILER, GPROF_NAME_PAUSED, start,
                                       gprof_now (), .on_main_thread = true });
}

static void
stop (bool is_exiting)
{
  if (!is_started ())
    return;
  end_sampling (GPROF_RECORDER_STOPPED, is_exiting);
  gprof_probes_call (GPROF_HOOK_CLOSE, NULL);
  end_pause ();
  gprof_usage_measure_recorder ();
  gprof_release (&gprof_ring->header.stop_time, gprof_now ());
}

GprofFailure
gprof_recorder_stop (void)
{
  lock ();
  stop (false);
  unlock ();
  return GPROF_SUCCESS;
}

static GprofFailure
change_pause (GprofRecorderState wanted)
{
  lock ();
  bool is_possible = is_started ();
  if (is_possible && atomic_load (&state) != wanted && wanted == GPROF_RECORDER_PAUSED)
    {
      end_sampling (GPROF_RECORDER_PAUSED, false);
      gprof_store (&gprof_ring->header.pause_time, gprof_now ());
    }
  else if (is_possible && atomic_load (&state) != wanted)
    {
      end_pause ();
      begin_sampling (false, true);
    }
  unlock ();
  return (GprofFailure){ is_possible ? NULL : GPROF_MESSAGE ("The profiler is not running; start it first"),
                         0 };
}

GprofFailure
gprof_recorder_pause (void)
{
  return change_pause (GPROF_RECORDER_PAUSED);
}

GprofFailure
gprof_recorder_resume (void)
{
  return change_pause (GPROF_RECORDER_RECORDING);
}

void
gprof_recorder_clear (void)
{
  lock ();
  GprofRecorderState old_state = atomic_load (&state);
  if (old_state != GPROF_RECORDER_DORMANT)
    {
      end_sampling (GPROF_RECORDER_PAUSED, false);
      begin_sampling (empty_ring (&settings).message == NULL, old_state == GPROF_RECORDER_RECORDING);
      if (old_state != GPROF_RECORDER_RECORDING)
        {
          end_sampling (old_state, false);
          /* No time has gone unwatched. */
          gprof_ring_unwarn (GPROF_WARNING_NO_WATCHER);
          gprof_store (old_state == GPROF_RECORDER_PAUSED ? &gprof_ring->header.pause_time
                                                          : &gprof_ring->header.stop_time,
                       gprof_now ());
        }
    }
  unlock ();
}

bool
gprof_recorder_finish (int status)
{
  /* exit may be called from a signal handler that interrupted us, or from a child that shares our memory. */
  if (atomic_load (&state) == GPROF_RECORDER_DORMANT || gprof_ring->header.pid != getpid ())
    return false;
  gprof_store (&gprof_ring->header.exit_status, (status & 0xff) + 1);
  if (is_interrupted ())
    return false;

  lock ();
  stop (true);
  unlock ();
  return true;
}

void
gprof_recorder_hold (void)
{
  atomic_fetch_add (&gprof_sampling.n_holds, 1);
}

void
gprof_recorder_release (void)
{
  atomic_fetch_sub (&gprof_sampling.n_holds, 1);
}

static void
count_full_request (int change)
{
  lock ();
  /* A forked child has forgotten its parent's. */
  n_full_requests = GPROF_MAX ((int) n_full_requests + change, 0);
  if (atomic_load (&state) == GPROF_RECORDER_RECORDING && settings.mode != GPROF_MODE_FULL)
    {
      update_full ();
      gprof_watcher_catch_up ();
    }
  unlock ();
}

void
gprof_recorder_begin_full (void)
{
  count_full_request (1);
}

void
gprof_recorder_end_full (void)
{
  count_full_request (-1);
}

void
gprof_recorder_set_metadata (const char *text, size_t length)
{
  pthread_mutex_lock (&metadata_mutex);
  if (atomic_load (&state) != GPROF_RECORDER_DORMANT && length <= sizeof gprof_ring->metadata.text)
    {
      gprof_sequence_begin (&gprof_ring->metadata.sequence);
      memcpy (gprof_ring->metadata.text, text, length);
      gprof_ring->metadata.length = length;
      gprof_sequence_end (&gprof_ring->metadata.sequence);
    }
  pthread_mutex_unlock (&metadata_mutex);
}

bool
gprof_recorder_begin_reading (GprofRingView *view)
{
  lock ();
  if (atomic_load (&state) == GPROF_RECORDER_DORMANT)
    {
      unlock ();
      return false;
    }
  gprof_probes_call (GPROF_HOOK_FLUSH, NULL);
  if (gprof_load (&gprof_ring->header.full_since) == 0 ||
      gprof_load (&gprof_ring->header.round_delay) > GPROF_SECOND)
    gprof_watcher_catch_up ();
  gprof_threads_refresh_names ();
  gprof_usage_measure_recorder ();
  *view = gprof_ring_get_view ();
  return true;
}

void
gprof_recorder_end_reading (void)
{
  unlock ();
}

const GprofRingHeader *
gprof_recorder_get_header (void)
{
  return atomic_load (&state) != GPROF_RECORDER_DORMANT ? &gprof_ring->header : NULL;
}

void
gprof_recorder_measure (void)
{
  if (atomic_load (&state) != GPROF_RECORDER_DORMANT)
    gprof_usage_measure_recorder ();
}

bool
gprof_recorder_wants_new_thread (void)
{
  return gprof_load (&gprof_recorder_is_recording) && !gprof_is_starting_watcher;
}

void
gprof_recorder_adopt_this_thread (void)
{
  gprof_threads_adopt ();
}

bool
gprof_recorder_arms_with_descriptor (void)
{
  return gprof_load (&gprof_ring->header.full_since) != 0 &&
         (gprof_ring->header.tick_source == GPROF_TICK_PERF || gprof_ticks_are_scarce ());
}

void
gprof_recorder_adopt_new_thread (pthread_t thread)
{
  int saved_errno = errno;
  clockid_t clock;

  /* The only way that glibc gives a thread's id away. */
  if (pthread_getcpuclockid (thread, &clock) == 0)
    gprof_threads_adopt_new (~clock >> 3);
  errno = saved_errno;
}

void
gprof_recorder_yield_signals (const sigset_t *signals)
{
  int saved_errno = errno;

  if (gprof_load (&gprof_recorder_is_recording) && signals != NULL && sigismember (signals, GPROF_SIGNAL))
    gprof_threads_disarm_self ();
  errno = saved_errno;
}

void
gprof_recorder_note_handover (const char *application_id)
{
  if (gprof_load (&gprof_recorder_is_recording))
    gprof_store (&gprof_ring->header.handed_over_to, gprof_events_keep_name (application_id));
}

bool
gprof_recorder_withdraw_watcher (void)
{
  /* A child made by a bare clone has our memory, but not our thread. */
  if (atomic_load (&state) == GPROF_RECORDER_DORMANT || gprof_ring->header.pid != getpid () || holds_mutex)
    return false;

  lock ();
  bool was_running = gprof_watcher_stop ();
  if (was_running)
    gprof_threads_await_watcher_removal ();
  unlock ();
  return was_running;
}

void
gprof_recorder_restore_watcher (void)
{
  if (!gprof_load (&gprof_recorder_is_recording) || gprof_watcher_is_running () ||
      gprof_ring->header.pid != getpid () || holds_mutex)
    return;

  lock ();
  /* The watcher has stepped aside for setns, which can change the clock. */
  gprof_time_find_offsets ();
  if (atomic_load (&state) == GPROF_RECORDER_RECORDING && !main_has_exited && gprof_proc_is_ours ())
    gprof_watcher_start ();
  unlock ();
}

static void
main_thread_exited (void)
{
  lock ();
  main_has_exited = true;
  if (gprof_watcher_stop ())
    gprof_ring_warn (GPROF_WARNING_NO_WATCHER);
  unlock ();
}

static void
before_fork (void)
{
  GprofMemory memory;

  /* The child's only thread passes for the main one, so it has to know by now where its stack is. */
  gprof_memory_init_own (&memory);
  reserved_unwind_stack = gprof_unwind_stack_reserve (FORK_TIMEOUT);
}

static void
after_fork_in_parent (void)
{
  if (reserved_unwind_stack)
    gprof_unwind_stack_unreserve ();
}

/* Other threads may have been anywhere, so all is rebuilt. No thread is started: the child may be about to
 * call unshare. Without the watcher nothing would stop perf ticks that the host starts to take for itself, so
 * the child gets timers unless perf was asked for by name. */
static void
after_fork_in_child (void)
{
  bool goes_on = atomic_load (&state) == GPROF_RECORDER_RECORDING && reserved_unwind_stack &&
                 gprof_startup_includes_children ();
  int saved_errno = errno;

  after_fork_in_parent ();
  mutex = metadata_mutex = (pthread_mutex_t) PTHREAD_MUTEX_INITIALIZER;
  main_has_exited = false;
  n_full_requests = 0;
  gprof_store (&gprof_sampling.enabled, false);
  gprof_store (&gprof_sampling.n_holds, 0);
  set_state (GPROF_RECORDER_DORMANT);
  gprof_watcher_forget ();
  gprof_threads_forget ();
  gprof_own_threads_forget ();
  gprof_ticks_forget ();
  gprof_ring_disown ();

  GprofSettings inherited = settings;
  inherited.tick = settings.tick == GPROF_TICK_PERF ? GPROF_TICK_PERF : GPROF_TICK_TIMER;
  lock ();
  if (goes_on && (last_failure = empty_ring (&inherited)).message == NULL)
    begin_sampling (true, false);
  unlock ();
  errno = saved_errno;
}

__attribute__ ((constructor)) static void
load (void)
{
  int saved_errno = errno;

  gprof_time_init ();
  gprof_threads_init (main_thread_exited);
  gprof_at_fork (before_fork, after_fork_in_parent, after_fork_in_child);
  gprof_startup_run ();
  errno = saved_errno;
}
