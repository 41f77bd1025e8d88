#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* What the recorder's shared object offers to libgprof-1.so and the preload module. It carries no promise. */
#define GPROF_RECORDER_API __attribute__ ((visibility ("default"))) extern

/* Other TLS models may allocate on a thread's first access. */
#define GPROF_THREAD_LOCAL __thread __attribute__ ((tls_model ("initial-exec")))

/* Marks a message that a higher part translates. */
#define GPROF_MESSAGE(text) text

#define GPROF_LIKELY(condition) __builtin_expect (!!(condition), 1)
#define GPROF_UNLIKELY(condition) __builtin_expect (!!(condition), 0)
#define GPROF_LENGTH(array) (sizeof (array) / sizeof (array)[0])
#define GPROF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GPROF_MAX(a, b) ((a) > (b) ? (a) : (b))

#define GPROF_US INT64_C (1000)
#define GPROF_MS INT64_C (1000000)
#define GPROF_SECOND INT64_C (1000000000)

#define gprof_load(atomic) atomic_load_explicit (atomic, memory_order_relaxed)
#define gprof_store(atomic, value) atomic_store_explicit (atomic, value, memory_order_relaxed)
#define gprof_add(atomic, value) atomic_fetch_add_explicit (atomic, value, memory_order_relaxed)
#define gprof_acquire(atomic) atomic_load_explicit (atomic, memory_order_acquire)
#define gprof_release(atomic, value) atomic_store_explicit (atomic, value, memory_order_release)

/* Nanoseconds on the kernel's CLOCK, whatever a preloaded library tells the host; or -1. */
GPROF_RECORDER_API int64_t gprof_read_clock (clockid_t clock);

/* The monotonic clock outside of any time namespace, which all processes share. It can differ from
 * g_get_monotonic_time(). */
GPROF_RECORDER_API int64_t gprof_now (void);

static inline struct timespec
gprof_timespec (int64_t nanoseconds)
{
  return (struct timespec){ nanoseconds / GPROF_SECOND, nanoseconds % GPROF_SECOND };
}
