/* The library's error domain. */

#include "gprof-error.h"

/**
 * gprof_error_quark:
 *
 * Gets the domain of [error@Gprof.Error].
 *
 * Returns: the domain
 * Since: 1.0
 */
GQuark
gprof_error_quark (void)
{
  return g_quark_from_static_string ("gprof-error-quark");
}
