#pragma once

/* The payload of a “Wait” marker. The watcher makes it for a wait that has ended, and a reader for one that
 * has not. */

#include "gprof-events.h"

#define GPROF_MAX_AWAITED_FIELDS 4

typedef struct
{
  const char *kind;
  const char *schema;
  const char *letters;
} GprofAwaitedPayload;

#define GPROF_SCHEMA_WAIT(name) name GPROF_SCHEMA_FIELD ("s", GPROF_KEY_KIND, "Waits for")
#define GPROF_SCHEMA_WAIT_FOR_THREAD                                                                         \
  GPROF_SCHEMA_WAIT ("WaitForThread")                                                                        \
  GPROF_SCHEMA_FIELD ("s", GPROF_KEY_HOLDER_NAME, "Thread")                                                  \
  GPROF_SCHEMA_FIELD ("i", GPROF_KEY_HOLDER, "Thread id")                                                    \
  GPROF_SCHEMA_FIELD ("w", GPROF_KEY_FLOW, "Flow")
#define GPROF_SCHEMA_AWAITED GPROF_NAME_AWAITED GPROF_SCHEMA_FIELD ("w", GPROF_KEY_FLOW, "Flow")
#define GPROF_SCHEMA_WAIT_FOR_FILE                                                                           \
  GPROF_SCHEMA_WAIT ("WaitForFile") GPROF_SCHEMA_FIELD ("p", GPROF_KEY_PATH, "Path")
#define GPROF_SCHEMA_WAIT_FOR_PEER                                                                           \
  GPROF_SCHEMA_WAIT ("WaitForPeer") GPROF_SCHEMA_FIELD ("s", GPROF_KEY_PEER, "Peer")
#define GPROF_SCHEMA_WAIT_FOR_REPLY                                                                          \
  GPROF_SCHEMA_WAIT ("WaitForReply")                                                                         \
  GPROF_SCHEMA_FIELD ("s", GPROF_KEY_PEER, "Destination")                                                    \
  GPROF_SCHEMA_FIELD ("s", GPROF_KEY_METHOD, "Method")
#define GPROF_SCHEMA_WAIT_FOR_CHILD                                                                          \
  GPROF_SCHEMA_WAIT ("WaitForChild") GPROF_SCHEMA_FIELD ("s", GPROF_KEY_COMMAND, "Command")

static inline bool
gprof_awaited_is_thread (const GprofAwaited *awaited)
{
  return awaited->kind >= GPROF_AWAITED_MUTEX && awaited->kind <= GPROF_AWAITED_LOCK;
}

/* The values point into AWAITED. Without a holder, FLOW leads nowhere and is left out. */
static inline const GprofAwaitedPayload *
gprof_awaited_fill (const GprofAwaited *awaited, int64_t flow, GprofRawValue values[GPROF_MAX_AWAITED_FIELDS])
{
  static const GprofAwaitedPayload payloads[GPROF_N_AWAITED] = {
    [GPROF_AWAITED_MUTEX] = { "mutex", GPROF_SCHEMA_WAIT_FOR_THREAD, "ssiw" },
    [GPROF_AWAITED_RWLOCK] = { "rwlock", GPROF_SCHEMA_WAIT_FOR_THREAD, "ssiw" },
    [GPROF_AWAITED_GIL] = { "gil", GPROF_SCHEMA_WAIT_FOR_THREAD, "ssiw" },
    [GPROF_AWAITED_CONDITION] = { "condition", GPROF_SCHEMA_WAIT_FOR_THREAD, "ssiw" },
    [GPROF_AWAITED_JOIN] = { "join", GPROF_SCHEMA_WAIT_FOR_THREAD, "ssiw" },
    [GPROF_AWAITED_LOCK] = { "lock", GPROF_SCHEMA_WAIT_FOR_THREAD, "ssiw" },
    [GPROF_AWAITED_FILE] = { "file", GPROF_SCHEMA_WAIT_FOR_FILE, "sp" },
    [GPROF_AWAITED_SOCKET] = { "socket", GPROF_SCHEMA_WAIT_FOR_PEER, "ss" },
    [GPROF_AWAITED_DBUS] = { "dbus", GPROF_SCHEMA_WAIT_FOR_REPLY, "sss" },
    [GPROF_AWAITED_CHILD] = { "child", GPROF_SCHEMA_WAIT_FOR_CHILD, "ss" },
  };

  values[0].text = payloads[awaited->kind].kind;
  values[1].text = awaited->name;
  values[2] = gprof_awaited_is_thread (awaited) ? (GprofRawValue){ .integer = awaited->holder }
                                                : (GprofRawValue){ .text = awaited->method };
  values[3].integer = awaited->holder != 0 ? flow : 0;
  return &payloads[awaited->kind];
}
