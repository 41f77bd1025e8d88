/* Samples another process in rounds. A thread that has not run since the last costs one read of /proc. The
 * others are copied by a pool of our threads, since any of them may be slow to stop, and then unwound here.
 */

#include "gprof-sampler-private.h"

#include <glib/gi18n-lib.h>

#include "gather/processes/gprof-process-exit-private.h"
#include "gather/rings/gprof-decoder-private.h"
#include "gprof-access-private.h"
#include "gprof-error.h"
#include "gprof-remote-profile-private.h"
#include "gprof-remote-waits-private.h"
#include "gprof-unwind-copy-private.h"
#include "libgprof/recorder/gprof-probes.h"

#define MAX_COPIERS 16
/* Unwinding waits this long for the round's copies, so as not to take the CPU from one that has a thread
 * stopped. */
#define COPY_PATIENCE (2 * GPROF_MS)
#define SETTLE_PATIENCE (250 * GPROF_MS)
/* A thread that has woken and has no CPU yet looks like one that sleeps on, but for another read. */
#define WAKE_CHECK_ROUNDS 8

typedef struct
{
  GprofThread row; /* with times on the monotonic clock */
  char name[64];
  pid_t inner_tid;
  GprofTimeline *timeline;
  guint listed_round;
  gboolean is_being_copied;
  gint64 cpu; /* at the last round */

  /* From the last copy. */
  GprofThreadClocks clocks;
  guint64 n_sleeps;
  gboolean is_asleep;
  gboolean is_in_turn;
  GprofRemoteWait wait;
} Thread;

struct _GprofSampler
{
  GprofRemoteProcess process;
  GprofTimelineContext context;
  guint round;
  gint64 round_start;
  gint64 last_round_start;
  gint64 last_own_cpu;

  GPtrArray *threads;
  GHashTable *live_threads; /* by id */
  Thread *unseen;           /* stands for those that ended before a round had seen their last work */
  clockid_t cpu_clock;
  gint64 accounted_cpu;

  GThreadPool *copiers;
  GAsyncQueue *copies;
  guint n_pending;

  /* Until the next exec. */
  GprofAddressSpace *space;
  GprofUnwinder *unwinder;
  gint64 space_start;
  guint version;
  gboolean is_identified;
  GprofRemoteLoop loop;
  GprofWaitCode wait_code;
};

static gboolean
has_probe (const GprofSampler *self, GprofProbeId id)
{
  return self->process.probes >> id & 1;
}

static void
thread_free (gpointer data)
{
  gprof_timeline_free (((Thread *) data)->timeline);
  g_free (data);
}

static Thread *
add_thread (GprofSampler *self, pid_t tid, gint64 start, const GprofThreadClocks *clocks)
{
  Thread *thread = g_new0 (Thread, 1);

  thread->row = (GprofThread){ thread->name, 0, tid, tid == self->process.pid && self->round == 1, start };
  thread->timeline = gprof_timeline_new (&self->context, start, clocks->cpu, clocks->run_delay);
  thread->cpu = clocks->cpu;
  g_ptr_array_add (self->threads, thread);
  return thread;
}

static void
end_thread (GprofSampler *self, Thread *thread)
{
  if (thread->row.has_ended)
    return;
  thread->row.has_ended = TRUE;
  thread->row.end = gprof_now ();
  gprof_timeline_settle_cpu (thread->timeline, thread->row.end, thread->cpu);
  gprof_timeline_end (thread->timeline, thread->row.end, TRUE);
}

static void
find_code (GprofSampler *self)
{
  if (self->version == gprof_address_space_get_version (self->space))
    return;
  self->version = gprof_address_space_get_version (self->space);
  gprof_remote_loop_find (&self->loop, self->space);
  gprof_wait_code_find (&self->wait_code, self->space);
  if (has_probe (self, GPROF_PROBE_PYTHON) && self->process.python != GPROF_PYTHON_READABLE)
    self->process.python = gprof_remote_python_find (self->space);
}

/* Without a new one, the old one stays for the copies that are yet to be unwound. */
static gboolean
open_address_space (GprofSampler *self)
{
  GprofAddressSpace *space = gprof_address_space_new (self->process.pid);

  if (space == NULL)
    return FALSE;
  g_clear_pointer (&self->unwinder, gprof_unwinder_free);
  g_clear_pointer (&self->space, gprof_address_space_free);
  self->space = space;
  self->unwinder = gprof_unwinder_new (space);
  self->space_start = gprof_now ();
  self->loop = (GprofRemoteLoop){ 0 };
  self->process.python = GPROF_PYTHON_ABSENT;
  self->is_identified = gprof_remote_process_identify (&self->process);
  find_code (self);
  return TRUE;
}

/* Gives the holder the id and name that we know it by. One that we do not know is of another process. */
static const GprofAwaited *
translate_holder (GprofSampler *self, const GprofAwaited *awaited, GprofAwaited *result)
{
  GHashTableIter iter;
  const Thread *thread;

  *result = *awaited;
  result->holder = 0;
  g_hash_table_iter_init (&iter, self->live_threads);
  while (awaited->holder != 0 && g_hash_table_iter_next (&iter, NULL, (gpointer *) &thread))
    if (thread->inner_tid == awaited->holder)
      {
        result->holder = thread->row.tid;
        g_strlcpy (result->name, thread->name, sizeof result->name);
      }
  return result;
}

static void
extend_wait (GprofSampler *self, Thread *thread)
{
  if (has_probe (self, GPROF_PROBE_WAITS))
    gprof_remote_wait_update (&thread->wait, &self->wait_code, self->process.pid, thread->row.tid,
                              thread->is_in_turn);
  gprof_timeline_extend (thread->timeline, gprof_now (),
                         translate_holder (self, &thread->wait.awaited, &(GprofAwaited){ 0 }));
}

static guint32
add_stack (GprofSampler *self, const GprofThreadCopy *copy, const GprofRemoteStack *native)
{
  GprofBuilder *builder = self->context.builder;
  guint32 stack = GPROF_NONE;

  if (!native->is_whole)
    {
      gboolean is_too_deep = copy->is_stack_cut || native->depth == GPROF_MAX_DEPTH;

      ++*(is_too_deep ? &self->process.n_too_deep : &self->process.n_incomplete);
      stack = gprof_builder_add_stack (
          builder, stack,
          gprof_builder_add_named_frame (builder, GPROF_FUNCTION_CUT,
                                         is_too_deep ? "[truncated]" : "[incomplete]"));
    }
  for (guint i = native->depth; i-- > 0;)
    {
      const GprofRemoteFrame *frame = &native->frames[i];

      stack = gprof_builder_add_stack (builder, stack,
                                       gprof_module_add_frame (frame->module, builder, frame->address));
      stack = gprof_python_copy_push_frames (copy->python, builder, stack, frame->sp);
    }
  return stack;
}

static void
count_stop (GprofRemoteProcess *process, guint64 time)
{
  process->stop_min = process->n_stops++ == 0 ? time : MIN (process->stop_min, time);
  process->stop_max = MAX (process->stop_max, time);
  process->stop_total += time;
}

static void
read_stack (GprofSampler *self, Thread *thread, GprofThreadCopy *copy, GprofRemoteObservation *seen)
{
  GprofRemoteStack native = gprof_unwind_copy (self->unwinder, copy);
  pid_t gil_holder = gprof_python_copy_get_gil_holder (copy->python);

  find_code (self);
  gprof_wait_code_complete_call (&self->wait_code, &copy->call, &native);
  /* One that is just entering or leaving a wait has used its CPU time elsewhere. */
  if (seen->is_running && seen->has_slept && gprof_call_is_wait (&copy->call))
    seen->is_running = FALSE;
  seen->stack = add_stack (self, copy, &native);
  if (copy->reads_loop)
    seen->loop = gprof_remote_loop_locate (&self->loop, &copy->loop, &native,
                                           gprof_call_is_poll (&copy->call) ? &copy->call : NULL,
                                           self->context.builder);
  /* A stop is nobody's stall. */
  if (seen->is_stopped)
    seen->loop.place = GPROF_LOOP_OUTSIDE;
  if (seen->is_running || seen->is_stopped)
    return;

  seen->system_call = gprof_name_system_call (copy->call.number);
  thread->wait = (GprofRemoteWait){ copy->call, gil_holder != 0 || seen->loop.place == GPROF_LOOP_IDLE };
  if (gil_holder != 0 && seen->loop.place == GPROF_LOOP_IN_TURN && has_probe (self, GPROF_PROBE_WAITS))
    thread->wait.awaited = (GprofAwaited){ GPROF_AWAITED_GIL, gil_holder };
}

static void
use_copy (GprofSampler *self, GprofThreadCopy *copy)
{
  Thread *thread = g_hash_table_lookup (self->live_threads, GINT_TO_POINTER (copy->tid));
  GprofRemoteObservation seen = { copy->time,
                                  copy->clocks.cpu,
                                  copy->clocks.run_delay,
                                  thread->inner_tid != 0 && copy->n_sleeps != thread->n_sleeps,
                                  copy->result == GPROF_COPY_RUNNING || copy->result == GPROF_COPY_REFUSED,
                                  copy->result == GPROF_COPY_STOPPED,
                                  GPROF_NONE };

  thread->is_being_copied = thread->is_asleep = FALSE;
  if (copy->inner_tid != 0)
    g_strlcpy (thread->name, copy->name, sizeof thread->name);
  /* After an exec, another thread may go on under the first one's id. */
  if (copy->result == GPROF_COPY_ENDED && !thread->row.is_main)
    end_thread (self, thread);
  if (copy->result == GPROF_COPY_ENDED || copy->result == GPROF_COPY_MISSED || copy->time < self->space_start)
    return;

  thread->inner_tid = copy->inner_tid;
  thread->clocks = copy->clocks;
  thread->n_sleeps = copy->n_sleeps + (copy->result == GPROF_COPY_RUNNING);
  thread->is_asleep = !seen.is_running;
  thread->wait = (GprofRemoteWait){ .is_described = TRUE };
  if (copy->result == GPROF_COPY_RUNNING)
    count_stop (&self->process, copy->stop_time);
  if (copy->result == GPROF_COPY_REFUSED)
    self->process.n_refused++;
  else
    read_stack (self, thread, copy, &seen);

  thread->is_in_turn = seen.loop.place == GPROF_LOOP_IN_TURN;
  gprof_timeline_observe (thread->timeline, &seen,
                          thread->wait.awaited.kind != GPROF_AWAITED_NOTHING
                              ? translate_holder (self, &thread->wait.awaited, &(GprofAwaited){ 0 })
                              : NULL);
}

static void
collect_copies (GprofSampler *self, gint64 patience)
{
  g_autoptr (GPtrArray) copies = g_ptr_array_new_with_free_func ((GDestroyNotify) gprof_thread_copy_free);
  gint64 deadline = gprof_now () + patience;

  for (GprofThreadCopy *copy;
       self->n_pending > 0 &&
       (copy = g_async_queue_timeout_pop (self->copies, MAX (deadline - gprof_now (), 0) / GPROF_US)) != NULL;
       self->n_pending--)
    g_ptr_array_add (copies, copy);
  for (guint i = 0; i < copies->len; i++)
    use_copy (self, copies->pdata[i]);
}

/* It may outlast the sampler, so it has a reference to the queue. */
static void
take_copy (gpointer copy, gpointer copies)
{
  gprof_thread_copy_take (copy);
  g_async_queue_push (copies, copy);
  g_async_queue_unref (copies);
}

static void
request_copy (GprofSampler *self, Thread *thread)
{
  GprofThreadCopy *copy = g_new0 (GprofThreadCopy, 1);

  copy->pid = self->process.pid;
  copy->tid = thread->row.tid;
  copy->reads_loop = thread->row.is_main;
  copy->reads_python = self->process.python == GPROF_PYTHON_READABLE;
  copy->loop = (GprofLoopCopy){ self->loop.record_address, self->loop.context_address };
  thread->is_being_copied = TRUE;
  self->n_pending++;
  g_async_queue_ref (self->copies);
  g_thread_pool_push (self->copiers, copy, NULL);
}

static Thread *
meet_thread (GprofSampler *self, pid_t tid, const GprofThreadClocks *clocks)
{
  /* A later one was born since the last round, and all of its time counts. */
  gint64 birth = MAX (self->last_round_start, self->round_start - clocks->cpu - clocks->run_delay);
  Thread *thread = self->round == 1 ? add_thread (self, tid, self->round_start, clocks)
                                    : add_thread (self, tid, birth, &(GprofThreadClocks){ 0 });

  g_hash_table_insert (self->live_threads, GINT_TO_POINTER (tid), thread);
  return thread;
}

static void
visit_thread (int32_t tid, void *data)
{
  GprofSampler *self = data;
  Thread *thread = g_hash_table_lookup (self->live_threads, GINT_TO_POINTER (tid));
  GprofThreadClocks clocks;

  if (!gprof_thread_clocks_read (self->process.pid, tid, &clocks))
    return;

  thread = thread ?: meet_thread (self, tid, &clocks);
  thread->listed_round = self->round;
  self->accounted_cpu += clocks.cpu - thread->cpu;
  thread->cpu = clocks.cpu;
  if (thread->is_being_copied || thread->row.has_ended)
    return;

  if (thread->is_asleep && clocks.n_runs == thread->clocks.n_runs && clocks.cpu == thread->clocks.cpu &&
      !(self->round % WAKE_CHECK_ROUNDS == 0 && gprof_thread_is_runnable (self->process.pid, tid)))
    extend_wait (self, thread);
  else
    request_copy (self, thread);
}

static gboolean
remove_if_gone (gpointer tid, gpointer value, gpointer data)
{
  GprofSampler *self = data;
  Thread *thread = value;

  if (thread->listed_round == self->round || thread->is_being_copied)
    return FALSE;
  end_thread (self, thread);
  return TRUE;
}

/* The process's clock read CPU before its threads' did, so whatever it is ahead of them is of others. */
static void
account_for_unseen (GprofSampler *self, gint64 cpu)
{
  if (self->round == 1)
    self->accounted_cpu = gprof_read_clock (self->cpu_clock);
  if (cpu - self->accounted_cpu < GPROF_MS)
    return;

  if (self->unseen == NULL)
    {
      self->unseen = add_thread (self, 0, self->context.origin, &(GprofThreadClocks){ 0 });
      self->unseen->row.name = "[other threads]";
      self->unseen->row.unsampled = "they ended before a sample had seen this time";
    }
  gprof_timeline_add_unsampled (self->unseen->timeline, self->round_start, cpu - self->accounted_cpu);
  self->accounted_cpu = cpu;
}

gint64
gprof_sampler_run_round (GprofSampler *self)
{
  g_autofree char *folder = g_strdup_printf ("/proc/%d/task", self->process.pid);

  if (!gprof_address_space_begin_round (self->space) && !open_address_space (self) &&
      gprof_find_live_thread (self->process.pid) == 0)
    return 0;
  if (!self->is_identified)
    self->is_identified = gprof_remote_process_identify (&self->process);

  self->last_round_start = self->round_start;
  self->round_start = gprof_now ();
  if (++self->round == 1)
    self->context.origin = self->round_start;

  gint64 cpu = gprof_read_clock (self->cpu_clock);
  gprof_proc_list (folder, visit_thread, self);
  g_hash_table_foreach_remove (self->live_threads, remove_if_gone, self);
  account_for_unseen (self, cpu);
  collect_copies (self, MIN (COPY_PATIENCE, self->context.interval));

  /* Very many threads get fewer rounds, not all of a CPU. Uneven steps meet no work in the same phase. */
  gint64 own_cpu = gprof_read_clock (CLOCK_PROCESS_CPUTIME_ID), cost = own_cpu - self->last_own_cpu;
  self->last_own_cpu = own_cpu;
  return self->round_start +
         MAX ((gint64) (self->context.interval * g_random_double_range (0.75, 1.25)), 2 * cost);
}

gboolean
gprof_sampler_settle (GprofSampler *self)
{
  collect_copies (self, SETTLE_PATIENCE);
  return self->n_pending == 0;
}

gint64
gprof_sampler_measure_turn (GprofSampler *self)
{
  const Thread *main_thread = g_hash_table_lookup (self->live_threads, GINT_TO_POINTER (self->process.pid));

  return main_thread != NULL ? gprof_timeline_measure_turn (main_thread->timeline) : 0;
}

GStrv
gprof_sampler_list_debug_dirs (GprofSampler *self)
{
  g_autoptr (GStrvBuilder) folders = g_strv_builder_new ();
  g_autofree char *app = g_strdup_printf ("/proc/%d/root/app/lib/debug", self->process.pid);
  g_autofree char *runtime = g_strdup_printf ("/proc/%d/root/usr/lib/debug", self->process.pid);

  if (self->process.flatpak_id != NULL && !self->process.has_ended)
    g_strv_builder_add_many (folders, app, runtime, NULL);
  return g_strv_builder_end (folders);
}

GprofSampler *
gprof_sampler_new (pid_t pid, const GprofSettings *settings, GError **error)
{
  if (!gprof_check_access (pid, error))
    return NULL;

  g_autoptr (GprofSampler) self = g_new0 (GprofSampler, 1);
  self->process = (GprofRemoteProcess){ pid, .probes = settings->probes };
  self->context =
      (GprofTimelineContext){ gprof_builder_new (), 0, settings->interval, settings->stall_threshold };
  self->threads = g_ptr_array_new_with_free_func (thread_free);
  self->live_threads = g_hash_table_new (NULL, NULL);
  self->copies = g_async_queue_new_full ((GDestroyNotify) gprof_thread_copy_free);
  self->copiers = g_thread_pool_new (take_copy, self->copies, MAX_COPIERS, FALSE, NULL);
  if (clock_getcpuclockid (pid, &self->cpu_clock) != 0 || !open_address_space (self))
    {
      g_set_error (error, GPROF_ERROR, GPROF_ERROR_FAILED, _ ("Process %d has ended"), pid);
      return NULL;
    }
  self->last_own_cpu = gprof_read_clock (CLOCK_PROCESS_CPUTIME_ID);
  return g_steal_pointer (&self);
}

void
gprof_sampler_free (GprofSampler *self)
{
  /* A thread that has yet to stop is let go when it does, or when we exit. */
  g_thread_pool_free (self->copiers, FALSE, FALSE);
  g_async_queue_unref (self->copies);
  g_clear_pointer (&self->unwinder, gprof_unwinder_free);
  g_clear_pointer (&self->space, gprof_address_space_free);
  g_hash_table_unref (self->live_threads);
  g_ptr_array_unref (self->threads);
  gprof_builder_free (self->context.builder);
  gprof_remote_process_clear (&self->process);
  g_free (self);
}

/* While a copy is pending, a tracer's stop may be our own. */
static gboolean
is_stopped (const GprofSampler *self, pid_t tid)
{
  char state = gprof_read_process_state (tid);

  return state == 'T' || (state == 't' && self->n_pending == 0);
}

GprofRecording *
gprof_sampler_finish (GprofSampler *self, int pidfd, GError **error)
{
  GprofRemoteProcess *process = &self->process;
  gint64 origin = self->context.origin;

  gprof_sampler_settle (self);
  if (self->threads->len == 0)
    {
      g_set_error (error, GPROF_ERROR, GPROF_ERROR_FAILED, _ ("Process %d has ended"), process->pid);
      return NULL;
    }

  pid_t live_thread = gprof_find_live_thread (process->pid);
  process->has_ended = live_thread == 0;
  process->wait_status = process->has_ended ? gprof_process_exit_read_status (pidfd, process->pid) : -1;
  process->is_stopped = !process->has_ended && is_stopped (self, live_thread);
  process->has_loop = self->loop.context_address != 0;
  process->end = gprof_now ();
  gprof_remote_process_add_row (process, &self->context);

  for (guint i = 0; i < self->threads->len; i++)
    {
      const Thread *thread = self->threads->pdata[i];
      GprofThread row = thread->row;

      /* A process that is killed while frozen leaves its stall unfinished. */
      if (!row.has_ended)
        gprof_timeline_end (thread->timeline, row.end = process->end, FALSE);
      row.start -= origin;
      row.end -= origin;
      gprof_builder_add_thread (self->context.builder, &row);
    }
  for (guint i = 0; i < self->threads->len; i++)
    gprof_timeline_write (((Thread *) self->threads->pdata[i])->timeline, i);

  GprofProfile *profile = gprof_remote_process_finish (process, &self->context);
  return profile != NULL ? gprof_recording_new_take_profile (profile) : gprof_fail_for_memory (error);
}
