/* The recorder's settings, from text and from the environment. */

#include "gprof-settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gprof-probes.h"
#include "gprof-units.h"

static const struct
{
  const char *name;
  const char *variable;
} names[GPROF_N_SETTINGS] = {
  [GPROF_SETTING_INTERVAL] = { "interval", "GPROF_INTERVAL" },
  [GPROF_SETTING_BUFFER_SIZE] = { "buffer-size", "GPROF_BUFFER_SIZE" },
  [GPROF_SETTING_TICK] = { "tick", "GPROF_TICK" },
  [GPROF_SETTING_STALL] = { "stall", "GPROF_STALL" },
  [GPROF_SETTING_PROBES] = { "probes", "GPROF_PROBES" },
  [GPROF_SETTING_HEAP] = { "heap", "GPROF_HEAP" },
  [GPROF_SETTING_HEAP_INTERVAL] = { "heap-interval", "GPROF_HEAP_INTERVAL" },
  [GPROF_SETTING_MODE] = { "mode", "GPROF_MODE" },
};

const char *
gprof_setting_get_name (GprofSetting setting)
{
  return names[setting].name;
}

const char *
gprof_setting_get_variable (GprofSetting setting)
{
  return names[setting].variable;
}

const char *
gprof_tick_source_get_name (GprofTickSource source)
{
  return source == GPROF_TICK_PERF ? "perf" : source == GPROF_TICK_TIMER ? "timer" : "auto";
}

const char *
gprof_mode_get_name (GprofMode mode)
{
  return mode == GPROF_MODE_STALLS ? "stalls" : "full";
}

bool
gprof_setting_is_on (const char *value)
{
  return value != NULL && *value != '\0' && strcmp (value, "0") != 0 && strcasecmp (value, "false") != 0 &&
         strcasecmp (value, "no") != 0 && strcasecmp (value, "off") != 0;
}

static const char *
parse_tick (const char *text, GprofTickSource *source)
{
  for (*source = GPROF_TICK_AUTO; *source <= GPROF_TICK_TIMER; ++*source)
    if (strcmp (text, gprof_tick_source_get_name (*source)) == 0)
      return NULL;
  return GPROF_MESSAGE ("it must be auto, perf or timer");
}

static const char *
parse_mode (const char *text, GprofSettings *settings)
{
  settings->mode = strcmp (text, "stalls") == 0 ? GPROF_MODE_STALLS : GPROF_MODE_FULL;
  if (!settings->has_buffer_size)
    settings->buffer_size =
        settings->mode == GPROF_MODE_STALLS ? GPROF_SMALL_BUFFER_SIZE : GPROF_DEFAULT_BUFFER_SIZE;
  return strcmp (text, gprof_mode_get_name (settings->mode)) == 0
             ? NULL
             : GPROF_MESSAGE ("it must be full or stalls");
}

static const char *
parse_switch (const char *text, bool *is_on)
{
  *is_on = gprof_setting_is_on (text);
  if (*is_on && strcmp (text, "1") != 0 && strcasecmp (text, "true") != 0 && strcasecmp (text, "yes") != 0 &&
      strcasecmp (text, "on") != 0)
    return GPROF_MESSAGE ("it must be 1 or 0");
  return NULL;
}

static const char *
parse_value (GprofSettings *settings, GprofSetting setting, const char *text)
{
  switch (setting)
    {
    case GPROF_SETTING_INTERVAL:
      return gprof_units_parse_duration (text, &settings->interval);
    case GPROF_SETTING_MODE:
      return parse_mode (text, settings);
    case GPROF_SETTING_BUFFER_SIZE:
      settings->has_buffer_size = true;
      return gprof_units_parse_size (text, &settings->buffer_size);
    case GPROF_SETTING_TICK:
      return parse_tick (text, &settings->tick);
    case GPROF_SETTING_PROBES:
      return gprof_probes_parse (text, &settings->probes);
    case GPROF_SETTING_HEAP:
      return parse_switch (text, &settings->heap);
    case GPROF_SETTING_HEAP_INTERVAL:
      return gprof_units_parse_size (text, &settings->heap_interval);
    default:
      return gprof_units_parse_duration (text, &settings->stall_threshold);
    }
}

static const char *
check_ranges (const GprofSettings *settings)
{
  if (settings->interval < GPROF_MIN_INTERVAL || settings->interval > GPROF_MAX_INTERVAL)
    return GPROF_MESSAGE ("it must be from 50us to 10s");
  if (settings->buffer_size < GPROF_MIN_BUFFER_SIZE || settings->buffer_size > GPROF_MAX_BUFFER_SIZE)
    return GPROF_MESSAGE ("it must be from 64K to 2G");
  if (settings->stall_threshold != 0 &&
      (settings->stall_threshold < GPROF_MIN_STALL || settings->stall_threshold > GPROF_MAX_STALL))
    return GPROF_MESSAGE ("it must be from 1ms to 1h, or 0 for none");
  if (settings->heap_interval < GPROF_MIN_HEAP_INTERVAL || settings->heap_interval > GPROF_MAX_HEAP_INTERVAL)
    return GPROF_MESSAGE ("it must be from 1B to 1G");
  return NULL;
}

const char *
gprof_settings_parse (GprofSettings *settings, GprofSetting setting, const char *text)
{
  GprofSettings changed = *settings;
  const char *fault = parse_value (&changed, setting, text);

  /* Samples are weighed in microseconds. */
  changed.interval -= changed.interval % GPROF_US;
  fault = fault ?: check_ranges (&changed);
  if (fault == NULL)
    *settings = changed;
  return fault;
}

uint32_t
gprof_settings_get_probes (const GprofSettings *settings)
{
  return settings->probes | settings->heap << GPROF_PROBE_HEAP;
}

GprofSettings
gprof_settings_from_environment (char *complaint, size_t size)
{
  GprofSettings settings = { GPROF_DEFAULT_INTERVAL,       GPROF_DEFAULT_BUFFER_SIZE,
                             GPROF_DEFAULT_STALL,          GPROF_TICK_AUTO,
                             gprof_probes_get_defaults (), .heap_interval = GPROF_DEFAULT_HEAP_INTERVAL };

  for (GprofSetting setting = 0; setting < GPROF_N_SETTINGS; setting++)
    {
      const char *text = secure_getenv (names[setting].variable);
      const char *fault =
          text != NULL && *text != '\0' ? gprof_settings_parse (&settings, setting, text) : NULL;

      if (fault != NULL && complaint != NULL && *complaint == '\0')
        snprintf (complaint, size, "%s=%.40s was ignored: %s", names[setting].variable, text, fault);
    }
  return settings;
}
