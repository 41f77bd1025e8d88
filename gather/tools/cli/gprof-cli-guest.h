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
  sigset_t given_mask;
  sigset_t given_ignored;
  GArray *given_descriptors;
} GprofGuest;

/* Notes what the guest is to inherit. Call it before any GIO module or exporter is loaded, since they may
 * ignore signals and open descriptors. */
void gprof_guest_init (GprofGuest *self);
void gprof_guest_clear (GprofGuest *self);

/* Why the file at PATH cannot be recorded, in a translated clause, or NULL if it can. *WARNS says that the
 * loader would complain of our preload module. */
const char *gprof_guest_find_obstacle (const char *path, gboolean *warns);

/* On failure, *STATUS is what a shell would exit with. */
gboolean gprof_guest_spawn (GprofGuest *self, char **argv, char **environment, int *status, GError **error);

/* Passes signals on to it for up to TIMEOUT nanoseconds, and returns whether it has ended. From then on, our
 * own signals are ours again. */
gboolean gprof_guest_wait (GprofGuest *self, gint64 timeout);

/* Sends it SIGTERM, also if it is stopped. */
void gprof_guest_end (GprofGuest *self);

/* Its exit status, or 128 plus its signal. */
int gprof_guest_get_status (const GprofGuest *self);
