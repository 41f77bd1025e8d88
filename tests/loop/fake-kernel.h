#pragma once

/* Events that a real kernel has too seldom to wait for. The profiler meets them through syscall() and
 * getrusage(). */

#include <stdbool.h>

/* Nanoseconds added to each thread's count of time spent waiting for a CPU. */
extern _Atomic long long fake_run_delay;
/* While this is set, the profiler's watcher does not come back from its sleep, as if it had no CPU. */
extern _Atomic bool fake_watcher_is_starved;
/* The watcher has made its first round. */
extern _Atomic bool fake_watcher_has_slept;
/* After the system call of this number the watcher sleeps for a moment, waits long for a CPU, and sets this
 * back to -1. */
extern _Atomic long fake_preemption_after;
/* The same, but the watcher sleeps all that time, for a lock of the main thread, which waits for a CPU. */
extern _Atomic long fake_contention_after;
/* At 1, the watcher stops when it next reads about the main thread, sets this to 2, and waits for 0. */
extern _Atomic int fake_pause_in_inspection;
/* The watcher waits for a page after the system call of this number, and then sets this back to -1. */
extern _Atomic long fake_fault_after;
extern _Atomic bool fake_fault_is_major;
/* Each getrusage() of the watcher's lowers this. It is stopped for 400 ms just before the one that reaches 0.
 */
extern _Atomic int fake_counts_until_stop;
