/* The probe “python”: finds CPython in the process, checks its layout, and has its frames read. */

#include "gprof-probe-python.h"

#include <dlfcn.h>

#include "../recorder/gprof-observe.h"
#include "../recorder/gprof-probes.h"
#include "../recorder/signal/gprof-ring-writer.h"
#include "gprof-patch.h"
#include "gprof-python-layout.h"

static _Atomic bool is_found;
static _Atomic bool is_unknown;
static void (*free_code) (void *code);

/* Counts while the probe is off too, as what the reader remembers outlasts a recording. */
static void
count_and_free_code (void *code)
{
  atomic_fetch_add (&gprof_python.generation, 1);
  free_code (code);
  atomic_fetch_add (&gprof_python.generation, 1);
}

static void
read_stack (const GprofWalk *walk, GprofScriptStack *stack, void *scratch)
{
  if (gprof_probe_is_active (GPROF_PROBE_PYTHON))
    gprof_python_read_stack (walk, stack, scratch);
}

int32_t
gprof_python_find_gil_holder (const GprofThread *thread)
{
  GprofBlockedCall call;

  if (gprof_load (&gprof_python.awaited_gil) == 0 || !gprof_probe_is_active (GPROF_PROBE_PYTHON) ||
      !gprof_observe_call (thread, &call))
    return 0;

  int32_t holder = gprof_python_read_gil_holder (0, &call);
  return holder != 0 && gprof_thread_find (holder) != NULL && gprof_thread_find (holder) != thread ? holder
                                                                                                   : 0;
}

static uintptr_t
find_symbol (void *library, const char *name)
{
  return (uintptr_t) dlsym (library, name);
}

static bool
copy (void *library, void *out, uintptr_t address, size_t size)
{
  memcpy (out, (const void *) address, size);
  return true;
}

static bool
install (void *library, GprofPythonType *code)
{
  Dl_info module;

  gprof_python.get_thread = dlsym (library, "PyGILState_GetThisThreadState");
  if (gprof_python.get_thread == NULL ||
      !gprof_python_describe (&gprof_python, &(GprofPythonProcess){ find_symbol, copy, library }))
    return false;

  /* The handler will call into it, so it must stay. The program itself cannot be opened, and stays anyway. */
  if (dladdr (gprof_python.get_thread, &module) != 0)
    dlopen (module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  free_code = code->free;
  if (!gprof_patch_pointer (&code->free, count_and_free_code))
    return false;
  gprof_script_set_reader (GPROF_SCRIPT_PYTHON, read_stack);
  return true;
}

static void
look_in (void *library)
{
  GprofPythonType *code = dlsym (library, "PyCode_Type");

  if (code != NULL && !atomic_exchange (&is_found, true))
    atomic_store (&is_unknown, !install (library, code));
  dlerror ();
}

static void
report (void)
{
  if (atomic_load (&is_unknown))
    gprof_ring_warn (GPROF_WARNING_UNKNOWN_INTERPRETER);
  const char *reason = !atomic_load (&is_found) ? GPROF_MESSAGE ("the program has no Python")
                       : atomic_load (&is_unknown)
                           ? GPROF_MESSAGE ("it needs a release of CPython from 3.11 to 3.14, with the GIL")
                           : NULL;
  gprof_probe_report (GPROF_PROBE_PYTHON,
                      reason == NULL ? GPROF_PROBE_STATE_ON : GPROF_PROBE_STATE_UNAVAILABLE, reason);
}

static void
start (void *unused)
{
  if (!atomic_load (&is_found))
    look_in (RTLD_DEFAULT);
  report ();
}

/* An interpreter that is loaded later shows among the modules that stacks have met. Watching those costs one
 * comparison, and takes none of the loader's locks. */
static void
update (void *context)
{
  static uint32_t n_seen = 1;

  for (; !atomic_load (&is_found) && n_seen < gprof_acquire (&gprof_ring->header.n_modules); n_seen++)
    {
      const char *path =
          gprof_ring->strings + (size_t) gprof_ring->modules[n_seen].path * GPROF_STRING_ALIGNMENT;

      if (strstr (path, "/libpython3") == NULL)
        continue;

      void *library = dlopen (path, RTLD_LAZY | RTLD_NOLOAD);
      look_in (library ?: RTLD_DEFAULT);
      if (library != NULL)
        dlclose (library);
      report ();
    }
}

const GprofProbe gprof_probe_python = { { [GPROF_HOOK_START] = start, [GPROF_HOOK_UPDATE] = update } };
