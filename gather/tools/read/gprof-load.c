/* Loads a file's text, whether or not it is gzipped or UTF-16. */

#include "gprof-load-private.h"

#include <glib/gi18n-lib.h>

#include "exporters/common/gprof-gecko-format.h"
#include "gprof-error.h"

#define BLOCK_BYTES 65536
/* A gzip trailer is believed up to this many times the size of its file. */
#define MAX_LIKELY_RATIO 32

static gboolean
check_size (guint64 size, GError **error)
{
  if (size > GECKO_MAX_READABLE_BYTES)
    g_set_error (error, GPROF_ERROR, GPROF_ERROR_LIMIT, _ ("The text is larger than the limit of 1 GiB"));
  return size <= GECKO_MAX_READABLE_BYTES;
}

/* With room for a NUL. */
static gboolean
resize (char **buffer, gsize size, GError **error)
{
  char *resized = g_try_realloc (*buffer, size + 1);

  if (resized == NULL)
    g_set_error (error, GPROF_ERROR, GPROF_ERROR_LIMIT, _ ("There is not enough memory to read it"));
  else
    *buffer = resized;
  return resized != NULL;
}

static guint64
guess_size (GInputStream *stream, GCancellable *cancellable)
{
  g_autoptr (GFileInfo) info =
      G_IS_FILE_INPUT_STREAM (stream)
          ? g_file_input_stream_query_info (G_FILE_INPUT_STREAM (stream), G_FILE_ATTRIBUTE_STANDARD_SIZE,
                                            cancellable, NULL)
          : NULL;

  return info != NULL ? g_file_info_get_attribute_uint64 (info, G_FILE_ATTRIBUTE_STANDARD_SIZE) : 0;
}

static char *
read_to_end (GInputStream *stream, gsize *length, GCancellable *cancellable, GError **error)
{
  g_autofree char *data = NULL;
  guint64 size = guess_size (stream, cancellable);

  if (!check_size (size, error))
    return NULL;

  *length = 0;
  for (gsize capacity = size + BLOCK_BYTES;; capacity = MIN (capacity * 2, GECKO_MAX_READABLE_BYTES + 1))
    {
      gsize n_read;

      if (!resize (&data, capacity, error) ||
          !g_input_stream_read_all (stream, data + *length, capacity - *length, &n_read, cancellable, error))
        return NULL;
      *length += n_read;
      if (!check_size (*length, error))
        return NULL;
      if (*length < capacity)
        break;
    }
  data[*length] = '\0';
  return g_steal_pointer (&data);
}

static gboolean
starts_with (const char *data, gsize length, const char *magic)
{
  return length >= strlen (magic) && memcmp (data, magic, strlen (magic)) == 0;
}

static gboolean
is_gzip (const char *data, gsize length)
{
  return starts_with (data, length, "\x1f\x8b");
}

/* Counts the bytes that DATA inflates to, and stores them in TEXT if its CAPACITY holds them all. */
static gboolean
inflate_members (const char *data, gsize length, char *text, gsize capacity, gsize *n_inflated,
                 GCancellable *cancellable, GError **error)
{
  g_autoptr (GConverter) inflater = G_CONVERTER (g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP));
  g_autofree char *block = g_malloc (BLOCK_BYTES);

  for (*n_inflated = 0;
       check_size (*n_inflated, error) && !g_cancellable_set_error_if_cancelled (cancellable, error);)
    {
      g_autoptr (GError) failure = NULL;
      gsize n_read, n_written;
      GConverterResult result = g_converter_convert (inflater, data, length, block, BLOCK_BYTES,
                                                     G_CONVERTER_INPUT_AT_END, &n_read, &n_written, &failure);

      if (result == G_CONVERTER_ERROR)
        {
          g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_BAD_PROFILE,
                               g_error_matches (failure, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT)
                                   ? _ ("The file is truncated: its gzip data ends too soon")
                                   : _ ("Its gzip data is damaged"));
          return FALSE;
        }
      if (text != NULL && *n_inflated + n_written <= capacity)
        memcpy (text + *n_inflated, block, n_written);
      *n_inflated += n_written;
      data += n_read;
      length -= n_read;

      if (result == G_CONVERTER_FINISHED && !is_gzip (data, length))
        return check_size (*n_inflated, error);
      if (result == G_CONVERTER_FINISHED)
        g_converter_reset (inflater);
    }
  return FALSE;
}

/* The trailer of the last member has its size. */
static gsize
guess_inflated_size (const char *data, gsize length)
{
  guint32 size = 0;

  if (length >= sizeof size)
    memcpy (&size, data + length - sizeof size, sizeof size);
  size = GUINT32_FROM_LE (size);
  return size <= GECKO_MAX_READABLE_BYTES && size / MAX_LIKELY_RATIO <= length ? size : 0;
}

/* Past the guess it only measures, and then starts again. So a small file which inflates past the limit costs
 * little memory. */
static char *
inflate (const char *data, gsize *length, GCancellable *cancellable, GError **error)
{
  g_autofree char *text = NULL;
  gsize guess = guess_inflated_size (data, *length), size;

  if (!resize (&text, guess, NULL))
    guess = 0;
  if (!inflate_members (data, *length, text, guess, &size, cancellable, error) ||
      !resize (&text, size, error) ||
      (size > guess && !inflate_members (data, *length, text, size, &size, cancellable, error)))
    return NULL;
  text[ *length = size] = '\0';
  return g_steal_pointer (&text);
}

static char *
convert_utf16 (const char *data, gsize *length, GError **error)
{
  char *text = g_convert (data, *length, "UTF-8", "UTF-16", NULL, length, NULL);

  if (text == NULL)
    g_set_error (error, GPROF_ERROR, GPROF_ERROR_BAD_PROFILE,
                 _ ("The file is truncated or damaged UTF-16 text"));
  return text;
}

char *
gprof_load_text (GInputStream *stream, gsize *length, GCancellable *cancellable, GError **error)
{
  char *text = read_to_end (stream, length, cancellable, error);

  if (text != NULL && is_gzip (text, *length))
    {
      g_autofree char *packed = text;

      text = inflate (packed, length, cancellable, error);
    }
  if (text != NULL && (starts_with (text, *length, "\xff\xfe") || starts_with (text, *length, "\xfe\xff")))
    {
      g_autofree char *wide = text;

      text = convert_utf16 (wide, length, error);
    }
  if (text != NULL && starts_with (text, *length, "\xef\xbb\xbf"))
    {
      *length -= 3;
      memmove (text, text + 3, *length + 1);
    }
  return text;
}
