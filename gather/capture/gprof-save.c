/* Saves a recording: builds its profile, and has an exporter write that to each output. */

#include "gprof-save-private.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

#include "gather/export/gprof-plugins-private.h"
#include "gather/profile/gprof-copy-private.h"
#include "gprof-store-private.h"

GprofOutput
gprof_output_for_path (const char *path)
{
  return (GprofOutput){ gprof_local_file_new (path),
                        .flags = gprof_is_compressed_name (path) ? GPROF_SINK_COMPRESS : GPROF_SINK_DEFAULT };
}

void
gprof_output_clear (GprofOutput *self)
{
  g_clear_pointer (&self->sink, gprof_sink_free);
  g_clear_pointer (&self->export, gprof_export_free);
  g_clear_pointer (&self->options, g_variant_unref);
  g_clear_object (&self->file);
  g_clear_error (&self->error);
}

gboolean
gprof_output_load (GprofOutput *self, GError **error)
{
  g_autofree char *name = self->file != NULL ? g_file_get_basename (self->file) : NULL;

  if (self->export == NULL)
    self->export =
        gprof_export_new (self->exporter ?: gprof_choose_exporter (name ?: ""), self->options, error);
  return self->export != NULL;
}

gboolean
gprof_output_open (GprofOutput *self, const GprofMonitor *monitor, GError **error)
{
  GCancellable *cancellable = gprof_monitor_get_cancellable (monitor);

  if (!gprof_output_load (self, error))
    return FALSE;
  if (self->file == NULL && self->folder != NULL)
    {
      g_autofree char *suffix =
          g_strconcat (gprof_export_get_info (self->export)->suffix,
                       self->flags & GPROF_SINK_COMPRESS ? GPROF_COMPRESSED_SUFFIX : "", NULL);

      self->file = gprof_store_name_file (self->folder, self->program, self->reason, suffix, error);
      if (self->file == NULL)
        return FALSE;
    }
  if (self->sink == NULL)
    self->sink = self->file != NULL
                     ? gprof_sink_new_for_file (self->file, self->flags, cancellable, error)
                     : gprof_sink_new_for_fd (self->fd, self->fd_name, self->flags, cancellable, error);
  return self->sink != NULL;
}

gboolean
gprof_save_profile (GprofProfile *profile, GprofOutput *outputs, guint n_outputs, const GprofMonitor *monitor,
                    GError **error)
{
  const GError *last_failure = NULL;

  for (GprofOutput *output = outputs; output < outputs + n_outputs; output++)
    {
      output->is_written = gprof_output_open (output, monitor, &output->error) &&
                           gprof_export_run (output->export, profile, gprof_sink_get_stream (output->sink),
                                             monitor, &output->error) &&
                           gprof_sink_commit (output->sink, &output->error);
      g_clear_pointer (&output->sink, gprof_sink_free);
      if (output->is_written && output->folder != NULL)
        gprof_store_prune (output->file);
      last_failure = output->error ?: last_failure;
    }

  if (last_failure != NULL)
    g_propagate_error (error, g_error_copy (last_failure));
  return last_failure == NULL;
}

static char *
rescue (GprofProfile *profile)
{
  g_autofree char *folder = g_dir_make_tmp ("libgprof-XXXXXX", NULL);

  if (folder == NULL)
    return NULL;

  g_autofree char *path = g_build_filename (folder, "profile.json.gz", NULL);
  g_auto (GprofOutput) output = gprof_output_for_path (path);
  if (gprof_save_profile (profile, &output, 1, NULL, NULL))
    return g_strdup_printf (_ ("The recording is safe in %s"), path);
  rmdir (folder);
  return NULL;
}

GprofProfile *
gprof_save_recording (GprofRecording *recording, const GprofSaveOptions *options, const GprofMonitor *monitor,
                      GError **error)
{
  /* Then nothing else needs the profile, and a mistake need not wait for it. */
  gboolean has_one_use = options->n_outputs == 1 && options->rescued == NULL;

  if (has_one_use && !gprof_output_open (options->outputs, monitor, error))
    {
      gprof_recording_free (recording);
      return NULL;
    }

  g_autoptr (GprofProfile) profile = gprof_build_profile (recording, &options->build, monitor, error);
  if (profile == NULL)
    return NULL;
  if (options->built != NULL)
    options->built (profile, options->data);
  if (has_one_use)
    gprof_profile_set_disposable (profile);
  if (gprof_save_profile (profile, options->outputs, options->n_outputs, monitor, error))
    return g_steal_pointer (&profile);
  if (options->rescued != NULL)
    *options->rescued = rescue (profile);
  return NULL;
}
