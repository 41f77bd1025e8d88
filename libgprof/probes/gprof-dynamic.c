/* Reads a loaded module's dynamic section. */

#include "gprof-dynamic.h"

#include <dlfcn.h>
#include <string.h>

#ifdef __aarch64__
#define RELOCATION_CALL R_AARCH64_JUMP_SLOT
#define RELOCATION_ADDRESS R_AARCH64_GLOB_DAT
#define RELOCATION_DATA R_AARCH64_ABS64
#else
#define RELOCATION_CALL R_X86_64_JUMP_SLOT
#define RELOCATION_ADDRESS R_X86_64_GLOB_DAT
#define RELOCATION_DATA R_X86_64_64
#endif

/* The loader lists a module while it still writes to it, but _dl_find_object() knows it only afterwards. */
const ElfW (Dyn) * gprof_dynamic_find (const GprofLoadedModule *module)
{
  static const ElfW (Dyn) none = { DT_NULL };
  struct dl_find_object object;

  for (unsigned i = 0; i < module->dlpi_phnum; i++)
    if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
      {
        void *dynamic = (void *) (module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);

        return _dl_find_object (dynamic, &object) == 0 ? dynamic : NULL;
      }
  return &none;
}

static uintptr_t
read_tag (const ElfW (Dyn) * dynamic, ElfW (Sxword) tag)
{
  while (dynamic->d_tag != DT_NULL && dynamic->d_tag != tag)
    dynamic++;
  return dynamic->d_tag == tag ? dynamic->d_un.d_val : 0;
}

/* glibc relocates these on most machines, but not on all. */
static const void *
read_address (const ElfW (Dyn) * dynamic, ElfW (Sxword) tag, uintptr_t base)
{
  uintptr_t address = read_tag (dynamic, tag);

  return (const void *) (address != 0 && address < base ? base + address : address);
}

/* Sets the range of symbols in which the GNU hash table would have NAME. */
static void
find_chain (const uint32_t *table, const char *name, uint32_t *first, uint32_t *end)
{
  const uint32_t n_buckets = table[0], first_hashed = table[1], n_filter_words = table[2];
  const uint32_t *buckets = (const uint32_t *) ((const ElfW (Addr) *) &table[4] + n_filter_words);
  uint32_t hash = 5381;

  for (; *name != '\0'; name++)
    hash = hash * 33 + (uint8_t) *name;
  *first = *end = n_buckets != 0 ? buckets[hash % n_buckets] : 0;
  for (bool is_last = *first == 0; !is_last; ++*end)
    is_last = (buckets[n_buckets + *end - first_hashed] & 1) != 0;
}

const ElfW (Sym) * gprof_dynamic_find_definition (const GprofLoadedModule *module, const char *name)
{
  const ElfW (Dyn) *dynamic = gprof_dynamic_find (module);

  if (dynamic == NULL)
    return NULL;

  const ElfW (Sym) *symbols = read_address (dynamic, DT_SYMTAB, module->dlpi_addr);
  const char *names = read_address (dynamic, DT_STRTAB, module->dlpi_addr);
  const uint32_t *gnu_table = read_address (dynamic, DT_GNU_HASH, module->dlpi_addr);
  const uint32_t *old_table = read_address (dynamic, DT_HASH, module->dlpi_addr);
  uint32_t first = 0, end = old_table != NULL ? old_table[1] : 0;

  if (gnu_table != NULL)
    find_chain (gnu_table, name, &first, &end);
  for (uint32_t i = first; i < end; i++)
    if (symbols[i].st_shndx != SHN_UNDEF && strcmp (names + symbols[i].st_name, name) == 0)
      return &symbols[i];
  return NULL;
}

static void
list_table (const GprofLoadedModule *module, const ElfW (Dyn) * dynamic, int table_tag, int size_tag,
            GprofSlotFunc func, void *data)
{
  uintptr_t base = module->dlpi_addr;
  const ElfW (Rela) *relocations = read_address (dynamic, table_tag, base);
  const ElfW (Sym) *symbols = read_address (dynamic, DT_SYMTAB, base);
  const char *names = read_address (dynamic, DT_STRTAB, base);
  size_t count = read_tag (dynamic, size_tag) / sizeof *relocations;

  /* The relative ones come first, and are nearly all. */
  for (size_t i = table_tag == DT_RELA ? read_tag (dynamic, DT_RELACOUNT) : 0; i < count; i++)
    {
      const ElfW (Rela) *relocation = &relocations[i];
      unsigned type = ELF64_R_TYPE (relocation->r_info);

      if (type == RELOCATION_CALL || type == RELOCATION_ADDRESS ||
          (type == RELOCATION_DATA && relocation->r_addend == 0 &&
           relocation->r_offset % sizeof (void *) == 0))
        func (module, names + symbols[ELF64_R_SYM (relocation->r_info)].st_name,
              (void **) (base + relocation->r_offset),
              type == RELOCATION_CALL      ? GPROF_SLOT_CALL
              : type == RELOCATION_ADDRESS ? GPROF_SLOT_ADDRESS
                                           : GPROF_SLOT_DATA,
              data);
    }
}

void
gprof_dynamic_list_slots (const GprofLoadedModule *module, GprofSlotFunc func, void *data)
{
  const ElfW (Dyn) *dynamic = gprof_dynamic_find (module);

  if (dynamic == NULL)
    return;
  list_table (module, dynamic, DT_JMPREL, DT_PLTRELSZ, func, data);
  list_table (module, dynamic, DT_RELA, DT_RELASZ, func, data);
}
