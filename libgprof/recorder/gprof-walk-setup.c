/* Loads libunwind, and does all else that the stack walk cannot do at signal time. */

#include "gprof-walk-setup.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "gprof-proc.h"
#include "gprof-unwind-pipe.h"
#include "gprof-usage.h"
#include "signal/gprof-clock.h"
#include "signal/gprof-libunwind.h"
#include "signal/gprof-unwind-stack.h"
#include "signal/gprof-walk.h"

#define QUOTE(name) #name
#define SYMBOL_OF(name) QUOTE (name)
#define LOAD(library, name) ((__typeof__ (name) *) dlsym (library, SYMBOL_OF (name)))

static _Atomic bool is_ready;
static char program[PATH_MAX];

static bool
load_libunwind (GprofLibunwind *api)
{
  void *library = dlopen (GPROF_ARCH_UNWINDER, RTLD_LOCAL | RTLD_NOW | RTLD_NODELETE);

  if (library == NULL)
    return false;

  __typeof__ (unw_create_addr_space) *create_space = LOAD (library, unw_create_addr_space);
  __typeof__ (unw_set_caching_policy) *set_caching = LOAD (library, unw_set_caching_policy);
  api->init_remote = LOAD (library, unw_init_remote);
  api->step = LOAD (library, unw_step);
  api->get_reg = LOAD (library, unw_get_reg);
  api->search_unwind_table = dlsym (library, SYMBOL_OF (UNW_OBJ (dwarf_search_unwind_table)));
  if (create_space == NULL || set_caching == NULL || api->init_remote == NULL || api->step == NULL ||
      api->get_reg == NULL || api->search_unwind_table == NULL)
    return false;

  /* Setting the policy also makes libunwind fill its pools, here and not in a handler. */
  GprofUnwindPipe pipe = gprof_unwind_pipe_expect (set_caching);
  api->space = create_space (&gprof_unwinder_accessors, 0);
  bool is_set_up = api->space != NULL && set_caching (api->space, UNW_CACHE_NONE) == 0;
  gprof_unwind_pipe_close (&pipe);
  return is_set_up;
}

static void
describe_program (void)
{
  char *path = program;
  uintptr_t headers = getauxval (AT_PHDR);
  const uintptr_t permanent[] = { headers, getauxval (AT_BASE), getauxval (AT_SYSINFO_EHDR),
                                  (uintptr_t) getauxval };

  uintptr_t base = headers & -(uintptr_t) GPROF_PAGE;

  /* Started as an argument of the loader, the process's executable is the loader. */
  bool is_known = permanent[1] != 0 && readlink ("/proc/self/exe", path, sizeof program - 1) > 0;
  if (!is_known &&
      !gprof_modules_read_path (base, (const ElfW (Phdr) *) headers, getauxval (AT_PHNUM), path) &&
      realpath (permanent[1] == 0 ? program_invocation_name : (const char *) getauxval (AT_EXECFN), path) ==
          NULL)
    strncpy (path, program_invocation_name, sizeof program - 1);
  gprof_modules_init (path, base, permanent);
}

const char *
gprof_walk_get_program (void)
{
  return program;
}

static void
never_run (void)
{
}

static uintptr_t
find_fiber_return (void)
{
  uintptr_t stack[32];
  ucontext_t fiber = { .uc_stack = { .ss_sp = stack, .ss_size = sizeof stack } };

  makecontext (&fiber, never_run, 0);
  return gprof_arch_get_fiber_return (&fiber);
}

static bool
kernel_trusts_cycles (void)
{
  char name[32];

  gprof_proc_read ("/sys/devices/system/clocksource/clocksource0/current_clocksource", name, sizeof name);
  return strcmp (name, GPROF_ARCH_CLOCK_SOURCE "\n") == 0;
}

/* Each of its tools preloads this library. */
static int
is_valgrind_core (struct dl_phdr_info *module, size_t size, void *unused)
{
  return strstr (module->dlpi_name, "/vgpreload_core-") != NULL;
}

GprofFailure
gprof_walk_set_up (void)
{
  GprofLibunwind api;

  if (gprof_acquire (&is_ready))
    return GPROF_SUCCESS;
  /* It can kill a program for a tick at the end of its stack, reports the walk's reads as the program's
   * errors, and keeps a blocked thread's registers from the kernel. */
  if (dl_iterate_phdr (is_valgrind_core, NULL) != 0)
    return (GprofFailure){ GPROF_MESSAGE ("Cannot record under valgrind; run the program without it"), 0 };
  if (!load_libunwind (&api))
    {
      /* The host must not find our failure in its next dlerror. */
      dlerror ();
      return (GprofFailure){ GPROF_MESSAGE ("Cannot load libunwind; Debian has it in the package libunwind8"),
                             0 };
    }

  gprof_usage_find_unwinder ();

  /* Two threads may have come this far. */
  while (!gprof_unwind_stack_reserve (GPROF_SECOND))
    ;
  if (!gprof_load (&is_ready))
    {
      gprof_libunwind = api;
      gprof_fiber_return = find_fiber_return ();
      gprof_store (&gprof_cycles_are_stable, kernel_trusts_cycles ());
      describe_program ();
      gprof_release (&is_ready, true);
    }
  gprof_unwind_stack_unreserve ();
  return GPROF_SUCCESS;
}
