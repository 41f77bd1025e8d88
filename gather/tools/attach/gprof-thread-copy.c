/* Copies what is needed of another process's thread: from /proc if it is blocked, and else during a stop. */

#include "gprof-thread-copy-private.h"

#include <sys/syscall.h>
#include <unistd.h>

#define MAX_STACK_SIZE (1 << 20)
/* An epilogue's unwind rules still refer to what it has popped. */
#define RED_ZONE 128
#define MAX_TRIES 3

typedef struct
{
  GprofThreadCopy *copy;
  guint8 *buffer;
  guint64 descriptor;
} Job;

static long
read_file (pid_t pid, pid_t tid, const char *name, char *text, gsize size)
{
  char path[64];

  g_snprintf (path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
  return g_str_equal (name, "status") ? gprof_proc_read_status_at (path, text, size)
                                      : gprof_proc_read (path, text, size);
}

gboolean
gprof_thread_clocks_read (pid_t pid, pid_t tid, GprofThreadClocks *clocks)
{
  char text[96], *next = text;

  if (read_file (pid, tid, "schedstat", text, sizeof text) <= 0)
    return FALSE;
  clocks->cpu = g_ascii_strtoll (next, &next, 10);
  clocks->run_delay = g_ascii_strtoll (next, &next, 10);
  clocks->n_runs = g_ascii_strtoll (next, &next, 10);
  return TRUE;
}

gboolean
gprof_thread_is_runnable (pid_t pid, pid_t tid)
{
  char text[16];

  return read_file (pid, tid, "syscall", text, sizeof text) > 0 && *text == 'r';
}

/* Returns the letter of its state, or NUL. */
static char
read_status (GprofThreadCopy *self)
{
  char status[4096];

  read_file (self->pid, self->tid, "status", status, sizeof status);

  const char *state = strstr (status, "\nState:\t");
  if (state == NULL)
    return '\0';

  const char *name = status + strlen ("Name:\t");
  g_strlcpy (self->name, name, MIN (strcspn (name, "\n") + 1, sizeof self->name));
  self->inner_tid = gprof_proc_find_inner_id (status);
  self->n_sleeps = gprof_proc_find_number (status, "\nvoluntary_ctxt_switches:", 10);
  return state[strlen ("\nState:\t")];
}

/* The list of a thread's robust mutexes is in its descriptor, which glibc keeps at the top of its stack. */
static guint64
find_descriptor (pid_t tid)
{
  guint64 head;

  return syscall (SYS_get_robust_list, tid, &head, &(gsize){ 0 }) == 0 ? head : 0;
}

static void
copy_memory (const Job *job)
{
  GprofThreadCopy *self = job->copy;
  guint64 sp = self->registers[GPROF_ARCH_SP];
  gsize size = MIN (job->descriptor - sp, MAX_STACK_SIZE - RED_ZONE);

  self->stack_start = sp - RED_ZONE;
  self->stack_size = gprof_remote_read_some (self->tid, job->buffer, self->stack_start, size + RED_ZONE);
  /* The page below may be yet to be mapped. */
  if (self->stack_size == 0)
    self->stack_size = gprof_remote_read_some (self->tid, job->buffer, self->stack_start = sp, size);
  self->is_stack_cut = self->stack_size >= MAX_STACK_SIZE - RED_ZONE;

  if (self->reads_loop)
    gprof_loop_copy_take (&self->loop, self->tid, job->descriptor);
  if (self->python != NULL)
    gprof_python_copy_take (self->python, self->tid, self->inner_tid, sp, &self->call);
}

static void
copy_stopped (const guint64 registers[GPROF_N_REGISTERS], const GprofBlockedCall *call, gpointer data)
{
  const Job *job = data;

  memcpy (job->copy->registers, registers, sizeof job->copy->registers);
  job->copy->call = *call;
  copy_memory (job);
}

static GprofCopyResult
try_to_copy (Job *job)
{
  GprofThreadCopy *self = job->copy;
  GprofThreadClocks before;
  char text[256];
  uintptr_t sp;

  if (!gprof_thread_clocks_read (self->pid, self->tid, &before))
    return GPROF_COPY_ENDED;

  char state = read_status (self);
  self->clocks = before;
  self->time = gprof_now ();
  if (state == '\0' || state == 'Z' || state == 'X')
    return GPROF_COPY_ENDED;
  if (read_file (self->pid, self->tid, "syscall", text, sizeof text) <= 0)
    return GPROF_COPY_REFUSED;

  gboolean is_blocked = gprof_proc_parse_call (text, &self->call, &sp);
  if (is_blocked)
    {
      self->registers[GPROF_ARCH_SP] = sp;
      self->registers[GPROF_ARCH_PC] = self->call.places[0];
      copy_memory (job);
    }
  else
    self->stop_time = gprof_trace_thread (self->tid, copy_stopped, job);

  if (!gprof_thread_clocks_read (self->pid, self->tid, &self->clocks))
    return GPROF_COPY_ENDED;
  self->time = gprof_now ();
  if (!is_blocked)
    return self->stop_time >= 0 ? GPROF_COPY_RUNNING : GPROF_COPY_REFUSED;
  if (self->clocks.n_runs != before.n_runs || self->clocks.cpu != before.cpu)
    return GPROF_COPY_MISSED;
  return state == 'T' || state == 't' ? GPROF_COPY_STOPPED : GPROF_COPY_BLOCKED;
}

void
gprof_thread_copy_take (GprofThreadCopy *self)
{
  /* It is used again, so that a stop does not wait for our page faults. */
  static GPrivate buffer = G_PRIVATE_INIT (g_free);

  if (g_private_get (&buffer) == NULL)
    g_private_set (&buffer, g_malloc (MAX_STACK_SIZE));

  Job job = { self, g_private_get (&buffer), find_descriptor (self->tid) };
  self->python = self->reads_python ? gprof_python_copy_new () : NULL;
  for (guint i = 0; i < MAX_TRIES && self->result == GPROF_COPY_MISSED; i++)
    self->result = try_to_copy (&job);
  self->stack = g_memdup2 (job.buffer, self->stack_size);
}

void
gprof_thread_copy_free (GprofThreadCopy *self)
{
  g_clear_pointer (&self->python, gprof_python_copy_free);
  g_free (self->stack);
  g_free (self);
}
