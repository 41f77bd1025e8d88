#pragma once

#include "gprof-recorder.h"

typedef enum
{
  GPROF_SETTING_INTERVAL,
  GPROF_SETTING_BUFFER_SIZE,
  GPROF_SETTING_TICK,
  GPROF_SETTING_STALL,
  GPROF_SETTING_PROBES,
  GPROF_SETTING_HEAP,
  GPROF_SETTING_HEAP_INTERVAL,
  GPROF_SETTING_MODE,
  GPROF_N_SETTINGS,
} GprofSetting;

/* A setting's option, such as "buffer-size", and its variable. */
GPROF_RECORDER_API const char *gprof_setting_get_name (GprofSetting setting);
GPROF_RECORDER_API const char *gprof_setting_get_variable (GprofSetting setting);
GPROF_RECORDER_API const char *gprof_tick_source_get_name (GprofTickSource source);
GPROF_RECORDER_API const char *gprof_mode_get_name (GprofMode mode);

/* Returns NULL, or leaves SETTINGS alone and says what is wrong with TEXT in a sentence for gettext. */
GPROF_RECORDER_API const char *gprof_settings_parse (GprofSettings *settings, GprofSetting setting,
                                                     const char *text);

/* The defaults, as the environment changes them. COMPLAINT, if not NULL, gets the first variable that is
 * wrong. */
GPROF_RECORDER_API GprofSettings gprof_settings_from_environment (char *complaint, size_t size);

/* The probes that SETTINGS switch on, by their list or otherwise. */
GPROF_RECORDER_API uint32_t gprof_settings_get_probes (const GprofSettings *settings);

/* Reads a variable that is a switch. VALUE may be NULL. */
bool gprof_setting_is_on (const char *value);
