#pragma once

/* The program that “gprofctl record” runs. */

#include <signal.h>

#include "gprof-cli.h"

typedef struct
{
  pid_t pid;
  gboolean has_ended;
  int wait_status;
  gint64 cpu_time; /* once it has ended: its own, and that of the descendants that were waited for */
  sigset_t awaited;
  sigset_t original_mask;
} GprofGuest;

/* Why the file at PATH cannot be recorded, in a translated clause, or NULL if it can. *WARNS says that the
 * loader would complain of our preload module. */
const char *gprof_guest_find_obstacle (const char *path, gboolean *warns);

/* Call it before any thread starts. On failure, *STATUS is what a shell would exit with. */
gboolean gprof_guest_spawn (GprofGuest *self, char **argv, char **environment, int *status, GError **error);

/* Passes signals on to it for up to TIMEOUT nanoseconds, and returns whether it has ended. From then on, our
 * own signals are ours again. */
gboolean gprof_guest_wait (GprofGuest *self, gint64 timeout);

/* Sends it SIGTERM, also if it is stopped. */
void gprof_guest_end (GprofGuest *self);

/* Its exit status, or 128 plus its signal. */
int gprof_guest_get_status (const GprofGuest *self);
