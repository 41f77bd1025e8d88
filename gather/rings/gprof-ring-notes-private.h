#pragma once

/* What a ring, and the machine, have to say in a profile's notes. Each note's process is GPROF_NONE. */

#include "gprof-recording-private.h"
#include "libgprof/recorder/signal/gprof-layout.h"

void gprof_describe_settings (const GprofRingHeader *header, GprofNoteFunc func, gpointer data);
void gprof_describe_losses (const GprofLossCount *losses, GprofNoteFunc func, gpointer data);
void gprof_describe_memory (const GprofRingHeader *header, GprofNoteFunc func, gpointer data);
void gprof_describe_machine (GprofNoteFunc func, gpointer data);
