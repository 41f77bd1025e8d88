#pragma once

#include "gprof-profile.h"
#include "gprof-profiler.h"

/* What a capture and the recorder say about themselves over D-Bus. The interface's XML lists the keys. */

/* WARNINGS are those that the profile does not hold. Returns a floating a{sv}. */
GVariant *gprof_summarize_profile (GprofProfile *profile, GPtrArray *warnings);

/* INSTANCE tells this process from all others. Returns a floating a{sv}. */
GVariant *gprof_summarize_profiler (const char *instance);

const char *gprof_name_state (GprofState state);
