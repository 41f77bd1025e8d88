#pragma once

#include "gprof-save-private.h"

/* Has gprof-collect save a recording, so that debug information takes none of the application's memory, and
 * the file is finished even if the application is killed meanwhile. */

#define GPROF_DELEGATE_MODE "--delegate"

/* On a thread that blocks every signal. OPTIONS has one output, a folder. Returns FALSE if gprof-collect
 * could not run or did not finish; otherwise it sets the output's file, or ERROR. */
gboolean gprof_delegate_save (GprofRecording *recording, const GprofSaveOptions *options, GError **error);

/* The other end, in gprof-collect. Returns the exit status. */
int gprof_delegate_serve (int fd);
