#include "gprof-masks.h"

#include "gprof-proc.h"
#include "gprof-threads.h"
#include "gprof-ticks.h"
#include "signal/gprof-handler.h"

static GprofSignalFate
read_fate (GprofMaskWatch *self, const GprofThread *thread, int64_t cpu)
{
  GprofSignalFate fate = gprof_proc_get_signal_fate (gprof_load (&thread->tid), GPROF_SIGNAL);

  self->cpu_at_check = cpu;
  self->least_debt = cpu - gprof_load (&thread->account.accounted);
  self->was_shunned = fate == GPROF_SIGNAL_SHUNNED;
  return fate;
}

static void
look_at_armed (GprofMaskWatch *self, GprofThread *thread, const GprofMaskLook *look)
{
  int64_t spacing = gprof_ticks_get_spacing (thread),
          debt = look->cpu - gprof_load (&thread->account.accounted);
  bool is_starved = !look->has_ticked && look->cpu - self->cpu_at_tick >= 3 * spacing;

  if (look->has_ticked || is_starved)
    self->cpu_at_tick = look->cpu;
  self->least_debt = GPROF_MIN (self->least_debt, debt);

  /* A timer ticks once unless our handler runs, but perf goes on. So look at the first sign, and also when
   * the thread comes to rest, as we may be dozing when it next moves. */
  bool is_suspect =
      gprof_load (&thread->perf_page) != NULL &&
      (debt - self->least_debt >= 2 * spacing || (look->is_resting && look->cpu != self->cpu_at_check));
  if (!is_starved && !is_suspect)
    return;

  GprofSignalFate fate = read_fate (self, thread, look->cpu);
  if (fate == GPROF_SIGNAL_SHUNNED || (fate == GPROF_SIGNAL_ALL_HELD && is_starved))
    gprof_threads_set_unsampled (thread, GPROF_UNSAMPLED_SIGNAL_BLOCKED);
  else if (is_starved)
    gprof_ticks_revive (thread);
}

static void
look_at_disarmed (GprofMaskWatch *self, GprofThread *thread, const GprofMaskLook *look)
{
  /* A thread that has woken from sigwait, and has no CPU yet, seems to block nothing. Hence a second look. */
  bool was_shunned = self->was_shunned;

  if (look->cpu - self->cpu_at_check < gprof_load (&gprof_sampling.interval) / 4)
    return;
  self->cpu_at_tick = look->cpu;

  bool is_clear = read_fate (self, thread, look->cpu) == GPROF_SIGNAL_HANDLED && !was_shunned;
  gprof_threads_set_unsampled (thread, !look->has_handler ? GPROF_UNSAMPLED_SIGNAL_TAKEN
                                       : is_clear         ? GPROF_UNSAMPLED_NOT
                                                          : GPROF_UNSAMPLED_SIGNAL_BLOCKED);
}

void
gprof_masks_look (GprofMaskWatch *self, GprofThread *thread, const GprofMaskLook *look)
{
  if (!gprof_ticks_is_armed (thread))
    look_at_disarmed (self, thread, look);
  else if (look->has_handler)
    look_at_armed (self, thread, look);
  else
    gprof_threads_set_unsampled (thread, GPROF_UNSAMPLED_SIGNAL_TAKEN);
}
