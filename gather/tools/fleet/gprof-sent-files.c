/* Remembers, in the user's state folder, which files a server has accepted. */

#include "gprof-sent-files-private.h"

#include <glib/gi18n-lib.h>
#include <stdint.h>
#include <sys/stat.h>

struct _GprofSentFiles
{
  GHashTable *stamps;
  GOutputStream *log;
};

char *
gprof_stamp_file (const char *path)
{
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  g_autofree char *escaped = g_strescape (absolute, NULL);
  struct stat status;

  if (stat (path, &status) != 0)
    return g_strdup ("");
  return g_strdup_printf ("%jd %jd.%09ld %s", (intmax_t) status.st_size, (intmax_t) status.st_mtim.tv_sec,
                          status.st_mtim.tv_nsec, escaped);
}

/* Leaves out the files that are gone or changed, so that the list does not grow without end. */
static char *
load_current_stamps (GprofSentFiles *self, const char *path)
{
  g_autofree char *text = NULL;
  g_auto (GStrv) lines = g_strsplit (g_file_get_contents (path, &text, NULL, NULL) ? text : "", "\n", -1);
  GString *kept = g_string_new (NULL);

  for (char **line = lines; *line != NULL; line++)
    {
      g_autofree char *file = g_strcompress (strchrnul (*line, '/'));
      g_autofree char *stamp = gprof_stamp_file (file);

      if (*stamp != '\0' && g_str_equal (stamp, *line) && g_hash_table_add (self->stamps, g_strdup (stamp)))
        g_string_append_printf (kept, "%s\n", stamp);
    }
  return g_string_free (kept, FALSE);
}

GprofSentFiles *
gprof_sent_files_open (const char *url, GError **error)
{
  g_autoptr (GprofSentFiles) self = g_new0 (GprofSentFiles, 1);
  g_autofree char *folder = g_build_filename (g_get_user_state_dir (), "libgprof", NULL);
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, url, -1);
  g_autofree char *path = g_strdup_printf ("%s/%.16s.sent", folder, hash);
  g_autoptr (GFile) file = g_vfs_get_file_for_path (g_vfs_get_local (), path);

  self->stamps = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree char *current = load_current_stamps (self, path);
  g_mkdir_with_parents (folder, 0700);
  if (g_file_set_contents_full (path, current, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error))
    self->log = G_OUTPUT_STREAM (g_file_append_to (file, G_FILE_CREATE_PRIVATE, NULL, error));
  if (self->log != NULL)
    return g_steal_pointer (&self);
  g_prefix_error_literal (error, _ ("Cannot keep the list of sent files: "));
  return NULL;
}

void
gprof_sent_files_free (GprofSentFiles *self)
{
  g_hash_table_unref (self->stamps);
  g_clear_object (&self->log);
  g_free (self);
}

gboolean
gprof_sent_files_has (GprofSentFiles *self, const char *stamp)
{
  return g_hash_table_contains (self->stamps, stamp);
}

gboolean
gprof_sent_files_add (GprofSentFiles *self, const char *stamp, GError **error)
{
  g_hash_table_add (self->stamps, g_strdup (stamp));
  return g_output_stream_printf (self->log, NULL, NULL, error, "%s\n", stamp);
}
