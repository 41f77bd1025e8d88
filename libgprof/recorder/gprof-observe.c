/* Finds where a thread is blocked, without signalling it. */

#include "gprof-observe.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "gprof-proc.h"

#define POLL_MEMORY (200 * GPROF_MS)

static GprofWalkCache cache;
static GprofRawFrame frames[GPROF_MAX_FRAMES];
static _Alignas(uintptr_t) uint8_t window[2 * GPROF_PAGE];

/* Through /proc, since the thread may wake, and unmap its stack or its code, while we read them. */
static bool
begin_walk (GprofWalk *walk)
{
  *walk = (GprofWalk){ .memory = { .buffer = window, .fd = gprof_proc_open ("/proc/self/mem") },
                       .cache = &cache };
  return walk->memory.fd >= 0;
}

bool
gprof_observe_is_asleep (const GprofThread *thread)
{
  char stat[1024];

  gprof_proc_read_thread (gprof_load (&thread->tid), "stat", stat, sizeof stat);

  char state = *gprof_proc_find_stat_field (stat, 3);
  return state == 'S' || state == 'D';
}

bool
gprof_observe_wait (const GprofThread *thread, int64_t cpu, GprofObservation *observation)
{
  int32_t tid = gprof_load (&thread->tid);
  char text[256];
  GprofWalk walk;

  *observation = (GprofObservation){ .frames = frames, .time = gprof_now () };
  if (gprof_proc_read_thread (tid, "syscall", text, sizeof text) < 0)
    {
      if (errno == EACCES || errno == EPERM)
        gprof_ring_warn (GPROF_WARNING_NOT_DUMPABLE);
      return gprof_observe_is_asleep (thread);
    }

  /* Either “running”, or the call's number, its arguments, the sp and the pc. */
  char *pc = strrchr (text, ' ');
  char *sp = pc != NULL ? memrchr (text, ' ', pc - text) : NULL;
  if (sp == NULL)
    return false;

  char *arguments;
  observation->system_call = GPROF_MAX (strtol (text, &arguments, 10) + 1, 0);
  cache.scripts.futex = observation->system_call == SYS_futex + 1 ? strtoull (arguments, NULL, 16) : 0;
  if (begin_walk (&walk))
    {
      walk.registers = (GprofRegisters){ strtoull (pc, NULL, 16), strtoull (sp, NULL, 16), 0 };
      observation->registers = walk.registers;
      walk.fp_is_unknown = true;
      walk.labels = &thread->labels;
      walk.tid = tid;
      observation->depth = walk.registers.pc != 0 ? gprof_walk (&walk, frames) : 0;
      gprof_proc_close (walk.memory.fd);
    }
  return gprof_read_clock (gprof_thread_clock (tid, GPROF_CPU_CLOCK_EXACT)) == cpu;
}

bool
gprof_observe_call (const GprofThread *thread, GprofBlockedCall *call)
{
  const GprofMapping *mapping = NULL;
  char text[256];
  GprofWalk walk;
  uintptr_t sp;
  bool is_root;

  gprof_proc_read_thread (gprof_load (&thread->tid), "syscall", text, sizeof text);
  if (!gprof_proc_parse_call (text, call, &sp) || call->number < 0 || !begin_walk (&walk))
    return false;

  walk.registers = (GprofRegisters){ call->places[0], sp };
  walk.fp_is_unknown = true;
  for (size_t i = 1; i < GPROF_LENGTH (call->places) && gprof_walk_step (&walk, &mapping, &is_root); i++)
    call->places[i] = walk.registers.pc;
  gprof_proc_close (walk.memory.fd);
  return true;
}

bool
gprof_observe_poll (const GprofThread *thread, int64_t now, int64_t cpu, GprofObservation *observation)
{
  static struct
  {
    uint32_t serial;
    uintptr_t key;
    GprofObservation seen;
    GprofRawFrame frames[64];
  } last;
  uintptr_t key = gprof_load (&thread->loop.poll_key);

  if (last.serial == gprof_load (&thread->serial) && last.key == key && now - last.seen.time < POLL_MEMORY)
    {
      *observation = last.seen;
      return true;
    }
  if (!gprof_observe_wait (thread, cpu, observation))
    return false;

  if (observation->depth <= GPROF_LENGTH (last.frames) && gprof_load (&thread->loop.turn_start) < 0)
    {
      last.serial = gprof_load (&thread->serial);
      last.key = key;
      last.seen = *observation;
      last.seen.frames = memcpy (last.frames, frames, observation->depth * sizeof *frames);
    }
  return true;
}

bool
gprof_observe_position (const GprofThread *thread, int64_t cpu, GprofLoopPosition *position)
{
  GprofObservation seen;
  GprofWalk walk;

  if (!gprof_observe_wait (thread, cpu, &seen) || seen.depth == 0 || !begin_walk (&walk))
    return false;

  walk.registers = seen.registers;
  walk.fp_is_unknown = true;
  *position = gprof_dispatcher_find (&walk);
  gprof_proc_close (walk.memory.fd);
  return gprof_thread_read_cpu (thread) == cpu;
}

GprofRawFrame
gprof_observe_function (uintptr_t address)
{
  GprofWalk walk;

  if (address == 0 || !begin_walk (&walk))
    return 0;

  GprofRawFrame frame = gprof_walk_describe (&walk, address);
  gprof_proc_close (walk.memory.fd);
  return frame;
}
