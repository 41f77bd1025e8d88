#include "gprof-library-files-private.h"

#include <elfutils/libdwelf.h>
#include <unistd.h>

#define DELETED_SUFFIX " (deleted)"
#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define FLATPAK_APP_DEBUG_DIR "/app/lib/debug"
#define MAX_BUILD_ID_LENGTH 128

/* Paths to try, in order. */
typedef GPtrArray Candidates;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Candidates, g_ptr_array_unref)

#define candidates_new() g_ptr_array_new_with_free_func (g_free)
#define add_candidate(candidates, ...) g_ptr_array_add (candidates, g_strconcat (__VA_ARGS__, NULL))

/* It becomes part of paths and of a URL, and a profile can claim anything. */
static gboolean
is_build_id (const char *text)
{
  gsize length = strspn (text, "0123456789abcdef");

  return text[length] == '\0' && length > 2 && length <= MAX_BUILD_ID_LENGTH;
}

static GprofElf *
keep_if_build_id (GprofElf *file, const char *build_id)
{
  if (file != NULL && !g_str_equal (file->build_id, build_id))
    g_clear_pointer (&file, gprof_elf_free);
  return file;
}

static GprofElf *
open_first (Candidates *candidates, const char *build_id)
{
  GprofElf *file = NULL;

  for (guint i = 0; i < candidates->len && file == NULL; i++)
    file = keep_if_build_id (gprof_elf_open (g_ptr_array_index (candidates, i)), build_id);
  return file;
}

static GprofElf *
download (const GprofFileSearch *search, const char *build_id)
{
  g_autofree char *path = search->debuginfod != NULL && is_build_id (build_id)
                              ? gprof_debuginfod_fetch (search->debuginfod, build_id)
                              : NULL;

  return path != NULL ? keep_if_build_id (gprof_elf_open (path), build_id) : NULL;
}

/* The folders that are laid out as /usr/lib/debug is. */
static Candidates *
list_debug_roots (const GprofFileSearch *search)
{
  Candidates *roots = candidates_new ();

  for (const char *const *dir = search->debug_dirs; dir != NULL && *dir != NULL; dir++)
    {
      add_candidate (roots, *dir);
      add_candidate (roots, *dir, SYSTEM_DEBUG_DIR);
    }
  add_candidate (roots, SYSTEM_DEBUG_DIR);
  add_candidate (roots, FLATPAK_APP_DEBUG_DIR);
  return roots;
}

static void
add_by_build_id (Candidates *candidates, Candidates *roots, const char *build_id)
{
  for (guint i = 0; i < roots->len && is_build_id (build_id); i++)
    g_ptr_array_add (candidates,
                     g_strdup_printf ("%s/.build-id/%.2s/%s.debug", (char *) g_ptr_array_index (roots, i),
                                      build_id, build_id + 2));
}

/* With no build id, only the path and the size say that a file is the one that was loaded. */
static GprofElf *
find_binary_without_build_id (const GprofLibrary *library)
{
  if (!g_path_is_absolute (library->path) || g_str_has_suffix (library->path, DELETED_SUFFIX))
    return NULL;

  g_autoptr (GprofElf) file = keep_if_build_id (gprof_elf_open (library->path), "");
  guint64 page = getpagesize ();
  if (file == NULL || (library->size != 0 && (library->size - 1) / page != (file->span - 1) / page))
    return NULL;
  return g_steal_pointer (&file);
}

static GprofElf *
find_binary (const GprofLibrary *library, const char *path, const GprofFileSearch *search)
{
  g_autoptr (Candidates) candidates = candidates_new ();

  if (*library->build_id == '\0')
    return find_binary_without_build_id (library);
  if (g_str_equal (path, GPROF_VDSO_PATH))
    return keep_if_build_id (gprof_elf_open_own_vdso (), library->build_id);

  add_candidate (candidates, path);
  for (const char *const *dir = search->debug_dirs; dir != NULL && *dir != NULL; dir++)
    {
      add_candidate (candidates, *dir, "/", path);
      add_candidate (candidates, *dir, "/", basename (path));
    }
  /* A program that captures itself can still read its own file after a rebuild. */
  add_candidate (candidates, "/proc/self/exe");
  return open_first (candidates, library->build_id);
}

static void
add_by_name (Candidates *candidates, Candidates *roots, const char *path, const char *name)
{
  g_autofree char *folder = g_path_get_dirname (path);

  for (guint i = 0; i < roots->len; i++)
    {
      add_candidate (candidates, g_ptr_array_index (roots, i), "/", name);
      add_candidate (candidates, g_ptr_array_index (roots, i), "/", folder, "/", name);
    }
  add_candidate (candidates, folder, "/", name);
  add_candidate (candidates, folder, "/.debug/", name);
}

static Candidates *
list_debug_files (const char *build_id, const char *path, const char *link, Candidates *roots)
{
  Candidates *candidates = candidates_new ();
  g_autofree char *usual_name = g_strconcat (basename (path), ".debug", NULL);

  add_by_build_id (candidates, roots, build_id);
  if (link != NULL)
    add_by_name (candidates, roots, path, link);
  add_by_name (candidates, roots, path, usual_name);
  /* The library as it was before stripping. */
  add_by_name (candidates, roots, path, basename (path));
  return candidates;
}

static GprofElf *
find_debug_file (const GprofLibrary *library, const char *path, GprofElf *binary, Candidates *roots,
                 const GprofFileSearch *search)
{
  GElf_Word crc = 0;
  const char *link = binary != NULL ? dwelf_elf_gnu_debuglink (binary->elf, &crc) : NULL;
  gboolean has_build_id = *library->build_id != '\0';

  if (!has_build_id && link == NULL)
    return NULL;

  g_autoptr (Candidates) candidates = list_debug_files (library->build_id, path, link, roots);
  g_autoptr (GprofElf) names_only = NULL;
  for (guint i = 0; i < candidates->len; i++)
    {
      g_autoptr (GprofElf) file =
          keep_if_build_id (gprof_elf_open (g_ptr_array_index (candidates, i)), library->build_id);

      if (file == NULL || (!has_build_id && !gprof_elf_has_crc (file, crc)))
        continue;
      if (gprof_elf_has_dwarf (file))
        return g_steal_pointer (&file);
      if (names_only == NULL && gprof_elf_has_symbol_table (file))
        names_only = g_steal_pointer (&file);
    }
  return download (search, library->build_id) ?: g_steal_pointer (&names_only);
}

static GprofElf *
find_alt_file (GprofElf *file, const char *link, const char *build_id, Candidates *roots,
               const GprofFileSearch *search)
{
  g_autoptr (Candidates) candidates = candidates_new ();
  g_autofree char *real_path = file->path != NULL ? realpath (file->path, NULL) : NULL;
  const char *in_root = strstr (link, "/.dwz/");

  add_by_build_id (candidates, roots, build_id);
  for (guint i = 0; i < roots->len; i++)
    add_candidate (candidates, g_ptr_array_index (roots, i), "/", in_root ?: basename (link));
  if (g_path_is_absolute (link))
    add_candidate (candidates, link);
  else if (real_path != NULL)
    {
      g_autofree char *folder = g_path_get_dirname (real_path);

      add_candidate (candidates, folder, "/", link);
    }
  return open_first (candidates, build_id) ?: download (search, build_id);
}

GprofLibraryFiles
gprof_library_files_find (const GprofLibrary *library, const GprofFileSearch *search)
{
  g_autoptr (Candidates) roots = list_debug_roots (search);
  g_autofree char *path = g_strdup (library->path);
  g_autofree char *alt_id = NULL;
  GprofLibraryFiles self = { 0 };

  if (g_str_has_suffix (path, DELETED_SUFFIX))
    path[strlen (path) - strlen (DELETED_SUFFIX)] = '\0';

  self.binary = find_binary (library, path, search);
  if (self.binary != NULL && gprof_elf_has_dwarf (self.binary))
    self.dwarf = self.binary;
  else if ((self.debug = find_debug_file (library, path, self.binary, roots, search)) != NULL &&
           gprof_elf_has_dwarf (self.debug))
    self.dwarf = self.debug;

  /* Without the shared file, inlined calls have no names and lines would go to the wrong function. */
  const char *alt_link = self.dwarf != NULL ? gprof_elf_get_alt_link (self.dwarf, &alt_id) : NULL;
  if (alt_link != NULL && (self.alt = find_alt_file (self.dwarf, alt_link, alt_id, roots, search)) == NULL)
    self.dwarf = NULL;

  if (self.binary != NULL && self.debug == NULL && !gprof_elf_has_symbol_table (self.binary))
    self.mini = gprof_elf_open_mini_debug_info (self.binary);
  return self;
}

gsize
gprof_library_files_count_bytes_read (const GprofLibraryFiles *self)
{
  const GprofElf *files[] = { self->binary, self->debug, self->alt, self->mini };
  gsize total = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    total += files[i] != NULL ? files[i]->n_bytes_read : 0;
  return total;
}

void
gprof_library_files_clear (GprofLibraryFiles *self)
{
  g_clear_pointer (&self->binary, gprof_elf_free);
  g_clear_pointer (&self->debug, gprof_elf_free);
  g_clear_pointer (&self->alt, gprof_elf_free);
  g_clear_pointer (&self->mini, gprof_elf_free);
  self->dwarf = NULL;
}
