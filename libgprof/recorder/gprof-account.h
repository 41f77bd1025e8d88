#pragma once

/* Makes a thread's samples add up to its CPU clock, by writing the time that no tick has sampled. Except for
 * the sum, the caller holds the threads' lock. */

#include "signal/gprof-thread.h"

/* IS_NEW says that the thread began during the recording, so all its CPU time counts, even if we come late.
 */
void gprof_account_open (GprofThread *thread, bool is_new);
/* Writes the time since the last tick as unsampled. */
void gprof_account_flush (GprofThread *thread);
/* Writes that time unless the account is closed already. Later ticks are ignored. */
void gprof_account_close (GprofThread *thread, bool is_ending);

/* Keeps the time of a thread whose slot is about to be freed in the sum. */
void gprof_account_retire (const GprofThread *thread);
void gprof_account_forget_retired (void);
/* The CPU time of all threads since they were armed, those that have ended included. */
int64_t gprof_account_sum_cpu (bool exactly);
