#pragma once

#include "gecko-json.h"
#include "gprof-gecko-format.h"

/* Numbers strings in the order they are first seen. It does not copy them. */
typedef struct
{
  GHashTable *numbers;
  GPtrArray *texts;
} GeckoStrings;

/* A pid or tid, made unique by how many earlier processes or threads had it. */
typedef struct
{
  gint32 id;
  guint32 n_earlier;
} GeckoId;

typedef struct
{
  GeckoId pid;
  guint32 main_thread; /* or else its first, or GPROF_NONE */
  GArray *threads;     /* of indices, like the series */
  GArray *series;
  GPtrArray *pauses; /* of GprofMarker */
} GeckoProcess;

typedef struct
{
  char *name;
  GStrv keys;
} GeckoSchema;

typedef struct _GeckoCategories GeckoCategories;

typedef struct
{
  GprofProfile *profile;
  GprofExport *job;
  GprofWriter *out;
  const GprofProfileInfo *info;
  gint64 interval;
  gboolean is_raw;
  GeckoProcess *processes;
  GeckoId *tids;
  GeckoSchema *schemas;
  GeckoCategories *categories;
  GStringChunk *flow_ids; /* NULL if flows are written as integers */
} Gecko;

/* gecko.c */
GeckoStrings gecko_strings_new (void);
void gecko_strings_clear (GeckoStrings *self);
/* GPROF_NONE for NULL. */
guint32 gecko_strings_add (GeckoStrings *self, const char *text);
void gecko_put_strings (GprofWriter *out, const char *key, const GeckoStrings *strings);
void gecko_put_id (GprofWriter *out, const char *key, GeckoId id, gboolean as_string);
/* The members that name a thread and its process in both layouts. */
void gecko_put_thread_identity (Gecko *self, guint32 thread);
void gecko_put_pauses (Gecko *self, guint32 process);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GeckoStrings, gecko_strings_clear)

/* gecko-categories.c */
GeckoCategories *gecko_categories_new (GprofProfile *profile);
void gecko_categories_free (GeckoCategories *self);
guint32 gecko_frame_category (Gecko *self, guint32 frame);
guint32 gecko_frame_subcategory (Gecko *self, guint32 frame);
guint32 gecko_marker_category (Gecko *self, const GprofMarker *marker);
void gecko_put_categories (Gecko *self);

/* gecko-markers.c */
GeckoSchema *gecko_schemas_new (GprofProfile *profile);
void gecko_schemas_free (GeckoSchema *schemas);
void gecko_put_schemas (Gecko *self);
/* Steps through a thread's markers in the order they are written. PLACE starts at 0. */
const GprofMarker *gecko_next_marker (Gecko *self, guint32 thread, guint64 *place);
/* As PUT_ARRAY, with each of the thread's markers in MARKER, which the caller declares. */
#define PUT_MARKERS(self, key, marker, thread)                                                               \
  for (guint64 place = (put_json ((self)->out, key, "["), 0);                                                \
       array_goes_on ((self)->out, ((marker) = gecko_next_marker (self, thread, &place)) != NULL);)
void gecko_put_marker_start (Gecko *self, const GprofMarker *marker);
void gecko_put_marker_end (Gecko *self, const GprofMarker *marker);
/* STACK is the marker's, as an index into the stack table that is written. */
void gecko_put_marker_data (Gecko *self, guint32 thread, const GprofMarker *marker, guint32 stack,
                            GeckoStrings *strings);

/* gecko-meta.c */
void gecko_put_meta (Gecko *self);
/* The members that a raw file's further processes need too. */
void gecko_put_meta_basics (Gecko *self);
void gecko_put_libraries (Gecko *self);

/* gecko-counters.c */
void gecko_put_counter (Gecko *self, const GprofSeries *whole);
void gecko_put_overhead (Gecko *self, const char *key, guint32 process);

/* gecko-sources.c */
void gecko_put_sources (Gecko *self, const GeckoStrings *files, GeckoStrings *strings);

/* gecko-extension.c */
void gecko_put_extension (Gecko *self, GeckoStrings *strings);

/* gecko-heap.c */
void gecko_put_allocations (Gecko *self, guint32 thread);
void gecko_put_heaps (Gecko *self, GeckoStrings *strings);

/* The layouts. */
void gecko_write_processed (Gecko *self);
gboolean gecko_check_raw (Gecko *self, GError **error);
void gecko_write_raw (Gecko *self);

/* A selection keeps how a process ended, but may cut it off before that. */
static inline gboolean
gecko_knows_shutdown_time (const Gecko *self, const GprofProcess *process)
{
  return process->ending != GPROF_ENDING_NONE &&
         (process->end < self->info->end ||
          gprof_profile_lookup_metadata (self->profile, GPROF_NONE, "selection") == NULL);
}
