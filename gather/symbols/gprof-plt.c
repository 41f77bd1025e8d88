#include "gprof-plt-private.h"

static const char *const section_names[] = { ".plt", ".plt.sec", ".plt.got" };

struct _GprofPlt
{
  GprofElf *file;
  GprofSymbolTable *symbols;
  struct
  {
    GElf_Shdr header;
    Elf_Data *code;
  } sections[G_N_ELEMENTS (section_names)];
  /* Built when a stub is first met: from the address of a slot that stubs jump through, to a name. */
  GHashTable *targets;
};

GprofPlt *
gprof_plt_new (GprofElf *file, GprofSymbolTable *symbols)
{
  GprofPlt *self = g_new0 (GprofPlt, 1);
  GElf_Ehdr header;

  self->file = file;
  self->symbols = symbols;
  if (gelf_getehdr (file->elf, &header) != NULL && header.e_machine == EM_X86_64)
    for (gsize i = 0; i < G_N_ELEMENTS (section_names); i++)
      self->sections[i].code = gprof_elf_read_section (
          file, gprof_elf_find_section (file, section_names[i], &self->sections[i].header));
  return self;
}

void
gprof_plt_free (GprofPlt *self)
{
  g_clear_pointer (&self->targets, g_hash_table_unref);
  g_free (self);
}

static void
index_relocations (GprofPlt *self, Elf_Scn *section, const GElf_Shdr *header)
{
  Elf *elf = self->file->elf;
  Elf_Scn *symbol_section = elf_getscn (elf, header->sh_link);
  Elf_Data *relocations = gprof_elf_read_section (self->file, section);
  Elf_Data *symbols = elf_getdata (symbol_section, NULL);
  GElf_Shdr symbol_header;
  GElf_Rela relocation;

  if (gelf_getshdr (symbol_section, &symbol_header) == NULL)
    return;

  for (int i = 0; gelf_getrela (relocations, i, &relocation) != NULL; i++)
    {
      guint type = GELF_R_TYPE (relocation.r_info);
      const GprofElfSymbol *resolver;
      const char *name = NULL;
      GElf_Sym symbol;

      if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
          gelf_getsym (symbols, GELF_R_SYM (relocation.r_info), &symbol) != NULL)
        name = elf_strptr (elf, symbol_header.sh_link, symbol.st_name);
      else if (type == R_X86_64_IRELATIVE &&
               (resolver = gprof_symbol_table_lookup (self->symbols, relocation.r_addend)) != NULL)
        name = resolver->name;

      if (name != NULL && *name != '\0')
        g_hash_table_insert (self->targets, GSIZE_TO_POINTER (relocation.r_offset), (gpointer) name);
    }
}

static const char *
find_target (GprofPlt *self, guint64 slot)
{
  GElf_Shdr header;

  if (self->targets == NULL)
    {
      self->targets = g_hash_table_new (NULL, NULL);
      for (Elf_Scn *section = NULL;
           (section = gprof_elf_next_section_of_type (self->file, section, SHT_RELA, &header)) != NULL;)
        index_relocations (self, section, &header);
    }
  return g_hash_table_lookup (self->targets, GSIZE_TO_POINTER (slot));
}

/* Reads `[endbr64] [bnd] jmp *SLOT(%rip)`. */
static gboolean
decode_jump (const char *code, const GprofElfSymbol *stub, guint64 *slot)
{
  gsize at = memcmp (code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
  gint32 distance;

  at += code[at] == '\xf2';
  if (at + 6 > stub->size || memcmp (code + at, "\xff\x25", 2) != 0)
    return FALSE;
  memcpy (&distance, code + at + 2, sizeof distance);
  *slot = stub->address + at + 6 + distance;
  return TRUE;
}

gboolean
gprof_plt_lookup (GprofPlt *self, guint64 address, GprofElfSymbol *stub)
{
  for (gsize i = 0; i < G_N_ELEMENTS (self->sections); i++)
    {
      const GElf_Shdr *header = &self->sections[i].header;
      const Elf_Data *code = self->sections[i].code;
      guint64 size = header->sh_entsize == 8 ? 8 : 16;
      guint64 offset = (address - header->sh_addr) / size * size;
      guint64 slot;

      if (code == NULL || offset >= code->d_size || size > code->d_size - offset)
        continue;

      *stub = (GprofElfSymbol){ header->sh_addr + offset, size };
      if (decode_jump ((const char *) code->d_buf + offset, stub, &slot))
        stub->name = find_target (self, slot);
      return stub->name != NULL;
    }
  return FALSE;
}
