/* Finds a library's file and its separate debug files. */

#include "gprof-library-files-private.h"

#include <elfutils/libdwelf.h>
#include <unistd.h>

#define DELETED_SUFFIX " (deleted)"
#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define FLATPAK_APP_DEBUG_DIR "/app/lib/debug"
#define MAX_BUILD_ID_LENGTH 128
#define REPLACEMENT_CHARACTER "\ufffd"

/* Paths to try, in order. */
typedef GPtrArray Candidates;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Candidates, g_ptr_array_unref)

#define candidates_new() g_ptr_array_new_with_free_func (g_free)
#define add_candidate(candidates, ...) take_path (candidates, g_strconcat (__VA_ARGS__, NULL), 0)

/* A profile's text is UTF-8, with U+FFFD for any other byte. So this adds the paths that would be spelled as
 * PATH is, whose first N_EXACT bytes are known to be right. */
static void
take_path (Candidates *candidates, char *path, gsize n_exact)
{
  const char *start = strstr (path + n_exact, REPLACEMENT_CHARACTER);

  if (start == NULL)
    {
      g_ptr_array_add (candidates, path);
      return;
    }
  while (start > path && start[-1] != '/')
    start--;

  const char *rest = strchrnul (start, '/');
  g_autofree char *folder = g_strndup (path, start - path);
  g_autofree char *wanted = g_utf8_make_valid (start, rest - start);
  g_autoptr (GDir) dir = g_dir_open (*folder != '\0' ? folder : ".", 0, NULL);
  for (const char *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;)
    {
      g_autofree char *spelling = g_utf8_make_valid (name, -1);

      if (g_str_equal (spelling, wanted))
        take_path (candidates, g_strconcat (folder, name, rest, NULL), strlen (folder) + strlen (name));
    }
  g_free (path);
}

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

  for (guint i = 0; candidates != NULL && i < candidates->len && file == NULL; i++)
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
  g_autoptr (Candidates) candidates = candidates_new ();

  if (g_path_is_absolute (library->path) && !g_str_has_suffix (library->path, DELETED_SUFFIX))
    add_candidate (candidates, library->path);

  g_autoptr (GprofElf) file = candidates->len == 1 ? open_first (candidates, "") : NULL;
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

  GprofElf *file = open_first (candidates, library->build_id);
  if (file != NULL || search->open_loaded_file == NULL)
    return file;
  return keep_if_build_id (gprof_elf_take_loaded (search->open_loaded_file (library->build_id)),
                           library->build_id);
}

static void
add_by_name (Candidates *candidates, Candidates *roots, const char *path, const char *name)
{
  g_autofree char *folder = g_path_get_dirname (path);
  /* Flatpak keeps the debug file of /app/bin/NAME as /app/lib/debug/bin/NAME.debug, and likewise for /usr. */
  gboolean has_prefix = g_str_has_prefix (folder, "/app/") || g_str_has_prefix (folder, "/usr/");

  for (guint i = 0; i < roots->len; i++)
    {
      if (has_prefix)
        add_candidate (candidates, g_ptr_array_index (roots, i), folder + strlen ("/app"), "/", name);
      add_candidate (candidates, g_ptr_array_index (roots, i), "/", name);
      add_candidate (candidates, g_ptr_array_index (roots, i), "/", folder, "/", name);
    }
  add_candidate (candidates, folder, "/", name);
  add_candidate (candidates, folder, "/.debug/", name);
}

static void
add_by_path (Candidates *candidates, Candidates *roots, const char *path, const char *link)
{
  g_autofree char *usual_name = g_strconcat (basename (path), ".debug", NULL);

  if (link != NULL)
    add_by_name (candidates, roots, path, link);
  add_by_name (candidates, roots, path, usual_name);
  /* The library as it was before stripping. */
  add_by_name (candidates, roots, path, basename (path));
}

/* Returns the first with debug information. The first with only a symbol table goes in NAMES_ONLY. */
static GprofElf *
open_debug_file (Candidates *candidates, const char *build_id, guint32 crc, GprofElf **names_only)
{
  for (guint i = 0; candidates != NULL && i < candidates->len; i++)
    {
      g_autoptr (GprofElf) file =
          keep_if_build_id (gprof_elf_open (g_ptr_array_index (candidates, i)), build_id);

      if (file == NULL || (*build_id == '\0' && !gprof_elf_has_crc (file, crc)))
        continue;
      if (gprof_elf_has_dwarf (file))
        return g_steal_pointer (&file);
      if (*names_only == NULL && gprof_elf_has_symbol_table (file))
        *names_only = g_steal_pointer (&file);
    }
  return NULL;
}

static GprofElf *
find_debug_file (const GprofLibrary *library, const char *path, GprofElf *binary, Candidates *roots,
                 const GprofFileSearch *search)
{
  GElf_Word crc = 0;
  const char *link = binary != NULL ? dwelf_elf_gnu_debuglink (binary->elf, &crc) : NULL;
  const char *id = library->build_id;

  if (*id == '\0' && link == NULL)
    return NULL;

  g_autoptr (Candidates) candidates = candidates_new ();
  add_by_build_id (candidates, roots, id);
  add_by_path (candidates, roots, path, link);

  /* A library is loaded through a link with its soname, and its debug file is named after the file. */
  g_autofree char *real_path = binary != NULL && binary->path != NULL ? realpath (binary->path, NULL) : NULL;
  if (real_path != NULL && !g_str_equal (real_path, path))
    add_by_path (candidates, roots, real_path, link);

  g_autoptr (GprofElf) names_only = NULL;
  GprofElf *file =
      open_debug_file (candidates, id, crc, &names_only)
          ?: open_debug_file (gprof_debug_index_lookup (search->index, id), id, crc, &names_only);
  return file ?: download (search, id) ?: g_steal_pointer (&names_only);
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
  return open_first (candidates, build_id) ?: open_first (gprof_debug_index_lookup (search->index, build_id), build_id) ?: download (search, build_id);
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
  if (search->skips_dwarf)
    self.dwarf = NULL;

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

gsize
gprof_library_files_estimate_memory (const GprofLibraryFiles *self)
{
  GprofElf *files[] = { self->binary, self->debug, self->alt, self->mini };
  gsize total = 0;
  GElf_Shdr header;
  GElf_Chdr compression;

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    for (Elf_Scn *section = NULL;
         files[i] != NULL && (section = elf_nextscn (files[i]->elf, section)) != NULL;)
      if (gelf_getshdr (section, &header) != NULL && header.sh_type != SHT_NOBITS &&
          (header.sh_type != SHT_PROGBITS || (header.sh_flags & SHF_ALLOC) == 0))
        {
          /* Not gelf_getchdr(), which reads the whole section. */
          gboolean is_compressed =
              (header.sh_flags & SHF_COMPRESSED) != 0 && gelf_getclass (files[i]->elf) == ELFCLASS64 &&
              gprof_elf_read_part (files[i], &header, 0, &compression, sizeof compression);

          total += MIN (is_compressed ? compression.ch_size : header.sh_size, G_MAXUINT32);
        }
  return 3 * total;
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
