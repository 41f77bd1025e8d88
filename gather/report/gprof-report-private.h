#pragma once

#include "gprof-profile.h"

#define GPROF_DEFAULT_ROWS 8

/* How text for people is laid out. */
typedef struct
{
  /* The most rows in a table, or 0 for all, with no name cut short. */
  guint rows;
  gboolean is_translated;
  gboolean has_colour;
  /* Whether stalls are listed one by one instead of in groups. */
  gboolean lists_each_stall;
} GprofLayout;

/* Each returns whole lines of UTF-8 that are safe for a terminal. */
char *gprof_report_text (GprofProfile *profile, const GprofLayout *layout);
/* The few lines that matter most. */
char *gprof_report_summary (GprofProfile *profile, const GprofLayout *layout);
char *gprof_report_json (GprofProfile *profile);
