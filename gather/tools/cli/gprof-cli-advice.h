#pragma once

/* When the program that “gprofctl record” ran was not the one that did the work, these say so on stderr, with
 * the commands that record the right one. */

#include "gprof-cli.h"

void gprof_cli_advise_on_handover (char **argv, GprofProfile *profile);
void gprof_cli_advise_on_flatpak (char **argv);

/* CPU_TIME is what the kernel has counted for the whole tree. */
void gprof_cli_advise_on_missing_time (gint64 cpu_time, GprofProfile *profile);
