#pragma once

#include "exporters/common/gprof-gecko-format.h"
#include "gather/profile/gprof-builder-private.h"
#include "gather/profile/gprof-releases-private.h"
#include "gprof-json-private.h"

/* Nine years, so that sums and differences of times cannot overflow. */
#define GPROF_READ_MAX_TIME (G_GINT64_CONSTANT (1) << 58)

/* What the parts of the reader share. The layout is described in docs/gecko-format.md. */
typedef struct
{
  GprofJson json;
  GprofBuilder *builder;
  GprofProfileInfo info;
  GPtrArray *strings;
  GArray *stacks; /* the builder's index for each of the file's */
  guint32 n_processes;
  gint64 total_duration;
  gboolean has_sources;
  gboolean has_warned[GPROF_N_ENUMS];
} GprofReader;

/* The entry of MAP, an array of indices, that VALUE refers to. */
guint32 gprof_read_mapped (GprofJsonValue value, GArray *map);
/* The same, with GPROF_NONE for null. */
guint32 gprof_read_mapped_or_none (GprofJsonValue value, GArray *map);
const char *gprof_read_listed_text (GprofJsonValue value, GPtrArray *texts);
gint64 gprof_read_time (GprofJsonValue value);
/* A value of TYPE. For one that a later release added, it warns and returns the enumeration's fallback. */
guint gprof_read_enum (GprofReader *self, GprofJsonValue value, GprofEnum type);
/* Warns, once for each TYPE, that VALUE is not known to this release. */
void gprof_read_warn_unknown (GprofReader *self, GprofJsonValue value, GprofEnum type);

/* Libraries, symbols, functions, frames and stacks. */
void gprof_read_code (GprofReader *self, const GprofJsonValue *root);
/* Threads, with their samples and markers. */
void gprof_read_threads (GprofReader *self, const GprofJsonValue *root);
/* The heaps in OWN, our key, if it has any. */
void gprof_read_heaps (GprofReader *self, const GprofJsonValue *own);
