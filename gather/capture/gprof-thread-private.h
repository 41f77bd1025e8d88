#pragma once

#include <glib.h>

/* Starts a thread that nobody joins, with every signal blocked, so that it never takes one from the host. Its
 * CPU time is the profiler's. */
gboolean gprof_thread_spawn (const char *name, GThreadFunc func, gpointer data, GError **error);

/* Fails in the child of a process that had started such a thread: the child has the thread's locks and
 * queues, but not the thread. Call it before touching either. */
gboolean gprof_thread_check_not_forked (GError **error);
