#pragma once

#include "gather/rings/gprof-recording-private.h"

/* The metadata that only a stall file has. exporters/common/gprof-stall-facts.c reads it. */

/* 32 random hex digits. Redaction keeps it. It is missing where it cannot be stored. */
#define GPROF_INSTALLATION_KEY "installation-id"
/* Whole milliseconds, as in “61250ms”: since this run's last stall file, or since it began to save stalls. */
#define GPROF_RECORDED_KEY "recorded-since-last-file"

/* RECORDED is in nanoseconds. This may write PROGRAM's id to the disk. */
void gprof_add_stall_metadata (GprofRecording *recording, const char *program, gint64 recorded);
