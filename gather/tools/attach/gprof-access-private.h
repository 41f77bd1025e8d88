#pragma once

#include <gio/gio.h>

/* The text of /proc/PID/NAME, or an empty one. */
char *gprof_read_process_file (pid_t pid, const char *name, gsize *length);
/* The kernel's letter for it, or NUL if it is gone. */
char gprof_read_process_state (pid_t pid);

/* PID itself, unless its first thread has ended and so lost the process's memory; 0 if none is left. */
pid_t gprof_find_live_thread (pid_t pid);

/* Whether PID can be sampled from outside, which this finds out without touching it. ERROR names the cause
 * and the way out. */
gboolean gprof_check_access (pid_t pid, GError **error);

/* Why Yama keeps us from processes that we did not start, and the way out; or NULL if it does not. */
char *gprof_explain_yama (void);
