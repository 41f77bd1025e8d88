/* Replaces a function pointer in a loaded module. */

#include "gprof-patch.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __aarch64__
#define IS_IMPORT(type) ((type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_GLOB_DAT)
#else
#define IS_IMPORT(type) ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT)
#endif

typedef struct dl_phdr_info Module;

typedef struct
{
  void *function;
  void *slot;
  const char *module;
  const char *symbol;
  void **next;
  bool is_done;
} Patch;

/* It checks for errors, as a signal handler may fork on the thread that holds it. */
static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static GPROF_THREAD_LOCAL bool is_locked_for_fork;

static uintptr_t
page_of (uintptr_t address)
{
  return address & -(uintptr_t) getpagesize ();
}

/* Returns the flags of the page that SLOT is on, or 0 if that is not the module's. */
static unsigned
find_protection (const Module *module, const void *slot)
{
  uintptr_t offset = (uintptr_t) slot - module->dlpi_addr;
  unsigned flags = 0;

  for (unsigned i = 0; i < module->dlpi_phnum; i++)
    {
      const ElfW (Phdr) *segment = &module->dlpi_phdr[i];

      if (offset - segment->p_vaddr >= segment->p_memsz)
        continue;
      /* The loader leaves a last, partial page writable. */
      if (segment->p_type == PT_GNU_RELRO && offset < page_of (segment->p_vaddr + segment->p_memsz))
        return PF_R;
      if (segment->p_type == PT_LOAD)
        flags = segment->p_flags;
    }
  return flags;
}

/* The loader lists a module while it still writes to it, but _dl_find_object() knows it only afterwards. */
static bool
store (const Module *module, void *slot, void *function)
{
  void *page = (void *) page_of ((uintptr_t) slot);
  unsigned flags = find_protection (module, slot);
  struct dl_find_object object;

  if ((flags != PF_R && (flags & PF_W) == 0) || _dl_find_object (slot, &object) != 0 ||
      (flags == PF_R && mprotect (page, 1, PROT_READ | PROT_WRITE) != 0))
    return false;
  atomic_store ((void *_Atomic *) slot, function);
  if (flags == PF_R)
    mprotect (page, 1, PROT_READ);
  return true;
}

/* All is done inside the loader's iteration, during which no module is unloaded. */
static bool
apply (int (*visit) (Module *module, size_t size, void *patch), Patch *patch)
{
  if (pthread_mutex_lock (&mutex) != 0)
    return false;
  dl_iterate_phdr (visit, patch);
  pthread_mutex_unlock (&mutex);
  return patch->is_done;
}

static int
patch_pointer (Module *module, size_t size, void *data)
{
  Patch *patch = data;

  return patch->is_done = store (module, patch->slot, patch->function);
}

bool
gprof_patch_pointer (void *slot, void *function)
{
  return apply (patch_pointer, &(Patch){ function, slot });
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
patch_relocations (Patch *patch, const Module *module, const ElfW (Dyn) * dynamic, int table_tag,
                   int size_tag)
{
  uintptr_t base = module->dlpi_addr;
  const ElfW (Rela) *relocations = read_address (dynamic, table_tag, base);
  const ElfW (Sym) *symbols = read_address (dynamic, DT_SYMTAB, base);
  const char *names = read_address (dynamic, DT_STRTAB, base);
  size_t count = read_tag (dynamic, size_tag) / sizeof *relocations;

  /* The relative ones come first, and are nearly all. */
  for (size_t i = table_tag == DT_RELA ? read_tag (dynamic, DT_RELACOUNT) : 0; i < count; i++)
    if (IS_IMPORT (ELF64_R_TYPE (relocations[i].r_info)) &&
        strcmp (names + symbols[ELF64_R_SYM (relocations[i].r_info)].st_name, patch->symbol) == 0)
      {
        void **slot = (void **) (base + relocations[i].r_offset);

        if (patch->next != NULL && !patch->is_done)
          *patch->next = *slot;
        patch->is_done |= store (module, slot, patch->function);
      }
}

static int
patch_imports (Module *module, size_t size, void *data)
{
  Patch *patch = data;

  if (strstr (module->dlpi_name, patch->module) == NULL)
    return 0;
  for (unsigned i = 0; i < module->dlpi_phnum; i++)
    if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
      {
        const ElfW (Dyn) *dynamic = (const void *) (module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);

        patch_relocations (patch, module, dynamic, DT_JMPREL, DT_PLTRELSZ);
        patch_relocations (patch, module, dynamic, DT_RELA, DT_RELASZ);
      }
  return 0;
}

bool
gprof_patch_import (const char *module, const char *symbol, void *function)
{
  return apply (patch_imports, &(Patch){ function, .module = module, .symbol = symbol });
}

typedef struct
{
  Patch patch;
  const GprofImport *imports;
  size_t n_imports;
  const GprofPatchProgress *before;
  GprofPatchProgress after;
} Sweep;

/* The loader adds modules at the end of its list. */
static int
sweep_module (Module *module, size_t size, void *data)
{
  Sweep *sweep = data;
  struct dl_find_object object;

  if (module->dlpi_adds == sweep->before->n_loads)
    {
      sweep->after = *sweep->before;
      return 1;
    }
  sweep->after.n_loads = module->dlpi_adds;
  sweep->after.n_unloads = module->dlpi_subs;
  if (sweep->after.n_modules++ < sweep->before->n_modules && module->dlpi_subs == sweep->before->n_unloads)
    return 0;

  for (unsigned i = 0; i < module->dlpi_phnum; i++)
    if (module->dlpi_phdr[i].p_type == PT_DYNAMIC &&
        _dl_find_object ((void *) (module->dlpi_addr + module->dlpi_phdr[i].p_vaddr), &object) != 0)
      {
        sweep->after.n_loads = 0;
        sweep->after.n_modules--;
        return 1;
      }
  sweep->patch.is_done = false;
  for (size_t i = 0; i < sweep->n_imports && (i == 0 || sweep->patch.is_done); i++)
    {
      sweep->patch.symbol = sweep->imports[i].symbol;
      sweep->patch.function = sweep->imports[i].function;
      patch_imports (module, size, &sweep->patch);
    }
  return 0;
}

void
gprof_patch_all_imports (const GprofImport *imports, size_t n_imports, GprofPatchProgress *progress)
{
  Sweep sweep = { { .module = "" }, imports, n_imports, progress };

  apply (sweep_module, &sweep.patch);
  *progress = sweep.after;
}

bool
gprof_patch_wrap_import (const char *module, const char *symbol, void *function, void *next)
{
  return apply (patch_imports, &(Patch){ function, .module = module, .symbol = symbol, .next = next });
}

static int
find_path (Module *module, size_t size, void *data)
{
  Patch *patch = data;

  if (strstr (module->dlpi_name, patch->module) == NULL)
    return 0;
  patch->module = module->dlpi_name;
  return patch->is_done = true;
}

void *
gprof_patch_open_loaded (const char *module)
{
  Patch search = { .module = module };

  return apply (find_path, &search) ? dlopen (search.module, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* A child that was forked during a patch would find the loader's list locked for ever. */
static void
before_fork (void)
{
  is_locked_for_fork = pthread_mutex_lock (&mutex) == 0;
}

static void
after_fork_in_parent (void)
{
  if (is_locked_for_fork)
    pthread_mutex_unlock (&mutex);
}

static void
after_fork_in_child (void)
{
  mutex = (pthread_mutex_t) PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
}

__attribute__ ((constructor)) static void
load (void)
{
  pthread_atfork (before_fork, after_fork_in_parent, after_fork_in_child);
}
