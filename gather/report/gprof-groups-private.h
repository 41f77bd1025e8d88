#pragma once

#include "gprof-explanation-private.h"

/* Raise it with any change that gives a stall another signature. The rule is in docs/reading-a-report.md. */
#define GPROF_SIGNATURE_VERSION "1"

/* What the stalls of one cause have in common. */
typedef struct
{
  /* VERSION|CAUSE|SOURCE|CODE */
  char *text;
  GprofCause cause;
  /* Whether CODE is the name of the application's callback. */
  gboolean names_callback;
} GprofSignature;

GprofSignature gprof_sign_stall (GprofAnalysis *analysis, const GprofEpisode *stall, const GprofBlame *blame);
/* Whether TEXT has the form of a signature of this version. */
gboolean gprof_signature_is_valid (const char *text);
/* Whether stalls with the signature SELF might have had OTHER, given better samples or symbols. */
gboolean gprof_signature_may_hide (const GprofSignature *self, const char *other);

typedef struct
{
  GprofSignature signature;
  GprofMarkerSet set;
  /* GprofStall, by start. */
  GArray *stalls;
  /* Those that have most of the time, and whether any stall has another. */
  const char *callback;
  const char *source;
  gboolean has_other_callbacks;
  gboolean has_other_sources;
  GprofBlame *blame;
} GprofGroup;

/* GprofGroup, longest in total first. */
GPtrArray *gprof_analysis_get_groups (GprofAnalysis *self);

/* GROUP in OUT's words. It lasts as long as OUT. */
const GprofStallGroup *gprof_describe_group (GprofText *out, GprofAnalysis *analysis, const GprofGroup *group,
                                             guint max_parts);
/* Such as “callback on_idle, source "idle"”, or empty. */
const char *gprof_describe_group_origin (GprofText *out, const GprofGroup *group);
