#pragma once

#include "exporters/common/gprof-stall-facts.h"
#include "gprof-ranking-private.h"

/* The little that is kept of each file. Strings are the ranking's, so equal ones have one address. */
typedef struct
{
  const char *path;
  guint64 id;
  const char *version;
  const char *value;
  const char *installation;
  gint64 recorded;
  gint64 date;
} GprofTriageFile;

/* A stall as one file has it. */
typedef struct
{
  GprofStallFacts facts;
  const char *signature;
  const GprofTriageFile *file;
} GprofStallCopy;

/* Adds the figures and the groups to RANKING, by the rules in its header. It reorders FILES and COPIES.
 * Returns the worst stall of each group in turn, which points into COPIES. */
GPtrArray *gprof_tally_stalls (GprofRanking *ranking, GPtrArray *files, GArray *copies);
