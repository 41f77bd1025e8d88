#pragma once

#include "gprof-cli-output.h"
#include "libgprof/recorder/gprof-settings.h"

/* What “gprofctl record -p” was asked for. */
typedef struct
{
  const char *pid;
  char *const *settings; /* by GprofSetting, as they were typed, or NULL */
  gint64 duration;       /* or 0 */
  gboolean debuginfod;
  gboolean quiet;
  GprofCliOutput *output;
} GprofCliAttachment;

/* Returns the exit status. */
int gprof_cli_record_process (const GprofCliAttachment *request);
