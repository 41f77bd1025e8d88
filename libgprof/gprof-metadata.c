/* The keys that describe the application. */

#include "gprof-metadata-private.h"

#include "recorder/gprof-recorder.h"
#include "recorder/signal/gprof-records.h"

#define ROOM sizeof ((GprofMetadata *) NULL)->text
#define OVERFLOW_KEY "metadata-left-out"

static GMutex mutex;
static GTree *values;
static gsize size;

static int
compare_keys (gconstpointer a, gconstpointer b, gpointer unused)
{
  return strcmp (a, b);
}

static char *
clean_text (const char *text, gsize limit)
{
  g_autofree char *valid = g_utf8_make_valid (text, strnlen (text, limit + 4));

  if (strlen (valid) <= limit)
    return g_steal_pointer (&valid);
  *g_utf8_find_prev_char (valid, valid + limit + 1) = '\0';
  return g_strconcat (valid, "…", NULL);
}

static gsize
measure (const char *key, const char *value)
{
  return value != NULL ? strlen (key) + strlen (value) + 2 : 0;
}

/* Returns whether anything changed. */
static gboolean
store (const char *key, const char *value)
{
  const char *old = g_tree_lookup (values, key);

  if (g_strcmp0 (old, value) == 0)
    return FALSE;

  gsize new_size = size - measure (key, old) + measure (key, value);
  if (new_size > size && new_size > ROOM - 2 * GPROF_MAX_NAME && !g_str_equal (key, OVERFLOW_KEY))
    {
      /* The old value is no longer true. */
      gboolean had_value = store (key, NULL);

      return store (OVERFLOW_KEY, key) || had_value;
    }

  size = new_size;
  if (value != NULL)
    g_tree_insert (values, g_strdup (key), g_strdup (value));
  else
    g_tree_remove (values, key);
  return TRUE;
}

static GMutexLocker *
lock (void)
{
  GMutexLocker *locker = g_mutex_locker_new (&mutex);

  if (values == NULL)
    {
      g_autofree char *version =
          g_strdup_printf ("%u.%u.%u", glib_major_version, glib_minor_version, glib_micro_version);

      values = g_tree_new_full (compare_keys, NULL, g_free, g_free);
      store ("glib-version", version);
    }
  return locker;
}

static void
publish (void)
{
  g_autofree char *text = g_malloc (size);
  char *out = text;

  for (GTreeNode *node = g_tree_node_first (values); node != NULL; node = g_tree_node_next (node))
    out = g_stpcpy (g_stpcpy (out, g_tree_node_key (node)) + 1, g_tree_node_value (node)) + 1;
  gprof_recorder_set_metadata (text ?: "", size);
}

void
gprof_metadata_set (const char *key, const char *value)
{
  g_autofree char *clean_key = clean_text (key, GPROF_MAX_NAME);
  g_autofree char *clean_value = value != NULL ? clean_text (value, GPROF_MAX_TEXT) : NULL;
  g_autoptr (GMutexLocker) locker = lock ();

  if (store (clean_key, clean_value))
    publish ();
}

void
gprof_metadata_publish (void)
{
  g_autoptr (GMutexLocker) locker = lock ();

  publish ();
}

GVariant *
gprof_metadata_dup (void)
{
  g_autoptr (GMutexLocker) locker = lock ();
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));

  for (GTreeNode *node = g_tree_node_first (values); node != NULL; node = g_tree_node_next (node))
    g_variant_builder_add (&builder, "{ss}", g_tree_node_key (node), g_tree_node_value (node));
  return g_variant_ref_sink (g_variant_builder_end (&builder));
}
