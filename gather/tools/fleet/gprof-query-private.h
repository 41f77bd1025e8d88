#pragma once

#include "gather/tools/triage/gprof-ranking-private.h"
#include "gprof-server-private.h"

/* Has SERVER rank the stalls in its table. KEY may be NULL. The ranking is not finished yet. */
GprofRanking *gprof_query_ranking (GprofServer *server, const char *key, GError **error);
