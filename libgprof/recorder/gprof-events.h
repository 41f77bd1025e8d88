#pragma once

/* Markers, counters and labels. None of these allocates or waits for a lock, after a thread's first. */

#include "gprof-schemas.h"
#include "signal/gprof-arch.h"
#include "signal/gprof-records.h"

typedef union
{
  int64_t integer;
  double number;
  const char *text;
} GprofRawValue;

/* Any text may be NULL. */
typedef struct
{
  GprofMarkerShape shape;
  const char *category;
  const char *name;
  int64_t start; /* of a span */
  int64_t end;
  const char *schema;
  const char *letters; /* one of GPROF_FIELD_LETTERS for each value */
  const GprofRawValue *values;
  const GprofRegisters *caller; /* where its stack begins, */
  uintptr_t function;           /* or else the one function that is its stack */
  bool on_main_thread;
  int32_t tid;                 /* or on this one, if it is not zero */
  GprofRawFrame frame;         /* the function, if it has been looked up already */
  const GprofRawFrame *frames; /* or a whole stack from earlier, leaf first */
  uint32_t depth;
} GprofEvent;

/* These return the id of an interval that they begin, and otherwise 0. */
GPROF_RECORDER_API uint64_t gprof_events_write (const GprofEvent *event);
GPROF_RECORDER_API uint64_t gprof_events_write_plain (const char *category, const char *name,
                                                      GprofMarkerShape shape);
GPROF_RECORDER_API void gprof_events_end (uint64_t id);

/* A new value for a field of the letter “w”, which joins markers with arrows. Later ones are greater. */
GPROF_RECORDER_API int64_t gprof_events_new_flow (void);

GPROF_RECORDER_API void gprof_events_set_counter (const char *name, uint8_t unit, double value);
/* The same on the main thread's behalf, and without a history. */
void gprof_events_set_builtin_counter (const char *name, uint8_t unit, double value);
/* The latest values of the counters in the ring's history. */
extern _Atomic double gprof_counter_values[GPROF_HISTORY_COUNTERS];

/* SP is that of the function that the label belongs to. Returns what to pop, which is 0 for nothing. */
GPROF_RECORDER_API uint32_t gprof_events_push_label (const char *name, uintptr_t sp);
GPROF_RECORDER_API void gprof_events_pop_label (uint32_t token);

/* Enters a name that cannot travel in a record, cutting a long one. 0 when the table is full. */
GprofStringRef gprof_events_keep_name (const char *name);

/* For GprofUnit, which the recorder cannot see. */
#define GPROF_RAW_UNIT_BYTES 1
#define GPROF_RAW_UNIT_PERCENT 2
