/* Finds, checks and loads exporter plugins. */

#include "gprof-plugins-private.h"

#include <glib/gi18n-lib.h>
#include <gmodule.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "gprof-error.h"
#include "gprof-sink-private.h"
#include "libgprof/gprof-paths-private.h"

#define PLUGIN_SUFFIX ".so"
#define INFO_SIZE_V1 (G_STRUCT_OFFSET (GprofExporterInfo, write) + sizeof (GprofExporterWriteFunc))

static void
add_plugins_in (GTree *paths, const char *folder)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  const char *file;

  while (dir != NULL && (file = g_dir_read_name (dir)) != NULL)
    {
      if (!g_str_has_suffix (file, PLUGIN_SUFFIX) || !g_utf8_validate (file, -1, NULL))
        continue;

      g_autofree char *name = g_strndup (file, strlen (file) - strlen (PLUGIN_SUFFIX));
      g_autofree char *path = g_build_filename (folder, file, NULL);
      if (g_tree_lookup (paths, name) == NULL && g_file_test (path, G_FILE_TEST_IS_REGULAR))
        g_tree_insert (paths, g_steal_pointer (&name), g_steal_pointer (&path));
    }
}

static int
compare_names (gconstpointer a, gconstpointer b, gpointer unused)
{
  return strcmp (a, b);
}

/* Maps names to paths. A name is only ever looked up here, so a caller cannot make it reach another file. */
static GTree *
find_plugins (void)
{
  GTree *paths = g_tree_new_full (compare_names, NULL, g_free, g_free);
  g_auto (GStrv) folders = g_strsplit (secure_getenv ("GPROF_EXPORTER_PATH") ?: "", ":", -1);
  g_autofree char *bundled = gprof_private_build_library_path ("exporters");

  for (guint i = 0; folders[i] != NULL; i++)
    add_plugins_in (paths, folders[i]);
  add_plugins_in (paths, bundled);
  return paths;
}

GStrv
gprof_list_exporters (void)
{
  g_autoptr (GTree) paths = find_plugins ();
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (GTreeNode *node = g_tree_node_first (paths); node != NULL; node = g_tree_node_next (node))
    g_strv_builder_add (names, g_tree_node_key (node));
  return g_strv_builder_end (names);
}

static gboolean
is_text (const char *text)
{
  return text != NULL && g_utf8_validate (text, -1, NULL);
}

/* Returns what is wrong with a plugin, or NULL. */
static const char *
query_module (GModule *module, const char *name, const GprofExporterInfo **result)
{
  const GprofExporterInfo *(*query) (void);

  if (!g_module_symbol (module, "gprof_exporter_query_v1", (gpointer *) &query))
    return _ ("it has no gprof_exporter_query_v1, so it is no exporter or was built for another version of "
              "libgprof");

  const GprofExporterInfo *info = query ();
  if (info == NULL || info->size < INFO_SIZE_V1)
    return _ ("its description is missing or was built for another version of libgprof");
  if (g_strcmp0 (info->name, name) != 0)
    return _ ("the name that it gives differs from its file’s");
  if (!is_text (info->title) || !is_text (info->suffix) || strchr (info->suffix, '/') != NULL ||
      info->write == NULL)
    return _ ("it lacks a valid title, suffix or write function");
  for (const GprofExporterOption *option = info->options; option != NULL && option->name != NULL; option++)
    if (!is_text (option->name) || !is_text (option->default_value) || !is_text (option->description))
      return _ ("one of its options lacks a default value or a description");

  *result = info;
  return NULL;
}

static _Atomic gsize plugin_memory;

static int
count_writable_pages (struct dl_phdr_info *object, size_t size, void *path)
{
  gsize page = sysconf (_SC_PAGESIZE);

  if (!g_str_equal (object->dlpi_name, path))
    return 0;
  for (const ElfW (Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++)
    if (part->p_type == PT_LOAD && (part->p_flags & PF_W))
      plugin_memory += (part->p_vaddr % page + part->p_memsz + page - 1) / page * page;
  return 1;
}

static void
keep_loaded (GModule *module)
{
  static GMutex lock;
  static GSList *kept;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (g_slist_find (kept, module) != NULL)
    return;
  kept = g_slist_prepend (kept, module);
  g_module_make_resident (module);
  dl_iterate_phdr (count_writable_pages, (void *) g_module_name (module));
}

gsize
gprof_get_plugin_memory (void)
{
  return plugin_memory;
}

/* Close *MODULE after use, unless this fails. */
static const GprofExporterInfo *
open_plugin (const char *name, GModule **module, GError **error)
{
  g_autoptr (GTree) paths = find_plugins ();
  g_autoptr (GError) open_error = NULL;
  const GprofExporterInfo *info = NULL;
  const char *path = g_tree_lookup (paths, name);

  gprof_private_init_i18n ();
  if (path == NULL)
    {
      g_auto (GStrv) names = gprof_list_exporters ();
      g_autofree char *known = g_strjoinv (", ", names);

      g_set_error (error, GPROF_ERROR, GPROF_ERROR_UNKNOWN_EXPORTER,
                   _ ("There is no exporter “%s”. Known exporters: %s"), name, known);
      return NULL;
    }

  *module = g_module_open_full (path, G_MODULE_BIND_LOCAL, &open_error);
  const char *fault = *module != NULL ? query_module (*module, name, &info) : open_error->message;
  if (fault != NULL)
    {
      g_set_error (error, GPROF_ERROR, GPROF_ERROR_BAD_PLUGIN, _ ("Cannot use the plugin %s: %s"), path,
                   fault);
      g_clear_pointer (module, g_module_close);
    }
  return info;
}

const GprofExporterInfo *
gprof_load_exporter (const char *name, GError **error)
{
  GModule *module;
  const GprofExporterInfo *info = open_plugin (name, &module, error);

  if (info != NULL)
    {
      keep_loaded (module);
      g_module_close (module);
    }
  return info;
}

void
gprof_foreach_exporter (void (*func) (const GprofExporterInfo *info, gpointer data), gpointer data)
{
  g_auto (GStrv) names = gprof_list_exporters ();

  for (guint i = 0; names[i] != NULL; i++)
    {
      GModule *module;
      const GprofExporterInfo *info = open_plugin (names[i], &module, NULL);

      if (info == NULL)
        continue;
      func (info, data);
      /* Release 1.0 never unloaded a plugin, so one of its time may have registered a type or a quark. */
      if (gprof_exporter_get_minor_version (info) == 0)
        keep_loaded (module);
      g_module_close (module);
    }
}

typedef struct
{
  const char *stem;
  const char *best;
  gsize best_length;
} Choice;

static void
consider (const GprofExporterInfo *info, gpointer data)
{
  Choice *choice = data;
  gsize length = strlen (info->suffix);

  if (g_str_has_suffix (choice->stem, info->suffix) &&
      (length > choice->best_length ||
       (length == choice->best_length && g_str_equal (info->name, GPROF_DEFAULT_EXPORTER))))
    {
      choice->best = g_intern_string (info->name);
      choice->best_length = length;
    }
}

const char *
gprof_choose_exporter (const char *file_name)
{
  g_autofree char *stem = g_ascii_strdown (file_name, -1);
  Choice choice = { stem, GPROF_DEFAULT_EXPORTER };

  if (gprof_is_compressed_name (stem))
    *strrchr (stem, '.') = '\0';
  gprof_foreach_exporter (consider, &choice);
  return choice.best;
}

const char *
gprof_exporter_get_title (const GprofExporterInfo *info)
{
  return info->gettext_domain != NULL ? g_dgettext (info->gettext_domain, info->title) : info->title;
}
