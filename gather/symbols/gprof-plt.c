/* Names a linker's stubs after the functions that they jump to, by reading their code. */

#include "gprof-plt-private.h"

/* Where the stubs for lazy binding lead. */
#define RESOLVER "_dl_runtime_resolve"

#define X86_ENDBR64 "\xf3\x0f\x1e\xfa"
#define ARM_BTI_C 0xd503245f
#define ARM_PUSH_X16_X30 0xa9bf7bf0
#define ARM_MAX_STUB_SIZE 32

static const char *const section_names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

typedef struct
{
  GElf_Shdr header;
  Elf_Data *code;
} Section;

struct _GprofPlt
{
  GprofElf *file;
  GprofSymbolTable *symbols;
  guint machine;
  Section sections[G_N_ELEMENTS (section_names)];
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
  self->machine = gelf_getehdr (file->elf, &header) != NULL ? header.e_machine : EM_NONE;
  if (self->machine == EM_X86_64 || self->machine == EM_AARCH64)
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

      if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_AARCH64_JUMP_SLOT ||
           type == R_AARCH64_GLOB_DAT) &&
          gelf_getsym (symbols, GELF_R_SYM (relocation.r_info), &symbol) != NULL)
        name = elf_strptr (elf, symbol_header.sh_link, symbol.st_name);
      else if ((type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE) &&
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

/* Zeros stand for what is outside the section. */
static void
read_code (const Section *section, guint64 offset, gpointer out, gsize size)
{
  memset (out, 0, size);
  if (offset < section->code->d_size)
    memcpy (out, (const char *) section->code->d_buf + offset, MIN (size, section->code->d_size - offset));
}

/* Not every linker says. A stub that only jumps is padded to 8 bytes. */
static guint64
get_x86_stub_size (GprofPlt *self, const Section *section)
{
  char first[4];

  read_code (section, 0, first, sizeof first);
  if (section->header.sh_entsize == 8 || section->header.sh_entsize == 16)
    return section->header.sh_entsize;
  return g_str_equal (section_names[section - self->sections], ".plt.got") && first[0] == '\xff' ? 8 : 16;
}

/* Reads `[endbr64] [mov $INDEX, %r11d] [bnd] jmp *SLOT(%rip)`. A stub that pushes first is for lazy binding.
 */
static void
decode_x86 (GprofPlt *self, const Section *section, guint64 offset, GprofElfSymbol *stub)
{
  guint64 size = get_x86_stub_size (self, section);
  char code[24];
  gint32 distance;

  offset -= offset % size;
  read_code (section, offset, code, sizeof code);
  *stub = (GprofElfSymbol){ section->header.sh_addr + offset, size };

  gsize at = memcmp (code, X86_ENDBR64, 4) == 0 ? 4 : 0;
  at += memcmp (code + at, "\x41\xbb", 2) == 0 ? 6 : 0;
  at += code[at] == '\xf2';
  memcpy (&distance, code + at + 2, sizeof distance);
  if (at + 6 <= size && memcmp (code + at, "\xff\x25", 2) == 0)
    stub->name = find_target (self, stub->address + at + 6 + distance);
  else if (code[at] == '\x68' || memcmp (code + at, "\xff\x35", 2) == 0 ||
           memcmp (code + at, "\x41\x53", 2) == 0)
    stub->name = RESOLVER;
}

static guint32
read_instruction (const Section *section, guint64 offset)
{
  guint32 instruction;

  read_code (section, offset, &instruction, sizeof instruction);
  return GUINT32_FROM_LE (instruction);
}

static gboolean
is_adrp_x16 (guint32 instruction)
{
  return (instruction & 0x9f00001f) == 0x90000010;
}

static gboolean
is_arm_prefix (guint32 instruction)
{
  return instruction == ARM_BTI_C || instruction == ARM_PUSH_X16_X30;
}

/* Reads `[bti c] adrp x16, PAGE; ldr x17, [x16, #OFFSET]; … br x17`, whose length varies. */
static void
decode_aarch64 (GprofPlt *self, const Section *section, guint64 offset, GprofElfSymbol *stub)
{
  guint64 at = offset - offset % 4;

  while (is_arm_prefix (read_instruction (section, at)))
    at += 4;
  while (at > 0 && at + ARM_MAX_STUB_SIZE > offset && !is_adrp_x16 (read_instruction (section, at)))
    at -= 4;

  guint32 page = read_instruction (section, at), load = read_instruction (section, at + 4);
  if (!is_adrp_x16 (page) || (load & 0xffc003ff) != 0xf9400211)
    return;

  guint64 start = at, end = at + 8;
  while (is_arm_prefix (read_instruction (section, start - 4)))
    start -= 4;
  while (end < start + ARM_MAX_STUB_SIZE && read_instruction (section, end - 4) != 0xd61f0220)
    end += 4;

  gint64 pages = ((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3)) - (gint64) (page >> 23 & 1) * (1 << 21);
  guint64 slot = ((section->header.sh_addr + at) & ~G_GUINT64_CONSTANT (0xfff)) + pages * 4096 +
                 (guint64) (load >> 10 & 0xfff) * 8;
  *stub = (GprofElfSymbol){ section->header.sh_addr + start, end - start };
  stub->name = read_instruction (section, at - 4) == ARM_PUSH_X16_X30 ? RESOLVER : find_target (self, slot);
}

gboolean
gprof_plt_lookup (GprofPlt *self, guint64 address, GprofElfSymbol *stub)
{
  stub->name = NULL;
  for (const Section *section = self->sections; section < self->sections + G_N_ELEMENTS (self->sections);
       section++)
    {
      guint64 offset = address - section->header.sh_addr;

      if (section->code != NULL && offset < section->code->d_size)
        (self->machine == EM_X86_64 ? decode_x86 : decode_aarch64) (self, section, offset, stub);
    }
  return stub->name != NULL;
}
