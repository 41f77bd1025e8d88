#pragma once

/* The ring's table of names. A name is copied at once, so it may be made at run time or be unloaded later. */

#include "gprof-records.h"

/* Part of the table is kept for names that cannot be written into a record instead. */
typedef enum
{
  GPROF_STRING_OPTIONAL = GPROF_STRINGS_SIZE / 2,
  GPROF_STRING_LABEL = GPROF_STRINGS_SIZE / 4 * 3,
  GPROF_STRING_PATH = GPROF_STRINGS_SIZE,
} GprofStringShare;

typedef struct
{
  _Atomic GprofStringRef by_address[1024];
  _Atomic GprofStringRef by_content[16384];
} GprofStringIndex;

extern GprofStringIndex gprof_string_index;

/* Returns 0 when the share is used up, or TEXT is longer than LIMIT. */
GprofStringRef gprof_strings_add (const char *text, size_t limit, GprofStringShare share);

/* Copies TEXT with its NUL, and returns the end. Past LIMIT bytes it is cut between characters and gets an
 * ellipsis, for which OUT needs 3 more. */
uint8_t *gprof_put_text (uint8_t *out, const char *text, size_t limit);
