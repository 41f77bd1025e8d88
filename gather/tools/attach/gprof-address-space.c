/* Lists the code that another process has loaded, and opens its files, also in a sandbox or when deleted. */

#include "gprof-address-space-private.h"

#include <fcntl.h>
#include <unistd.h>

#include "gather/profile/gprof-kinds-private.h"
#include "gather/rings/gprof-loaded-files-private.h"
#include "gather/rings/gprof-memory-image-private.h"
#include "gather/symbols/gprof-library-files-private.h"
#include "gprof-access-private.h"
#include "libgprof/recorder/gprof-proc.h"
#include "libgprof/recorder/signal/gprof-arch.h"

#define DELETED_SUFFIX " (deleted)"

typedef struct
{
  guint64 start;
  guint64 end;
  GprofModule *module; /* or NULL */
} Code;

struct _GprofAddressSpace
{
  pid_t pid;
  pid_t tid; /* one that lived at the last reload */
  int memory;
  guint round;
  guint reloaded_round;
  guint version;
  char *listed; /* the lines about code at the last reload, or NULL if they are outdated */
  GPtrArray *modules;
  GArray *code; /* in order */
};

static void
module_free (gpointer data)
{
  GprofModule *module = data;

  g_clear_pointer (&module->file, gprof_elf_free);
  g_free (module->path);
  g_free (module);
}

gboolean
gprof_address_space_read (GprofAddressSpace *self, gpointer out, guint64 address, gsize size)
{
  return pread (self->memory, out, size, (off_t) address) == (gssize) size;
}

static gboolean
is_in_place (GprofAddressSpace *self, GprofModule *module)
{
  guint8 head[sizeof module->head];

  if (module->file != NULL && module->checked_round != self->round &&
      !(gprof_address_space_read (self, head, module->start, sizeof head) &&
        memcmp (head, module->head, sizeof head) == 0))
    {
      g_clear_pointer (&self->listed, g_free);
      return FALSE;
    }
  module->checked_round = self->round;
  return TRUE;
}

/* Takes it from EARLIER if it is there, so that its file stays open. */
static GprofModule *
begin_module (GprofAddressSpace *self, GPtrArray *earlier, guint64 start, guint64 inode, const char *path)
{
  GprofModule *module = NULL;

  for (guint i = 0; earlier != NULL && i < earlier->len && module == NULL; i++)
    {
      GprofModule *old = earlier->pdata[i];

      if (old->start == start && old->inode == inode && old->file != NULL && is_in_place (self, old))
        module = g_ptr_array_steal_index_fast (earlier, i);
    }
  module = module
               ?: g_memdup2 (&(GprofModule){ start, 0, inode, g_strdup (path), .library = GPROF_NONE },
                             sizeof *module);
  g_ptr_array_add (self->modules, module);
  return module;
}

static char *
select_code_lines (const char *maps)
{
  GString *lines = g_string_new (NULL);

  for (const char *line = maps, *end; (end = strchr (line, '\n')) != NULL; line = end + 1)
    if (strchr (line, ' ')[strlen (" rw")] == 'x')
      g_string_append_len (lines, line, end - line);
  return g_string_free (lines, FALSE);
}

gboolean
gprof_address_space_reload (GprofAddressSpace *self)
{
  static guint n_versions;

  if (self->reloaded_round == self->round)
    return FALSE;
  self->reloaded_round = self->round;
  self->tid = gprof_find_live_thread (self->pid);

  g_autofree char *maps = gprof_read_process_file (self->tid, "maps", NULL);
  g_autofree char *listed = select_code_lines (maps);
  /* The last copies of a process that has ended are still to be unwound. */
  if (*maps == '\0' || g_strcmp0 (listed, self->listed) == 0)
    return FALSE;

  g_autoptr (GPtrArray) earlier = self->modules;
  GprofModule *module = NULL;
  gboolean is_past_head = FALSE;

  self->version = ++n_versions;
  self->modules = g_ptr_array_new_with_free_func (module_free);
  g_array_set_size (self->code, 0);
  for (char *rest = maps, *line; (line = strsep (&rest, "\n")) != NULL && *line != '\0';)
    {
      /* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
      guint64 start = g_ascii_strtoull (line, &line, 16), end = g_ascii_strtoull (line + 1, &line, 16);
      gboolean is_code = line[strlen (" rw")] == 'x';
      guint64 offset = g_ascii_strtoull (line + strlen (" rwxp"), &line, 16);
      guint64 inode = g_ascii_strtoull (strchrnul (line + 1, ' '), &line, 10);
      const char *path = line + strspn (line, " ");
      gboolean has_file = inode != 0 || g_str_equal (path, GPROF_VDSO_PATH);

      /* In a small library, several segments begin in the file's first page. */
      if (has_file && offset == 0 && (module == NULL || module->inode != inode || is_past_head))
        module = begin_module (self, earlier, start, inode, path);

      gboolean is_part = has_file && module != NULL && module->inode == inode;
      if (is_part)
        {
          is_past_head = offset != 0;
          module->end = end;
          module->has_code |= is_code;
        }
      if (is_code)
        g_array_append_vals (self->code, &(Code){ start, end, is_part ? module : NULL }, 1);
    }
  g_free (self->listed);
  self->listed = g_steal_pointer (&listed);
  return TRUE;
}

GprofAddressSpace *
gprof_address_space_new (pid_t pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/mem", gprof_find_live_thread (pid));
  GprofAddressSpace *self = g_new0 (GprofAddressSpace, 1);

  *self = (GprofAddressSpace){ pid, .memory = gprof_proc_open (path), .round = 1,
                               .code = g_array_new (FALSE, FALSE, sizeof (Code)) };
  if (self->memory < 0 || !gprof_address_space_reload (self))
    g_clear_pointer (&self, gprof_address_space_free);
  return self;
}

void
gprof_address_space_free (GprofAddressSpace *self)
{
  if (self->memory >= 0)
    close (self->memory);
  g_clear_pointer (&self->modules, g_ptr_array_unref);
  g_array_unref (self->code);
  g_free (self->listed);
  g_free (self);
}

gboolean
gprof_address_space_begin_round (GprofAddressSpace *self)
{
  self->round++;
  /* A page that is not mapped gives an error, and memory that is gone an end of file. */
  return pread (self->memory, &(char){ 0 }, 1, 0) != 0;
}

guint
gprof_address_space_get_version (GprofAddressSpace *self)
{
  return self->version;
}

GPtrArray *
gprof_address_space_get_modules (GprofAddressSpace *self)
{
  return self->modules;
}

static GprofElf *
open_if_loaded (const GprofModule *module, const char *path)
{
  g_autoptr (GprofElf) file = gprof_elf_open (path);
  guint8 head[sizeof module->head];
  gssize size = file != NULL ? pread (file->fd, head, sizeof head, 0) : 0;

  return size > 0 && memcmp (head, module->head, size) == 0 ? g_steal_pointer (&file) : NULL;
}

static GprofModule *
open_module (GprofAddressSpace *self, GprofModule *module)
{
  if (module == NULL || module->is_opened || !module->has_code)
    return module != NULL && module->file != NULL ? module : NULL;

  module->is_opened = TRUE;
  if (!gprof_address_space_read (self, module->head, module->start, sizeof module->head) ||
      memcmp (module->head, ELFMAG, SELFMAG) != 0)
    return NULL;

  g_autofree char *in_its_root = g_strdup_printf ("/proc/%d/root%s", self->tid, module->path);
  g_autofree char *program = g_strdup_printf ("/proc/%d/exe", self->tid);
  const char *const paths[] = { in_its_root, module->path, program };

  if (module->inode == 0)
    module->file = gprof_elf_open_own_vdso ();
  for (gsize i = 0; i < G_N_ELEMENTS (paths) && module->file == NULL; i++)
    module->file = open_if_loaded (module, paths[i]);
  if (module->file == NULL)
    module->file = gprof_elf_take_loaded (
        (GprofLoadedFile){ -1, gprof_memory_image_read (self->memory, module->start) });
  return module->file != NULL ? module : NULL;
}

static int
compare_with_code (const void *key, const void *element)
{
  guint64 address = *(const guint64 *) key;
  const Code *code = element;

  return address < code->start ? -1 : address >= code->end;
}

gboolean
gprof_address_space_find_code (GprofAddressSpace *self, guint64 address, GprofModule **module)
{
  const Code *code = bsearch (&address, self->code->data, self->code->len, sizeof (Code), compare_with_code);

  *module = code != NULL ? open_module (self, code->module) : NULL;
  /* Nothing can have replaced a module of a process that has ended. */
  return code != NULL &&
         (*module == NULL || is_in_place (self, *module) || pread (self->memory, &(char){ 0 }, 1, 0) == 0);
}

GprofModule *
gprof_address_space_find_module (GprofAddressSpace *self, const char *names)
{
  for (guint i = 0; i < self->modules->len; i++)
    {
      GprofModule *module = self->modules->pdata[i];
      const char *name = basename (module->path);

      if (gprof_name_is_listed (names, name, strlen (name)) && open_module (self, module) != NULL)
        return module;
    }
  return NULL;
}

static GprofModule *
get_program (GprofAddressSpace *self)
{
  g_autofree char *stat = gprof_read_process_file (self->tid, "stat", NULL);
  GprofModule *module;

  gprof_address_space_find_code (self, g_ascii_strtoull (gprof_proc_find_stat_field (stat, 27), NULL, 10) - 1,
                                 &module);
  return module;
}

GprofCode
gprof_module_get_range (const GprofModule *module)
{
  return module != NULL ? (GprofCode){ module->start, module->end - module->start } : (GprofCode){ 0 };
}

/* Returns how many bytes *CONTENT has. */
static gsize
read_section (GprofElf *file, guint type, gpointer content, guint *strings)
{
  GElf_Shdr header;
  Elf_Data *data = gprof_elf_read_section (file, gprof_elf_next_section_of_type (file, NULL, type, &header));

  if (data == NULL || gelf_getclass (file->elf) != ELFCLASS64)
    return 0;
  *(gpointer *) content = data->d_buf;
  *strings = header.sh_link;
  return data->d_size;
}

GprofCode
gprof_module_find_symbol (GprofModule *module, const char *name)
{
  const Elf64_Sym *symbols = NULL;
  guint strings = 0;
  gsize count =
      module != NULL ? read_section (module->file, SHT_DYNSYM, &symbols, &strings) / sizeof *symbols : 0;

  for (gsize i = 0; i < count; i++)
    if (symbols[i].st_shndx != SHN_UNDEF &&
        g_strcmp0 (elf_strptr (module->file->elf, strings, symbols[i].st_name), name) == 0)
      return (GprofCode){ gprof_module_get_bias (module) + symbols[i].st_value, symbols[i].st_size };
  return (GprofCode){ 0 };
}

/* As the loader knows it, so that profiles from inside and outside name a library alike. */
static char *
name_module (const GprofModule *module)
{
  const Elf64_Dyn *entries = NULL;
  guint strings = 0;
  gsize count =
      module->inode != 0 ? read_section (module->file, SHT_DYNAMIC, &entries, &strings) / sizeof *entries : 0;
  const char *name = basename (module->path);

  for (gsize i = 0; i < count; i++)
    if (entries[i].d_tag == DT_SONAME)
      name = elf_strptr (module->file->elf, strings, entries[i].d_un.d_val) ?: name;
  return g_strndup (name,
                    strlen (name) - (g_str_has_suffix (name, DELETED_SUFFIX) ? strlen (DELETED_SUFFIX) : 0));
}

static guint32
add_library (const GprofModule *module, GprofBuilder *builder)
{
  const GprofElf *file = module->file;
  g_autofree char *name = name_module (module);

  if (*file->build_id != '\0')
    gprof_loaded_files_take (file->build_id,
                             file->image != NULL
                                 ? (GprofLoadedFile){ -1, g_bytes_new (file->image, file->image_size) }
                                 : (GprofLoadedFile){ fcntl (file->fd, F_DUPFD_CLOEXEC, 0) });
  return gprof_builder_add_library (
      builder, &(GprofLibrary){ name, module->path, file->build_id, GPROF_ARCH_NAME, file->span });
}

guint32
gprof_module_add_frame (GprofModule *module, GprofBuilder *builder, guint64 address)
{
  if (module == NULL)
    return gprof_builder_add_address_frame (builder, GPROF_NONE, address);
  if (module->library == GPROF_NONE)
    module->library = add_library (module, builder);
  return gprof_builder_add_address_frame (builder, module->library, address - module->start);
}

guint64
gprof_address_space_find_variable (GprofAddressSpace *self, GprofModule *library, const char *name)
{
  GprofCode copy = gprof_module_find_symbol (get_program (self), name);
  GprofCode original = gprof_module_find_symbol (library, name);

  return copy.start != 0 ? copy.start : original.start;
}
