/* Tells a stall file which installation it is from, and how much recorded time it stands for. */

#include "gprof-stall-metadata-private.h"

#include <sys/random.h>

#define ID_LENGTH 32

static char *
read_id (const char *path)
{
  g_autofree char *text = NULL;

  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents (path, &text, NULL, NULL))
    return NULL;
  return strspn (text, "0123456789abcdef") == ID_LENGTH ? g_strndup (text, ID_LENGTH) : NULL;
}

/* Not from GLib's generator, which the application may have seeded. */
static void
write_id (const char *folder, const char *path)
{
  guint64 random[2];

  if (getrandom (random, sizeof random, GRND_NONBLOCK) != sizeof random ||
      g_mkdir_with_parents (folder, 0700) != 0)
    return;

  g_autofree char *text =
      g_strdup_printf ("%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x\n", random[0], random[1]);
  g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

/* Each program has its own, so that two vendors cannot match their users. It is read for each file, so that
 * deleting it takes effect at once. */
static char *
dup_installation (const char *program)
{
  g_autofree char *folder = g_build_filename (g_get_user_state_dir (), "libgprof", NULL);
  g_autofree char *path = g_strdup_printf ("%s/%s.id", folder, program);
  char *id = read_id (path);

  if (id == NULL)
    write_id (folder, path);
  return id ?: read_id (path);
}

void
gprof_add_stall_metadata (GprofRecording *recording, const char *program, gint64 recorded)
{
  g_autofree char *id = dup_installation (program);
  g_autofree char *time = g_strdup_printf ("%" G_GINT64_FORMAT "ms", MAX ((recorded + 500000) / 1000000, 1));

  if (id != NULL)
    gprof_recording_add_note (recording, &(GprofNote){ GPROF_NOTE_METADATA, 0, GPROF_INSTALLATION_KEY, id });
  gprof_recording_add_note (recording, &(GprofNote){ GPROF_NOTE_METADATA, 0, GPROF_RECORDED_KEY, time });
}
