#pragma once

/* The list of the process's threads. A thread enters itself at birth, where the preload module sees that, or
 * at its first marker; the watcher finds the others. A slot is its thread's for life. */

#include "signal/gprof-thread.h"

/* Called on the main thread when it ends with pthread_exit. */
void gprof_threads_init (void (*main_thread_exited) (void));

/* Arms every thread. IS_FRESH says that the ring has just been emptied. */
void gprof_threads_begin (bool is_fresh, bool has_proc);
/* Whether the calling thread was interrupted while it held the list's lock. */
bool gprof_threads_is_locked_here (void);

/* Disarms every thread, and writes down the CPU time that no tick has stood for. */
void gprof_threads_end (bool is_exiting);

/* Returns the calling thread's slot, entering it if need be; NULL when there is none to be had. */
GprofThread *gprof_threads_adopt (void);

static inline GprofThread *
gprof_threads_get_current (void)
{
  return GPROF_LIKELY (gprof_this_thread != NULL) ? gprof_this_thread : gprof_threads_adopt ();
}

/* Enters a thread that the caller has just created, and that has its signal mask. */
void gprof_threads_adopt_new (int32_t tid);
void gprof_threads_disarm_self (void);
/* From now on the calling thread's CPU time is the profiler's. */
void gprof_threads_mark_self_as_own (void);

/* Whether we will hear of the main thread's exit, for which it must have run our code. */
bool gprof_threads_main_will_join (void);

/* In the mode “stalls”: arms every thread, or puts all on standby. */
void gprof_threads_set_full (bool is_full);

void gprof_threads_refresh_names (void);
void gprof_threads_forget (void);

/* After joining it. The kernel counts a thread until it has finished exiting, for which it needs a CPU. */
void gprof_threads_await_watcher_removal (void);

/* The rest is for the watcher. While it runs, it alone frees slots, so it may read them without the lock. */
void gprof_threads_set_watcher (int32_t tid, bool is_running);
/* Returns whether there were new ones. */
bool gprof_threads_discover (bool even_if_count_fits);
void gprof_threads_retire (GprofThread *thread);
void gprof_threads_refresh_name (GprofThread *thread);
/* Disarms the thread for REASON, or arms it again. Either way its time so far is written as unsampled. */
void gprof_threads_set_unsampled (GprofThread *thread, GprofUnsampledReason reason);
/* Disarms the thread, if need be, and writes its CPU time so far as unsampled. */
void gprof_threads_stand_by (GprofThread *thread);
/* Without ARMS, that is left to an inspection which finds that it runs. */
void gprof_threads_end_standby (GprofThread *thread, bool arms);

/* A ring entry changes between these. */
GprofThreadEntry *gprof_threads_begin_edit (GprofThread *thread);
void gprof_threads_end_edit (GprofThreadEntry *entry);
