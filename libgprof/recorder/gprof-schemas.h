#pragma once

/* The payloads of the built-in markers, spelt as signal/gprof-records.h describes. */

#include "public/gprof-built-in.h"

#define GPROF_SCHEMA_FIELD(letter, key, label) "\n" letter key "\t" label
#define GPROF_SCHEMA_FLOW GPROF_SCHEMA_FIELD ("w", GPROF_KEY_ORIGIN, "Origin")
#define GPROF_SCHEMA_SOURCE                                                                                  \
  GPROF_SCHEMA_FIELD ("s", GPROF_KEY_SOURCE, "Source")                                                       \
  GPROF_SCHEMA_FIELD ("s", GPROF_KEY_CALLBACK, "Callback")

#define GPROF_SCHEMA_MESSAGE "Message" GPROF_SCHEMA_FIELD ("s", GPROF_KEY_TEXT, "Text")
#define GPROF_SCHEMA_STALL GPROF_NAME_STALL GPROF_SCHEMA_SOURCE GPROF_SCHEMA_FLOW
#define GPROF_SCHEMA_DISPATCH                                                                                \
  GPROF_NAME_DISPATCH GPROF_SCHEMA_SOURCE GPROF_SCHEMA_FLOW GPROF_SCHEMA_FIELD ("i", GPROF_KEY_PRIORITY,     \
                                                                                "Priority")
#define GPROF_SCHEMA_DISPATCHES                                                                              \
  GPROF_NAME_DISPATCHES GPROF_SCHEMA_SOURCE GPROF_SCHEMA_FIELD ("i", GPROF_KEY_COUNT, "Count")               \
      GPROF_SCHEMA_FIELD ("d", GPROF_KEY_TIME, "Time")
#define GPROF_SCHEMA_STARVATION                                                                              \
  GPROF_NAME_STARVATION GPROF_SCHEMA_SOURCE GPROF_SCHEMA_FIELD ("s", GPROF_KEY_WAITER, "Kept waiting")       \
      GPROF_SCHEMA_FIELD ("i", GPROF_KEY_PRIORITY, "Its priority")
#define GPROF_SCHEMA_ORIGIN                                                                                  \
  GPROF_NAME_ORIGIN GPROF_SCHEMA_FIELD ("s", GPROF_KEY_KIND, "Kind")                                         \
      GPROF_SCHEMA_FIELD ("i", GPROF_KEY_REPEATS, "Repeats")                                                 \
          GPROF_SCHEMA_FIELD ("i", GPROF_KEY_TID, "Thread")                                                  \
              GPROF_SCHEMA_FLOW GPROF_SCHEMA_FIELD ("w", GPROF_KEY_CAUSE, "Parent")
#define GPROF_SCHEMA_TASK "Task" GPROF_SCHEMA_FLOW
#define GPROF_SCHEMA_FRAME                                                                                   \
  GPROF_NAME_FRAME GPROF_SCHEMA_FIELD ("i", GPROF_KEY_LATE, "Late")                                          \
      GPROF_SCHEMA_FIELD ("d", GPROF_KEY_BUDGET, "Budget")
#define GPROF_SCHEMA_SUSPEND "Suspend" GPROF_SCHEMA_FIELD ("d", GPROF_KEY_LENGTH, "Length")
#define GPROF_SCHEMA_LOG                                                                                     \
  "LogMessage" GPROF_SCHEMA_FIELD ("s", GPROF_KEY_LEVEL, "Level")                                            \
      GPROF_SCHEMA_FIELD ("s", GPROF_KEY_DOMAIN, "Domain") GPROF_SCHEMA_FIELD ("s", GPROF_KEY_TEXT, "Text")

/* Never shown: it becomes a stall if its turn gets none, as when the loop quits instead of polling again, and
 * gives its source and callback to a stall that names none. */
#define GPROF_NAME_STALL_SO_FAR "Stall so far"
