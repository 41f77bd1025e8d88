#pragma once

/* GPROF_SHUTDOWN. A program of ours, gprof-collect, writes the file: at exit, and above all in a forked
 * child, GLib may be in any state or missing. One file for all processes needs it from the start, to receive
 * their rings. */

#include "signal/gprof-base.h"

/* The descriptor on which gprof-collect finds the ring, or the listening socket. */
#define GPROF_COLLECT_FD 3

/* gprofctl defines this. In a shell that exports the variables, it would overwrite the profile that it reads.
 */
GPROF_RECORDER_API const bool gprof_private_writes_no_shutdown_profile __attribute__ ((weak));

/* Starts gprof-collect with FD for a host that is running, which gets no child and no SIGCHLD from it. The
 * calling thread must block every signal. Fails in a host that adopts orphans, as init does. */
GPROF_RECORDER_API bool gprof_private_launch_collect (const char *mode, int fd);

void gprof_shutdown_prepare (void);
bool gprof_shutdown_is_wanted (void);
void gprof_shutdown_write (bool has_recording);
