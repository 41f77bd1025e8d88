#pragma once

#include <glib-object.h>

#include "gprof-version.h"

G_BEGIN_DECLS

/**
 * GPROF_ERROR:
 *
 * The domain of [error@Gprof.Error].
 *
 * Since: 1.0
 */
#define GPROF_ERROR (gprof_error_quark ())

/**
 * GprofError:
 * @GPROF_ERROR_FAILED: a failure that no other code describes
 * @GPROF_ERROR_NOT_STARTED: nothing has been recorded, or the profiler is not running
 * @GPROF_ERROR_UNAVAILABLE: the system refuses something that the profiler needs
 * @GPROF_ERROR_INVALID_OPTION: an option is unknown, or its value is wrong
 * @GPROF_ERROR_UNKNOWN_EXPORTER: no exporter has the given name
 * @GPROF_ERROR_BAD_PLUGIN: an exporter cannot be loaded, or was built for another version
 * @GPROF_ERROR_BAD_PROFILE: a file or a ring is damaged, or is not ours
 * @GPROF_ERROR_LIMIT: a request or a file is past a documented limit
 *
 * What can go wrong in libgprof. Failures to read or write are in the `G_IO_ERROR` domain.
 *
 * Since: 1.0
 */
typedef enum
{
  GPROF_ERROR_FAILED,
  GPROF_ERROR_NOT_STARTED,
  GPROF_ERROR_UNAVAILABLE,
  GPROF_ERROR_INVALID_OPTION,
  GPROF_ERROR_UNKNOWN_EXPORTER,
  GPROF_ERROR_BAD_PLUGIN,
  GPROF_ERROR_BAD_PROFILE,
  GPROF_ERROR_LIMIT,
} GprofError;

GPROF_AVAILABLE_IN_1_0 GQuark gprof_error_quark (void);

G_END_DECLS
