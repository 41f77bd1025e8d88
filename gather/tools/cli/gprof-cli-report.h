#pragma once

#include <stdio.h>

#include "gather/profile/gprof-select-private.h"
#include "gather/report/gprof-report-private.h"
#include "gprof-cli.h"

/* What the commands that print an analysis share. */

#define GPROF_CLI_ROWS_ENTRY(rows)                                                                           \
  {                                                                                                          \
    "rows", 0, 0, G_OPTION_ARG_INT, (rows), N_ ("The most rows in each table, or 0 for all"), N_ ("COUNT")   \
  }

/* Reads the profile that a FILE operand names, and keeps SELECTION. Errors name the file. */
GprofProfile *gprof_cli_read_selected (const char *operand, const GprofSelection *selection, GError **error);

/* A terminal gets translations and, unless NO_COLOR is set, colour. Anything else gets what a file would. */
GprofLayout gprof_cli_get_layout (FILE *stream, guint rows);
gboolean gprof_cli_check_rows (int rows, GError **error);

/* Fails when STREAM does not take all of TEXT. */
gboolean gprof_cli_print (FILE *stream, const char *text, GError **error);

/* Prints the few lines of PROFILE's report that matter most, on stderr. */
void gprof_cli_print_summary (GprofProfile *profile);
