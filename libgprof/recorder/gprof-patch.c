/* Replaces a function pointer in a loaded module. */

#include "gprof-patch.h"

#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef enum
{
  PLACE_UNKNOWN,
  PLACE_CONSTANT,
  PLACE_RELOCATED,
  PLACE_WRITABLE,
} Place;

typedef struct
{
  const char *module;
  const char *symbol;
  void *slot;
} Import;

static uintptr_t
page_of (uintptr_t address)
{
  return address & -(uintptr_t) getpagesize ();
}

static int
find_place (struct dl_phdr_info *module, size_t size, void *slot)
{
  uintptr_t offset = (uintptr_t) slot - module->dlpi_addr;
  Place place = PLACE_UNKNOWN;

  for (unsigned i = 0; i < module->dlpi_phnum; i++)
    {
      const ElfW (Phdr) *segment = &module->dlpi_phdr[i];

      if (offset - segment->p_vaddr >= segment->p_memsz)
        continue;
      /* The loader leaves a last, partial page writable. */
      if (segment->p_type == PT_GNU_RELRO && offset < page_of (segment->p_vaddr + segment->p_memsz))
        return PLACE_RELOCATED;
      if (segment->p_type == PT_LOAD)
        place = (segment->p_flags & PF_W) != 0 ? PLACE_WRITABLE : PLACE_CONSTANT;
    }
  return place;
}

bool
gprof_patch_pointer (void *slot, void *function)
{
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  void *page = (void *) page_of ((uintptr_t) slot);
  Place place = dl_iterate_phdr (find_place, slot);

  pthread_mutex_lock (&mutex);
  bool is_opened = place == PLACE_RELOCATED && mprotect (page, 1, PROT_READ | PROT_WRITE) == 0;
  if (is_opened || place == PLACE_WRITABLE)
    atomic_store ((void *_Atomic *) slot, function);
  if (is_opened)
    mprotect (page, 1, PROT_READ);
  pthread_mutex_unlock (&mutex);
  return is_opened || place == PLACE_WRITABLE;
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

  return (const void *) (address < base ? base + address : address);
}

static void
search_relocations (Import *import, uintptr_t base, const ElfW (Dyn) * dynamic, int table_tag, int size_tag)
{
  const ElfW (Rela) *relocations = read_address (dynamic, table_tag, base);
  const ElfW (Sym) *symbols = read_address (dynamic, DT_SYMTAB, base);
  const char *names = read_address (dynamic, DT_STRTAB, base);
  size_t count = read_tag (dynamic, size_tag) / sizeof *relocations;

  for (size_t i = 0; i < count && import->slot == NULL; i++)
    if (strcmp (names + symbols[ELF64_R_SYM (relocations[i].r_info)].st_name, import->symbol) == 0)
      import->slot = (void *) (base + relocations[i].r_offset);
}

static int
find_import (struct dl_phdr_info *module, size_t size, void *data)
{
  Import *import = data;

  if (strstr (module->dlpi_name, import->module) == NULL)
    return 0;
  for (unsigned i = 0; i < module->dlpi_phnum; i++)
    if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
      {
        const ElfW (Dyn) *dynamic = (const void *) (module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);

        search_relocations (import, module->dlpi_addr, dynamic, DT_JMPREL, DT_PLTRELSZ);
        search_relocations (import, module->dlpi_addr, dynamic, DT_RELA, DT_RELASZ);
      }
  return 1;
}

bool
gprof_patch_import (const char *module, const char *symbol, void *function)
{
  Import import = { module, symbol };

  dl_iterate_phdr (find_import, &import);
  return import.slot != NULL && gprof_patch_pointer (import.slot, function);
}
