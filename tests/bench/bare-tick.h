#pragma once

/* The kernel's tick of either source at 1 kHz, with a handler that only counts: the least that any sampler
 * pays. */

#include <glib.h>

extern _Atomic guint64 bare_tick_count;

/* Ticks the calling thread. TICK is "perf" or "timer". FALSE if the kernel refuses it. */
gboolean bare_tick_start (const char *tick);
/* The same with perf, every PERIOD nanoseconds, and with the caller's HANDLER. */
gboolean bare_tick_start_sampling (guint64 period, void (*handler) (int number));
void bare_tick_stop (void);
