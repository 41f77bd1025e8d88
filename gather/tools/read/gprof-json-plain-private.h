#pragma once

#include <glib.h>

typedef enum
{
  GPROF_JSON_MISSING,
  GPROF_JSON_NULL,
  GPROF_JSON_BOOLEAN,
  GPROF_JSON_INTEGER,
  GPROF_JSON_FRACTION,
  GPROF_JSON_TEXT,
  GPROF_JSON_OBJECT,
  GPROF_JSON_ARRAY,
} GprofJsonType;

/* A value that needs no decoding: a number, a literal, a short string without escapes, or a small object of
 * those. Nearly all of a profile's cells are such, and json-glib would allocate several times for each. */
typedef struct _GprofJsonPlain GprofJsonPlain;
struct _GprofJsonPlain
{
  GprofJsonType type;
  union
  {
    gint64 integer; /* also a boolean */
    double fraction;
    const char *text;
    const GprofJsonPlain *last_member;
  };
  /* Of a member. */
  const char *key;
  const GprofJsonPlain *previous;
};

/* Holds one plain value, which is the first of VALUES. */
typedef struct
{
  guint n_values;
  gsize n_bytes;
  GprofJsonPlain values[64];
  char texts[4096];
} GprofJsonPlainStore;

/* Parses the value at NEXT, in text that has been checked. Returns its end, or NULL if it is not plain. */
const char *gprof_json_plain_parse (GprofJsonPlainStore *store, const char *next);
/* Of several members with one key this finds the last, as json-glib does. */
const GprofJsonPlain *gprof_json_plain_find (const GprofJsonPlain *object, const char *key);

static inline const char *
gprof_json_skip_space (const char *next)
{
  while (G_UNLIKELY (*next <= ' ') && (*next == ' ' || *next == '\n' || *next == '\r' || *next == '\t'))
    next++;
  return next;
}
