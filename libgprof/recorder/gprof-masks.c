/* Disarms a thread while it blocks our signal. */

#include "gprof-masks.h"

#include "gprof-proc.h"
#include "gprof-threads.h"
#include "gprof-ticks.h"
#include "signal/gprof-handler.h"

static GprofSignalStatus
read_status (GprofMaskWatch *self, const GprofThread *thread, int64_t cpu)
{
  GprofSignalStatus status = gprof_proc_get_signal_status (gprof_load (&thread->tid), GPROF_SIGNAL);

  self->cpu_at_check = cpu;
  self->least_lag = cpu - gprof_load (&thread->account.accounted);
  self->was_blocked = status == GPROF_SIGNAL_BLOCKED;
  return status;
}

static void
inspect_armed (GprofMaskWatch *self, GprofThread *thread, const GprofMaskInspection *inspection)
{
  int64_t spacing = gprof_ticks_get_spacing (thread),
          lag = inspection->cpu - gprof_load (&thread->account.accounted);
  bool lacks_ticks = !inspection->has_ticked && inspection->cpu - self->cpu_at_tick >= 3 * spacing;

  if (inspection->has_ticked || lacks_ticks)
    self->cpu_at_tick = inspection->cpu;
  self->least_lag = GPROF_MIN (self->least_lag, lag);

  /* A timer ticks once unless our handler runs, but perf goes on. So read the mask as soon as samples lag,
   * and also when the thread goes quiet, as we may be asleep when it next runs. */
  bool is_suspect = gprof_load (&thread->perf_page) != NULL &&
                    (lag - self->least_lag >= 2 * spacing ||
                     (inspection->is_quiet && inspection->cpu != self->cpu_at_check));
  if (!lacks_ticks && !is_suspect)
    return;

  GprofSignalStatus status = read_status (self, thread, inspection->cpu);
  if (status == GPROF_SIGNAL_BLOCKED || (status == GPROF_SIGNAL_ALL_HELD && lacks_ticks))
    gprof_threads_set_unsampled (thread, GPROF_UNSAMPLED_SIGNAL_BLOCKED);
  else if (lacks_ticks)
    gprof_ticks_reset_timer (thread);
}

static void
inspect_disarmed (GprofMaskWatch *self, GprofThread *thread, const GprofMaskInspection *inspection)
{
  /* A thread that has woken from sigwait, and has no CPU yet, seems to block nothing. Hence a second reading.
   */
  bool was_blocked = self->was_blocked;

  if (inspection->cpu - self->cpu_at_check < gprof_load (&gprof_sampling.interval) / 4)
    return;
  self->cpu_at_tick = inspection->cpu;

  bool is_clear = read_status (self, thread, inspection->cpu) == GPROF_SIGNAL_HANDLED && !was_blocked;
  gprof_threads_set_unsampled (thread, !inspection->has_handler ? GPROF_UNSAMPLED_SIGNAL_TAKEN
                                       : is_clear               ? GPROF_UNSAMPLED_NOT
                                                                : GPROF_UNSAMPLED_SIGNAL_BLOCKED);
}

void
gprof_masks_inspect (GprofMaskWatch *self, GprofThread *thread, const GprofMaskInspection *inspection)
{
  if (!gprof_ticks_is_armed (thread))
    inspect_disarmed (self, thread, inspection);
  else if (inspection->has_handler)
    inspect_armed (self, thread, inspection);
  else
    gprof_threads_set_unsampled (thread, GPROF_UNSAMPLED_SIGNAL_TAKEN);
}
