#pragma once

#include "gather/capture/gprof-save-private.h"
#include "gprof-cli-progress.h"
#include "gprof-cli.h"

/* The options of every command that writes profiles: -o, -e, -O and --open. It is used in three steps:
 *
 *   g_autoptr (GprofCliOutput) output = gprof_cli_output_new ();
 *   gprof_cli_parse (self, (const GOptionEntry *[]){ gprof_cli_output_get_entries (output), NULL }, …);
 *   gprof_cli_output_prepare (output, "profile", &error);   before the work
 *   gprof_cli_output_write (output, profile, &error);       after it
 */
typedef struct _GprofCliOutput GprofCliOutput;

GprofCliOutput *gprof_cli_output_new (void);
void gprof_cli_output_free (GprofCliOutput *self);

const GOptionEntry *gprof_cli_output_get_entries (GprofCliOutput *self);

/* Whether the user gave any of the options. */
gboolean gprof_cli_output_is_requested (GprofCliOutput *self);

/* The values of -o, or NULL, which a command may change before it prepares. */
GStrv *gprof_cli_output_get_paths (GprofCliOutput *self);
gboolean gprof_cli_output_has_exporter (GprofCliOutput *self);

/* Loads the exporters, and checks their options and that every file could be written. Without -o the file is
 * DEFAULT_STEM and the exporter's suffix; when DEFAULT_STEM is NULL, -o is required. */
gboolean gprof_cli_output_prepare (GprofCliOutput *self, const char *default_stem, GError **error);

/* Writes PROFILE to each output and says so on stderr, then opens the first if asked. One that fails does not
 * stop the others: the last failure is returned, and earlier ones are printed. */
gboolean gprof_cli_output_write (GprofCliOutput *self, GprofProfile *profile, GError **error);
/* The same for a recording, which it frees. It fills in the outputs of OPTIONS. */
gboolean gprof_cli_output_save (GprofCliOutput *self, GprofRecording *recording, GprofSaveOptions options,
                                GError **error);

/* For a profile that another process exports. With exactly one output, returns its exporter's name and adds
 * that one's options to OPTIONS; else returns NULL. Hand the result to gprof_cli_output_copy(). */
const char *gprof_cli_output_get_only_exporter (GprofCliOutput *self, GVariantDict *options);
gboolean gprof_cli_output_copy (GprofCliOutput *self, GInputStream *exported, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofCliOutput, gprof_cli_output_free)
