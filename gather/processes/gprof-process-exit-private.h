#pragma once

/* Learns that, and how, a process which need not be our child has ended. */

#include "gprof-profile.h"

/* A descriptor that becomes readable when the peer of SOCKET ends, or -1. */
int gprof_process_exit_open (int socket, pid_t pid);

/* Without such a descriptor. */
gboolean gprof_process_exit_is_gone (pid_t pid);

/* Its wait status, or -1 where the kernel does not tell. PIDFD may be -1. */
int gprof_process_exit_read_status (int pidfd, pid_t pid);
