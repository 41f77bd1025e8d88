#pragma once

#include <glib.h>

/* Symbols are hidden unless a macro that names their first release exports them. */
#define GPROF_AVAILABLE_IN_1_0 __attribute__ ((visibility ("default"))) extern
#define GPROF_AVAILABLE_IN_1_1 __attribute__ ((visibility ("default"))) extern

/**
 * GPROF_MAJOR_VERSION:
 *
 * The first number of the headers' version.
 *
 * Since: 1.0
 */
#define GPROF_MAJOR_VERSION 1

/**
 * GPROF_MINOR_VERSION:
 *
 * The second number of the headers' version.
 *
 * Since: 1.0
 */
#define GPROF_MINOR_VERSION 1

/**
 * GPROF_MICRO_VERSION:
 *
 * The third number of the headers' version.
 *
 * Since: 1.0
 */
#define GPROF_MICRO_VERSION 0

/**
 * GPROF_CHECK_VERSION:
 * @major: the first number of a version
 * @minor: its second
 * @micro: its third
 *
 * Tells whether the headers are of that version or a later one. It can be used in `#if`.
 *
 * Since: 1.0
 */
#define GPROF_CHECK_VERSION(major, minor, micro)                                                             \
  (GPROF_MAJOR_VERSION != (major)   ? GPROF_MAJOR_VERSION > (major)                                          \
   : GPROF_MINOR_VERSION != (minor) ? GPROF_MINOR_VERSION > (minor)                                          \
                                    : GPROF_MICRO_VERSION >= (micro))
