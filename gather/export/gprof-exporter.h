#pragma once

#include <gio/gio.h>

#include "gprof-profile.h"

G_BEGIN_DECLS

/**
 * GprofExport:
 *
 * One run of an exporter: its options, its progress and its cancellation.
 *
 * Since: 1.0
 */
typedef struct _GprofExport GprofExport;

/**
 * GprofOptionType:
 * @GPROF_OPTION_BOOLEAN: true or false
 * @GPROF_OPTION_INTEGER: a signed 64-bit number
 * @GPROF_OPTION_STRING: text
 *
 * The type of an exporter's option.
 *
 * Since: 1.0
 */
typedef enum
{
  GPROF_OPTION_BOOLEAN,
  GPROF_OPTION_INTEGER,
  GPROF_OPTION_STRING,
} GprofOptionType;

/**
 * GprofExporterOption:
 * @name: its name, as in `-O NAME=VALUE`
 * @type: its type
 * @default_value: its value unless given, as a user would type it
 * @choices: (nullable): the strings that it allows, separated by `|`
 * @description: one line for people, untranslated
 *
 * An option that an exporter accepts. Values are checked before the exporter runs.
 *
 * Since: 1.0
 */
typedef struct
{
  const char *name;
  GprofOptionType type;
  const char *default_value;
  const char *choices;
  const char *description;
} GprofExporterOption;

/**
 * GprofExporterWriteFunc:
 * @profile: what to write
 * @stream: where to write it; leave it open
 * @job: the options, progress and cancellation
 * @error: where to put an error
 *
 * Writes a profile. It may run on a worker thread inside somebody's application, so it must not
 * print, exit or abort.
 *
 * Returns: whether the whole profile was written
 * Since: 1.0
 */
typedef gboolean (*GprofExporterWriteFunc) (GprofProfile *profile, GOutputStream *stream, GprofExport *job,
                                            GError **error);

/**
 * GprofExporterInfo:
 * @size: `sizeof (GprofExporterInfo)`, which lets later releases add members
 * @name: what users choose it by; the plugin's file is `NAME.so`
 * @title: its name for people, untranslated
 * @suffix: how its files' names end, such as `.json`
 * @gettext_domain: (nullable): the domain that translates the title and the options' descriptions
 * @options: (nullable): its options, ending with one whose name is `NULL`
 * @write: writes a profile
 * @minor_version: `GPROF_MINOR_VERSION`, or 0 for 1.0. A value of an enumeration that came after that release
 *   reaches the plugin as the nearest one that it knows. (Since 1.1)
 *
 * What an exporter plugin says about itself.
 *
 * Since: 1.0
 */
typedef struct
{
  gsize size;
  const char *name;
  const char *title;
  const char *suffix;
  const char *gettext_domain;
  const GprofExporterOption *options;
  GprofExporterWriteFunc write;
  guint minor_version;
} GprofExporterInfo;

/**
 * gprof_exporter_query_v1: (skip)
 *
 * The one function that an exporter plugin defines. Its name carries the interface's version.
 *
 * Returns: the exporter, which stays valid for ever
 * Since: 1.0
 */
GPROF_AVAILABLE_IN_1_0 const GprofExporterInfo *gprof_exporter_query_v1 (void);

GPROF_AVAILABLE_IN_1_0 gboolean gprof_export_get_boolean (GprofExport *self, const char *name);
GPROF_AVAILABLE_IN_1_0 gint64 gprof_export_get_integer (GprofExport *self, const char *name);
GPROF_AVAILABLE_IN_1_0 const char *gprof_export_get_string (GprofExport *self, const char *name);
GPROF_AVAILABLE_IN_1_0 GCancellable *gprof_export_get_cancellable (GprofExport *self);
GPROF_AVAILABLE_IN_1_0 void gprof_export_set_progress (GprofExport *self, double fraction);
GPROF_AVAILABLE_IN_1_0 void gprof_export_warn (GprofExport *self, const char *message);

G_END_DECLS
