#pragma once

/* Each marker function is also a macro of the same name, which tests one flag and evaluates no argument
 * unless the profiler is recording. With GPROF_DISABLE defined, they compile to nothing and need no library.
 */

#include "gprof-markers.h"

G_BEGIN_DECLS

#ifndef __GI_SCANNER__
#ifndef GPROF_DISABLE

/* For the macros alone. */
GPROF_AVAILABLE_IN_1_0 int gprof_recording_flag;

#define gprof_is_recording()                                                                                 \
  (__builtin_expect (__atomic_load_n (&gprof_recording_flag, __ATOMIC_RELAXED), 0) != 0)

static inline void
gprof_scope_end_ (const guint64 *interval)
{
  if (G_UNLIKELY (*interval != 0))
    gprof_interval_end (*interval);
}

static inline void
gprof_label_end_ (const guint *label)
{
  if (G_UNLIKELY (*label != 0))
    gprof_label_pop (*label);
}

/* The barrier keeps the call from becoming a jump, which would take the caller off its own stack. */
#define GPROF_CALL_(call)                                                                                    \
  __extension__({                                                                                            \
    if (gprof_is_recording ())                                                                               \
      {                                                                                                      \
        (call);                                                                                              \
        __asm__ volatile("" : : : "memory");                                                                 \
      }                                                                                                      \
  })

#define GPROF_CALL_FOR_(type, call)                                                                          \
  __extension__({                                                                                            \
    type gprof_result_ = 0;                                                                                  \
    GPROF_CALL_ (gprof_result_ = (call));                                                                    \
    gprof_result_;                                                                                           \
  })

#define GPROF_UNTIL_BLOCK_ENDS_(type, end, call)                                                             \
  G_GNUC_UNUSED __attribute__ ((cleanup (end))) const type G_PASTE (gprof_scope_, __COUNTER__) = (call)

#else

/* Still checked by the compiler, so that a variable which only a marker uses is not reported as unused. */
#define GPROF_CALL_(call) ((void) sizeof ((call), 0))
#define GPROF_CALL_FOR_(type, call)                                                                          \
  __extension__({                                                                                            \
    GPROF_CALL_ (call);                                                                                      \
    (type) 0;                                                                                                \
  })
#define GPROF_UNTIL_BLOCK_ENDS_(type, end, call)                                                             \
  G_GNUC_UNUSED const type G_PASTE (gprof_scope_, __COUNTER__) = (call)

#define gprof_is_recording() FALSE
#define gprof_payload_declare(...) GPROF_CALL_FOR_ (guint, (gprof_payload_declare) (__VA_ARGS__))
#define gprof_interval_end(interval) GPROF_CALL_ ((gprof_interval_end) (interval))
#define gprof_label_pop(label) GPROF_CALL_ ((gprof_label_pop) (label))
#define gprof_log_writer g_log_writer_default

#endif

#define gprof_mark(...) GPROF_CALL_ ((gprof_mark) (__VA_ARGS__))
#define gprof_mark_with_stack(...) GPROF_CALL_ ((gprof_mark_with_stack) (__VA_ARGS__))
#define gprof_mark_printf(...) GPROF_CALL_ ((gprof_mark_printf) (__VA_ARGS__))
#define gprof_mark_log(...) GPROF_CALL_ ((gprof_mark_log) (__VA_ARGS__))
#define gprof_counter_set(...) GPROF_CALL_ ((gprof_counter_set) (__VA_ARGS__))
#define gprof_mark_printf_full(...) GPROF_CALL_FOR_ (guint64, (gprof_mark_printf_full) (__VA_ARGS__))
#define gprof_mark_text(...) GPROF_CALL_FOR_ (guint64, (gprof_mark_text) (__VA_ARGS__))
#define gprof_mark_values(...) GPROF_CALL_FOR_ (guint64, (gprof_mark_values) (__VA_ARGS__))
#define gprof_mark_variant(...) GPROF_CALL_FOR_ (guint64, (gprof_mark_variant) (__VA_ARGS__))
#define gprof_interval_begin(...) GPROF_CALL_FOR_ (guint64, (gprof_interval_begin) (__VA_ARGS__))
#define gprof_label_push(...) GPROF_CALL_FOR_ (guint, (gprof_label_push) (__VA_ARGS__))
#endif

/**
 * GPROF_SCOPE:
 * @category: (nullable): what groups the marker in a viewer
 * @name: (nullable): its name
 *
 * Begins an interval that ends with the enclosing block.
 *
 * Since: 1.0
 */
#define GPROF_SCOPE(category, name)                                                                          \
  GPROF_UNTIL_BLOCK_ENDS_ (guint64, gprof_scope_end_, gprof_interval_begin (category, name))

/**
 * GPROF_SCOPE_WITH_STACK:
 * @category: (nullable): what groups the marker in a viewer
 * @name: (nullable): its name
 *
 * Begins an interval that has the caller's stack, and ends with the enclosing block.
 *
 * Since: 1.0
 */
#define GPROF_SCOPE_WITH_STACK(category, name)                                                               \
  GPROF_UNTIL_BLOCK_ENDS_ (                                                                                  \
      guint64, gprof_scope_end_,                                                                             \
      gprof_mark_text ((GprofMarkFlags) (GPROF_MARK_BEGIN | GPROF_MARK_STACK), category, name, NULL))

/**
 * GPROF_LABEL:
 * @name: (nullable): the label
 *
 * Pushes a label that is popped when the enclosing block ends.
 *
 * Since: 1.0
 */
#define GPROF_LABEL(name) GPROF_UNTIL_BLOCK_ENDS_ (guint, gprof_label_end_, gprof_label_push (name))

G_END_DECLS
