#include "gprof-stalls.h"

#include "gprof-events.h"
#include "gprof-loop.h"
#include "gprof-observe.h"
#include "gprof-threads.h"

static int64_t gap_start;
static int64_t gap_end;

void
gprof_stalls_note_gap (int64_t start, int64_t end)
{
  gap_start = start;
  gap_end = end;
  gprof_events_write (&(GprofEvent){ GPROF_SHAPE_SPAN, GPROF_CATEGORY_PROFILER, GPROF_MARKER_STOPPED, start,
                                     end, .on_main_thread = true });
}

static bool
is_stall (int64_t start, int64_t end)
{
  int64_t threshold = gprof_ring->header.stall_threshold;
  int64_t overlap = GPROF_MAX (GPROF_MIN (end, gap_end) - GPROF_MAX (start, gap_start), 0);

  return threshold != 0 && end - start - overlap > threshold;
}

static void
announce (int64_t start, int64_t end)
{
  GprofRingHeader *header = &gprof_ring->header;

  gprof_store (&header->stall_end, end);
  if (atomic_exchange (&header->stall_start, start) != start)
    atomic_fetch_add (&header->stall_serial, 1);
}

void
gprof_stalls_check_ended (void)
{
  int64_t start, end;

  if (gprof_loop_take_stall (&start, &end) && is_stall (start, end))
    announce (start, end);
}

void
gprof_stalls_check_thread (GprofThread *thread, int64_t now)
{
  const GprofOpenStall *published = &gprof_thread_get_entry (thread)->stall;
  GprofOpenStall stall = { gprof_load (&thread->loop.turn_start), 0, gprof_load (&thread->loop.source) };

  /* Outside a dispatch, the loop may simply have been left for good. */
  if (stall.start <= 0 || !gprof_load (&thread->loop.is_dispatching) || !is_stall (stall.start, now))
    stall = (GprofOpenStall){ 0 };
  if (stall.start == published->start && stall.source == published->source)
    return;

  if (stall.start != 0)
    {
      stall.callback = gprof_observe_function (gprof_load (&thread->loop.callback));
      announce (stall.start, 0);
    }

  GprofThreadEntry *entry = gprof_threads_begin_edit (thread);
  entry->stall = stall;
  gprof_threads_end_edit (entry);
}
