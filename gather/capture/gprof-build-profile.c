/* Turns a recording into a profile: decodes it, selects from it and names its frames. */

#include "gprof-build-profile-private.h"

#include <glib/gi18n-lib.h>

#include "gather/profile/gprof-copy-private.h"
#include "gather/profile/gprof-select-private.h"
#include "gather/rings/gprof-loaded-files-private.h"
#include "gather/symbols/gprof-symbolicate-private.h"
#include "gprof-error.h"

static GprofProfile *
cut (GprofProfile *profile, const GprofBuildOptions *options, GError **error)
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
  return gprof_select (profile, &selection, error);
}

GprofProfile *
gprof_build_profile (GprofRecording *recording, const GprofBuildOptions *options, const GprofMonitor *monitor,
                     GError **error)
{
  g_autoptr (GprofLearnedNames) learned = gprof_learned_names_new ();
  const GprofSymbolOptions symbol_options = { .debug_dirs = options->debug_dirs,
                                              .use_debuginfod = options->debuginfod,
                                              .memory_changed = options->symbol_memory_changed,
                                              .owns_environment = options->owns_environment,
                                              .skips_dwarf = options->skips_dwarf,
                                              .learned = learned,
                                              .open_loaded_file =
                                                  options->open_loaded_file ?: gprof_loaded_files_open };
  g_autoptr (GprofProfile) whole = gprof_recording_decode (recording, monitor, error);

  if (whole != NULL)
    gprof_recording_decode_learned (recording, learned);
  gprof_recording_free (recording);
  if (whole == NULL)
    return NULL;

  g_autoptr (GprofProfile) part = cut (gprof_profile_set_disposable (whole), options, error);
  g_clear_object (&whole);
  if (part == NULL)
    return NULL;

  if (options->profile_made != NULL)
    options->profile_made (part);
  return gprof_symbolicate (gprof_profile_set_disposable (part), &symbol_options, monitor, error);
}
