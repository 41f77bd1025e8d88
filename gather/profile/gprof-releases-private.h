#pragma once

/* Which release added each value that a profile can hold, and what stands in for it where it is not known.
 * A release is named by its minor version. tests/compatibility holds these tables against the headers. */

#include "gprof-profile.h"

typedef enum
{
  GPROF_ENUM_ENDING,
  GPROF_ENUM_FIELD_TYPE,
  GPROF_ENUM_FUNCTION_KIND,
  GPROF_ENUM_MARKER_PHASE,
  GPROF_ENUM_NOTE_KIND,
  GPROF_ENUM_SAMPLE_STATE,
  GPROF_ENUM_SYMBOL_LEVEL,
  GPROF_ENUM_UNIT,
  GPROF_ENUM_WAIT_KIND,
  GPROF_N_ENUMS,
} GprofEnum;

/* Each enumeration as it was first released, so a row never changes. */
static const struct
{
  const char *name;
  guint last;
  guint fallback; /* for a value that is newer than this build */
} gprof_enums[GPROF_N_ENUMS] = {
  [GPROF_ENUM_ENDING] = { "GprofEnding", GPROF_ENDING_SIGNAL, GPROF_ENDING_UNKNOWN },
  [GPROF_ENUM_FIELD_TYPE] = { "GprofFieldType", GPROF_FIELD_PATH, GPROF_FIELD_INTEGER },
  [GPROF_ENUM_FUNCTION_KIND] = { "GprofFunctionKind", GPROF_FUNCTION_CUT, GPROF_FUNCTION_LABEL },
  [GPROF_ENUM_MARKER_PHASE] = { "GprofMarkerPhase", GPROF_MARKER_ORPHAN, GPROF_MARKER_INSTANT },
  [GPROF_ENUM_NOTE_KIND] = { "GprofNoteKind", GPROF_NOTE_LOST_DETAIL, GPROF_NOTE_WARNING },
  [GPROF_ENUM_SAMPLE_STATE] = { "GprofSampleState", GPROF_SAMPLE_IDLE, GPROF_SAMPLE_BLOCKED },
  [GPROF_ENUM_SYMBOL_LEVEL] = { "GprofSymbolLevel", GPROF_SYMBOLS_LINES, GPROF_SYMBOLS_LINES },
  [GPROF_ENUM_UNIT] = { "GprofUnit", GPROF_UNIT_PERCENT, GPROF_UNIT_NUMBER },
  [GPROF_ENUM_WAIT_KIND] = { "GprofWaitKind", GPROF_WAIT_UNSAMPLED, GPROF_WAIT_BLOCKED },
};

typedef struct
{
  GprofEnum type;
  guint value;
  guint release;
  /* What a plugin of an earlier release gets: a lower value. A field type's is stored in the same way. */
  guint older;
} GprofAddition;

/* A row for each value that came later, and one of release 0 at the end. */
static const GprofAddition gprof_additions[] = {
  { GPROF_ENUM_FIELD_TYPE, GPROF_FIELD_FLOW, 1, GPROF_FIELD_INTEGER },
  { GPROF_ENUM_FUNCTION_KIND, GPROF_FUNCTION_SCRIPT, 1, GPROF_FUNCTION_LABEL },
  { 0 },
};

/* VALUE, or what stands in for it in RELEASE. */
static inline guint
gprof_enum_for_release (const GprofAddition *additions, GprofEnum type, guint value, guint release)
{
  if (value <= gprof_enums[type].last)
    return value;
  for (const GprofAddition *row = additions; row->release != 0; row++)
    if (row->type == type && row->value == value)
      return row->release <= release ? value : gprof_enum_for_release (additions, type, row->older, release);
  return gprof_enums[type].fallback;
}

/* PROFILE with only the values that RELEASE knows. It is a copy only where that takes a change. */
GprofProfile *gprof_profile_for_release (GprofProfile *profile, const GprofAddition *additions,
                                         guint release);
