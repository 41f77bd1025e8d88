/* Replaces a function pointer in a loaded module. */

#include "gprof-patch.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gprof-dynamic.h"
#include "libgprof/recorder/gprof-at-fork.h"

#define MAX_FOUND_SLOTS 64
#define PATIENCE (100 * GPROF_MS)

typedef GprofLoadedModule Module;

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

/* What gprof_patch_wrap_import() has put in. A redirect goes beneath it. */
static struct
{
  void *function;
  void **next;
} wrappers[4];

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

/* A host may have protected its own variables. The kernel tries an atomic write that changes nothing. */
static bool
is_writable (void *slot)
{
  return syscall (SYS_futex, slot, FUTEX_WAKE_OP_PRIVATE, 0, 0, slot,
                  FUTEX_OP (FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0)) >= 0 ||
         errno != EFAULT;
}

/* The loader lists a module while it still writes to it, but _dl_find_object() knows it only afterwards.
 * Unless EXPECTED is NULL, a slot that holds anything else by now stays as it is. */
static bool
store (const Module *module, void *slot, void *function, void *expected)
{
  void *page = (void *) page_of ((uintptr_t) slot);
  unsigned flags = find_protection (module, slot);
  struct dl_find_object object;

  if ((flags != PF_R && (flags & PF_W) == 0) || _dl_find_object (slot, &object) != 0 ||
      (flags == PF_R && mprotect (page, 1, PROT_READ | PROT_WRITE) != 0))
    return false;
  if (flags != PF_R && !is_writable (slot))
    return false;
  if (expected != NULL)
    atomic_compare_exchange_strong ((void *_Atomic *) slot, &expected, function);
  else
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

  return patch->is_done = store (module, patch->slot, patch->function, NULL);
}

bool
gprof_patch_pointer (void *slot, void *function)
{
  return apply (patch_pointer, &(Patch){ function, slot });
}

static void
patch_slot (const Module *module, const char *symbol, void **slot, GprofSlotKind kind, void *data)
{
  Patch *patch = data;

  if (kind == GPROF_SLOT_DATA || strcmp (symbol, patch->symbol) != 0)
    return;
  if (patch->next != NULL && !patch->is_done)
    {
      unsigned i = 0;

      while (i + 1 < GPROF_LENGTH (wrappers) && wrappers[i].function != NULL)
        i++;
      wrappers[i].function = patch->function;
      wrappers[i].next = patch->next;
      *patch->next = *slot;
    }
  patch->is_done |= store (module, slot, patch->function, NULL);
}

static int
patch_imports (Module *module, size_t size, void *data)
{
  Patch *patch = data;

  if (strstr (module->dlpi_name, patch->module) != NULL)
    gprof_dynamic_list_slots (module, patch_slot, patch);
  return 0;
}

bool
gprof_patch_import (const char *module, const char *symbol, void *function)
{
  return apply (patch_imports, &(Patch){ function, .module = module, .symbol = symbol });
}

/* A visit to each module that is new since BEFORE. */
typedef struct
{
  void (*visit) (Module *module, void *data);
  void *data;
  GprofPatchProgress before;
  GprofPatchProgress after;
} Sweep;

/* The loader adds modules at the end of its list, and each unloading moves them forward by at most one. */
static int
sweep_module (Module *module, size_t size, void *data)
{
  Sweep *sweep = data;

  if (module->dlpi_adds == sweep->before.n_loads)
    {
      sweep->after = sweep->before;
      return 1;
    }
  sweep->after.n_loads = module->dlpi_adds;
  sweep->after.n_unloads = module->dlpi_subs;
  if (sweep->after.n_modules++ + (module->dlpi_subs - sweep->before.n_unloads) < sweep->before.n_modules)
    return 0;

  if (gprof_dynamic_find (module) == NULL)
    {
      sweep->after.n_loads = 0;
      sweep->after.n_modules--;
      return 1;
    }
  sweep->visit (module, sweep->data);
  return 0;
}

/* The caller holds the mutex. */
static GprofPatchProgress
sweep_modules (GprofPatchProgress progress, void (*visit) (Module *module, void *data), void *data)
{
  Sweep sweep = { visit, data, progress };

  dl_iterate_phdr (sweep_module, &sweep);
  return sweep.after;
}

typedef struct
{
  const GprofImport *imports;
  size_t n_imports;
} Imports;

static void
patch_in_order (Module *module, void *data)
{
  const Imports *list = data;
  Patch patch = { 0 };

  for (size_t i = 0; i < list->n_imports && (i == 0 || patch.is_done); i++)
    {
      patch.symbol = list->imports[i].symbol;
      patch.function = list->imports[i].function;
      gprof_dynamic_list_slots (module, patch_slot, &patch);
    }
}

void
gprof_patch_all_imports (const GprofImport *imports, size_t n_imports, GprofPatchProgress *progress)
{
  if (pthread_mutex_lock (&mutex) != 0)
    return;
  *progress = sweep_modules (*progress, patch_in_order, &(Imports){ imports, n_imports });
  pthread_mutex_unlock (&mutex);
}

/* For a caller that may hold the loader's lock, which the mutex's holder may be waiting for. */
static bool
lock_impatiently (void)
{
  if (pthread_mutex_trylock (&mutex) == 0)
    return true;

  struct timespec deadline = gprof_timespec (gprof_read_clock (CLOCK_REALTIME) + PATIENCE);
  return pthread_mutex_timedlock (&mutex, &deadline) == 0;
}

typedef struct
{
  const char *symbol;
  GprofDefinition found;
} Search;

static int
find_definition (Module *module, size_t size, void *data)
{
  Search *search = data;
  const ElfW (Sym) *symbol = gprof_dynamic_find_definition (module, search->symbol);

  if (symbol != NULL && ELF64_ST_TYPE (symbol->st_info) != STT_GNU_IFUNC)
    search->found = (GprofDefinition){ (void *) (module->dlpi_addr + symbol->st_value), symbol->st_size,
                                       module->dlpi_name };
  return symbol != NULL;
}

GprofDefinition
gprof_patch_find_definition (const char *symbol)
{
  Search search = { symbol };

  /* It only reads, and a fork waits for whoever else holds the mutex. */
  bool is_locked = lock_impatiently ();
  dl_iterate_phdr (find_definition, &search);
  if (is_locked)
    pthread_mutex_unlock (&mutex);
  return search.found;
}

/* One module's pointers to the symbols of a redirection. */
typedef struct
{
  GprofRedirection *redirection;
  bool has_passed_loader;
  bool has_new_module;

  bool is_refused;
  unsigned n_slots;
  struct
  {
    void **slot;
    void *function;
    void *expected; /* of a variable, which the host may change */
  } slots[MAX_FOUND_SLOTS];
} Survey;

/* A program that is not position-independent has a stub stand for a function's address. That stub goes
 * through the program's own slot. */
static bool
is_in_program (const void *address)
{
  struct dl_find_object object;

  return _dl_find_object ((void *) address, &object) == 0 && object.dlfo_link_map == _r_debug.r_map;
}

static void
survey_slot (const Module *module, const char *symbol, void **slot, GprofSlotKind kind, void *data)
{
  Survey *survey = data;
  const GprofRedirect *redirect = survey->redirection->redirects,
                      *end = redirect + survey->redirection->n_redirects;

  while (redirect < end && (*redirect->symbol != *symbol || strcmp (redirect->symbol, symbol) != 0))
    redirect++;
  if (redirect == end || redirect->definition == NULL)
    return;

  void *value = gprof_load ((void *_Atomic *) slot);
  for (unsigned i = 0; i < GPROF_LENGTH (wrappers) && wrappers[i].function != NULL; i++)
    if (value == wrappers[i].function)
      value = *(slot = wrappers[i].next);

  bool is_unbound = kind == GPROF_SLOT_CALL && find_protection (module, value) != 0;
  bool is_stub = !is_unbound && kind != GPROF_SLOT_DATA && is_in_program (value);
  bool covers_program = *survey->redirection->module == '\0';
  if (value == redirect->definition || (is_unbound && !survey->redirection->has_rival) ||
      (is_stub && !covers_program))
    {
      survey->is_refused |= survey->n_slots == MAX_FOUND_SLOTS;
      if (survey->is_refused)
        return;
      survey->slots[survey->n_slots].slot = slot;
      survey->slots[survey->n_slots].expected = kind == GPROF_SLOT_DATA ? value : NULL;
      survey->slots[survey->n_slots++].function = redirect->function;
    }
  else if (value != redirect->function && kind != GPROF_SLOT_DATA)
    survey->is_refused |= !is_stub;
}

/* libc calls its own allocator through its imports, so that another can take its place. */
static bool
has_own_definition (const Module *module, const GprofRedirection *redirection)
{
  return strstr (module->dlpi_name, "/libc.so") == NULL &&
         gprof_dynamic_find_definition (module, redirection->redirects[0].symbol) != NULL;
}

static void
redirect_module (Module *module, void *data)
{
  Survey *survey = data;
  GprofRedirection *redirection = survey->redirection;

  survey->has_new_module = true;
  if (strstr (module->dlpi_name, redirection->module) == NULL || has_own_definition (module, redirection) ||
      find_protection (module, redirection->redirects[0].function) != 0)
    return;

  survey->is_refused = false;
  survey->n_slots = 0;
  gprof_dynamic_list_slots (module, survey_slot, survey);

  unsigned n_to_store = survey->is_refused ? 0 : survey->n_slots;
  for (unsigned i = 0; i < n_to_store; i++)
    if (find_protection (module, survey->slots[i].slot) == 0)
      atomic_store ((void *_Atomic *) survey->slots[i].slot, survey->slots[i].function); /* a wrapper's */
    else
      survey->is_refused |=
          !store (module, survey->slots[i].slot, survey->slots[i].function, survey->slots[i].expected);
  redirection->n_refused += survey->is_refused;
  redirection->n_redirected += !survey->is_refused && survey->n_slots > 0;
}

/* With RTLD_DEEPBIND, an import that is not bound yet could go to such a module. Those that the loader lists
 * before itself came with the program. */
static void
look_for_rival (Module *module, void *data)
{
  Survey *survey = data;
  GprofRedirection *redirection = survey->redirection;

  redirection->has_rival |= survey->has_passed_loader && has_own_definition (module, redirection) &&
                            find_protection (module, redirection->redirects[0].definition) == 0;
  survey->has_passed_loader |= module->dlpi_addr == _r_debug.r_ldbase;
}

/* The loader's lock is recursive, so both sweeps see one list. */
static int
sweep_twice (Module *first, size_t size, void *data)
{
  Survey *survey = data;
  GprofRedirection *redirection = survey->redirection;

  survey->has_passed_loader = redirection->progress.n_modules > 0;
  sweep_modules (redirection->progress, look_for_rival, survey);
  redirection->progress = sweep_modules (redirection->progress, redirect_module, survey);
  return 1;
}

bool
gprof_patch_redirect (GprofRedirection *redirection)
{
  static Survey survey; /* too large for some threads' stacks */

  if (!lock_impatiently ())
    return false;
  survey.redirection = redirection;
  survey.has_new_module = false;
  dl_iterate_phdr (sweep_twice, &survey);

  bool has_new_module = survey.has_new_module;
  pthread_mutex_unlock (&mutex);
  return has_new_module;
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
  gprof_at_fork (before_fork, after_fork_in_parent, after_fork_in_child);
}
