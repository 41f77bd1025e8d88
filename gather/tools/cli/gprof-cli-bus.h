#pragma once

#include "gprof-cli.h"

/* A process whose profiler is on the session bus. */
typedef struct
{
  GDBusConnection *bus;
  /* The unique name that reaches it. */
  char *name;
  /* As we see it, which in a sandbox is neither what the process nor what the bus believes. */
  guint32 pid;
  /* What GetStatus returned, or NULL if it did not answer. */
  GVariant *status;
} GprofPeer;

void gprof_peer_free (GprofPeer *self);

/* All of them, by pid. It starts no service, and waits two seconds at most for those that do not answer. */
GPtrArray *gprof_peer_list (GError **error);

/* The one with the pid or application id TARGET. It has a status. */
GprofPeer *gprof_peer_find (const char *target, GError **error);

/* A string from the status; empty when there is none. */
const char *gprof_peer_get_text (const GprofPeer *self, const char *key);

/* Calls a method and waits for as long as it takes, turning the default main context. FDS may be NULL. */
GVariant *gprof_peer_call (const GprofPeer *self, const char *method, GVariant *arguments,
                           const char *reply_type, GUnixFDList *fds, GCancellable *cancellable,
                           GError **error);

/* A line for each loss in a status or a capture's summary, but for the cause EXCEPT, which may be NULL. */
GPtrArray *gprof_peer_describe_losses (GVariant *summary, const char *except);

/* Descriptions come over the bus in English, which is also their key in our catalogue. */
const char *gprof_peer_translate (const char *description);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofPeer, gprof_peer_free)
