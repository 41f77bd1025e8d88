#include "gprof-develop-private.h"

#include <glib/gi18n-lib.h>

#include "gather/analysis/gprof-select-private.h"
#include "gather/profile/gprof-copy-private.h"
#include "gather/rings/gprof-loaded-files-private.h"
#include "gather/symbols/gprof-symbolicate-private.h"
#include "gprof-error.h"
#include "gprof-memory-private.h"

static GprofProfile *
cut (GprofProfile *profile, const GprofDevelopOptions *options, GError **error)
{
  const GprofProfileInfo *info = gprof_profile_get_info (profile);
  GprofSelection selection = { .start = options->since - info->origin_monotonic, .last = options->last };

  if (options->until > 0 && info->origin_monotonic + info->start >= options->until)
    {
      g_set_error_literal (
          error, GPROF_ERROR, GPROF_ERROR_NOT_STARTED,
          _ ("The recording was restarted, cleared or overwritten before this capture had its turn"));
      return NULL;
    }
  selection.has_start = options->since > 0 && selection.start > info->start;
  selection.is_automatic = options->last <= 0;
  return gprof_private_select (profile, &selection, error);
}

GprofProfile *
gprof_private_develop_and_free (GprofRecording *recording, const GprofDevelopOptions *options,
                                const GprofMonitor *monitor, GError **error)
{
  const GprofSymbolOptions symbol_options = { .use_debuginfod = options->debuginfod,
                                              .memory_changed = gprof_memory_set_symbols,
                                              .owns_environment = options->owns_environment,
                                              .open_loaded_file = gprof_loaded_files_open };
  g_autoptr (GprofProfile) whole = gprof_private_recording_decode (recording, monitor, error);

  gprof_private_recording_free (recording);
  if (whole == NULL)
    return NULL;

  g_autoptr (GprofProfile) part = cut (gprof_profile_set_disposable (whole), options, error);
  g_clear_object (&whole);
  if (part == NULL)
    return NULL;

  gprof_memory_set_gather (gprof_memory_measure_profile (part));
  return gprof_private_symbolicate (gprof_profile_set_disposable (part), &symbol_options, monitor, error);
}
