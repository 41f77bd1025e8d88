/* What the recorder keeps of each thread. */

#include "gprof-thread.h"

GprofThread gprof_threads[GPROF_MAX_THREADS];
_Atomic uint32_t gprof_n_thread_slots;
GPROF_THREAD_LOCAL GprofThread *gprof_this_thread;

GprofThread *
gprof_thread_find (int32_t tid)
{
  uint32_t count = gprof_acquire (&gprof_n_thread_slots);

  for (uint32_t i = 0; i < count; i++)
    if (gprof_acquire (&gprof_threads[i].tid) == tid)
      return &gprof_threads[i];
  return NULL;
}

void
gprof_thread_write_sample (const GprofThread *thread, GprofLane *lane, const GprofRawSample *sample)
{
  int64_t delay = sample->turn_start > 0 ? GPROF_MAX (sample->time - sample->turn_start, 0) / GPROF_US : 0;
  uint8_t *out = lane->body;

  *out++ = sample->activity;
  out = gprof_put_varint (out, (sample->duration + GPROF_US / 2) / GPROF_US);
  out = gprof_put_varint (out, delay + (sample->turn_start != 0));
  out = gprof_put_varint (out, sample->system_call);
  gprof_thread_write (thread, lane, GPROF_RECORD_SAMPLE, sample->time, out, sample->depth);
}
