/* Embeds source files in a Gecko profile. */

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gecko.h"

#define MAX_SOURCE_BYTES (16 << 20)

/* A relative path counts from a build folder that we do not know, and would name the wrong file here. */
static char *
read_source (const char *path)
{
  struct stat status;

  if (!g_path_is_absolute (path) || stat (path, &status) != 0 || !S_ISREG (status.st_mode) ||
      status.st_size > MAX_SOURCE_BYTES)
    return NULL;

  int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd < 0)
    return NULL;

  g_autofree char *text = g_malloc (status.st_size + 1);
  gssize length = TEMP_FAILURE_RETRY (read (fd, text, status.st_size));
  close (fd);
  return length == status.st_size ? g_utf8_make_valid (text, length) : NULL;
}

void
gecko_put_sources (Gecko *self, const GeckoStrings *files, GeckoStrings *strings)
{
  GprofWriter *out = self->out;
  guint32 length = files->texts->len;
  gboolean embed = gprof_export_get_boolean (self->job, "sources");
  const char *first_missing = NULL;
  guint n_missing = 0;

  put_json (out, "sources", "{");
  put_constant_column (out, "id", length, "null");
  PUT_ARRAY (out, "filename", i, length)
    put_index (out, NULL, gecko_strings_add (strings, files->texts->pdata[i]));
  put_constant_column (out, "startLine", length, "1");
  put_constant_column (out, "startColumn", length, "1");
  put_constant_column (out, "sourceMapURL", length, "null");
  PUT_ARRAY (out, "content", i, length)
    {
      g_autofree char *text = embed ? read_source (files->texts->pdata[i]) : NULL;

      if (embed && text == NULL && n_missing++ == 0)
        first_missing = files->texts->pdata[i];
      put_text (out, NULL, text);
    }
  end_table (out, length);

  if (n_missing > 0)
    {
      g_autofree char *message =
          g_strdup_printf (_ ("Source files that could not be embedded: %u of %u, such as “%s”"), n_missing,
                           length, first_missing);

      gprof_export_warn (self->job, message);
    }
}
