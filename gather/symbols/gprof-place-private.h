#pragma once

#include "gprof-profile-types.h"

/* One function's code: a real one, or a call that was inlined into CALLER. */
typedef struct _GprofScope GprofScope;
struct _GprofScope
{
  const GprofScope *caller;
  guint32 call_line; /* in the caller's file, or 0 */
  const char *name;
  const char *file;
  guint32 line;
  /* Keeps functions apart that have the same name and no source position. */
  guint64 discriminator;
  /* The name was put together from source names, for want of the linker's. */
  gboolean lacks_linkage_name;
  gboolean is_learned;
  const char *type_name;
};

/* How well an address is explained, from worst to best. */
typedef enum
{
  GPROF_DETAIL_ADDRESS,
  GPROF_DETAIL_FUNCTION_START,
  GPROF_DETAIL_LEARNED,
  GPROF_DETAIL_NAME,
  GPROF_DETAIL_SOURCE,
} GprofDetail;

/* What is known about one address in a library. */
typedef struct
{
  guint64 address;
  GprofDetail detail;
  const GprofScope *scope; /* the innermost; NULL for GPROF_DETAIL_ADDRESS */
  guint32 line;            /* in that scope's file, or 0 */
  guint64 start;           /* of its function, for GPROF_DETAIL_FUNCTION_START */
  GprofSymbol symbol;      /* without a name where there is none */
} GprofPlace;

/* One library's places, by rising address, and the owners of what they point to. */
typedef struct
{
  GprofPlace *items;
  guint32 length;
  GPtrArray *scopes;
  GStringChunk *strings;
} GprofPlaces;

static inline GprofScope *
gprof_places_add_scope (GprofPlaces *self, const GprofScope *scope)
{
  GprofScope *copy = g_memdup2 (scope, sizeof *scope);

  g_ptr_array_add (self->scopes, copy);
  return copy;
}

/* Frees TEXT. */
static inline const char *
gprof_places_take_string (GprofPlaces *self, char *text)
{
  g_autofree char *owned = text;

  return owned != NULL ? g_string_chunk_insert_const (self->strings, owned) : NULL;
}

/* The index of the first place at or after ADDRESS, or the length. */
static inline guint32
gprof_places_find (const GprofPlaces *self, guint64 address)
{
  guint32 low = 0, high = self->length;

  while (low < high)
    {
      guint32 middle = low + (high - low) / 2;

      if (self->items[middle].address < address)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

static inline const GprofScope *
gprof_scope_get_outermost (const GprofScope *self)
{
  while (self->caller != NULL)
    self = self->caller;
  return self;
}
