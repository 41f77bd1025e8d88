#pragma once

#include "gather/export/gprof-sink-private.h"
#include "gprof-build-profile-private.h"

/* The one way from a recording to a file: for a request, a stall, a shutdown and the command. */

/* Where and how a profile is written. It owns what is not const. */
typedef struct
{
  /* A file; or else a new one in FOLDER, as in gprof-store-private.h, which then becomes FILE; or else FD. */
  GFile *file;
  const char *folder, *program, *reason;
  int fd;
  const char *fd_name;

  /* NULL lets FILE's suffix choose. */
  const char *exporter;
  /* The exporter's, as an a{sv}, or NULL. */
  GVariant *options;
  GprofSinkFlags flags;

  /* Set on the way. */
  GprofExport *export;
  GprofSink *sink;
  gboolean is_written;
  GError *error;
} GprofOutput;

/* Compressed if PATH's suffix says so. */
GprofOutput gprof_output_for_path (const char *path);
void gprof_output_clear (GprofOutput *self);

/* Saving takes these steps itself. They are for a caller that needs the exporter or the sink earlier. */
gboolean gprof_output_load (GprofOutput *self, GError **error);
gboolean gprof_output_open (GprofOutput *self, const GprofMonitor *monitor, GError **error);

/* An output that fails does not stop the others. Each keeps its error, and the last is also returned. */
gboolean gprof_save_profile (GprofProfile *profile, GprofOutput *outputs, guint n_outputs,
                             const GprofMonitor *monitor, GError **error);

typedef struct
{
  GprofBuildOptions build;
  GprofOutput *outputs;
  guint n_outputs;
  /* Sees the profile before it is written; may be NULL. */
  void (*built) (GprofProfile *profile, gpointer data);
  gpointer data;
  /* For a run that may be hard to repeat, or NULL. After a failed output the profile is saved in a temporary
   * folder, and this is set to a sentence that says where. */
  char **rescued;
} GprofSaveOptions;

/* Frees RECORDING as soon as it can. Returns the profile, which writing may have emptied. */
GprofProfile *gprof_save_recording (GprofRecording *recording, const GprofSaveOptions *options,
                                    const GprofMonitor *monitor, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GprofOutput, gprof_output_clear)
