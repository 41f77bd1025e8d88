/* The probe “gjs”: has SpiderMonkey keep track of its frames, and saves them at calls that may block. */

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "../recorder/gprof-probes.h"
#include "../recorder/signal/gprof-ring-writer.h"
#include "../recorder/signal/gprof-spidermonkey.h"
#include "gprof-patch.h"

#define GJS "/libgjs.so"
#define ADD_TRACER "_Z24JS_AddExtraGCRootsTracerP9JSContextPFvP8JSTracerPvES3_"
#define DESTROY_CONTEXT "_Z17JS_DestroyContextP9JSContext"
#define ITERATOR "2JS22ProfilingFrameIterator"

/* Saving takes several times as long as a short call, so only so many calls of each C function do it: its
 * first ones, and those after it has been seen to block. */
#define N_FIRST_SAVES 16
#define N_SAVES_AFTER_WAIT 64

typedef struct
{
  uint32_t category;
  uint32_t index;
  const char *label;
} Category;

static struct
{
  const char *(*get_version) (void);
  void *(*get_current) (void);
  void *(*get_context) (void *gjs);
  void *(*get_profiler) (void *gjs);
  void (*call) (void *interface, void *function, void *result, void **arguments);
} gjs;

static struct
{
  const char *(*get_version) (void);
  bool (*add_tracer) (void *context, void *function, void *data);
  void (*destroy_context) (void *context);
  void *(*get_runtime) (void *context);
  bool (*is_on_this_thread) (void *runtime);
  int (*get_heap_state) (void);
  const Category *(*get_category) (uint32_t number);
  void (*set_stack) (void *context, GprofProfilingStack *stack);
  void (*enable_stack) (void *context, bool is_enabled);
} engine;

static GprofSpiderMonkey *const reader = &gprof_spidermonkey;

static _Atomic bool is_found;
static _Atomic bool is_unknown;
static _Atomic bool is_installed;
static void *_Atomic ended_context;

/* By a hash of the function: how many calls have saved their frames, less those that a wait has granted. */
static _Atomic int8_t n_saves[4096];
static _Atomic int8_t *_Atomic last_called;

static void
report_unavailable (const char *reason)
{
  gprof_probe_report (GPROF_PROBE_GJS, GPROF_PROBE_STATE_UNAVAILABLE, reason);
}

static bool
is_on_context_thread (void)
{
  return pthread_equal (gprof_load (&reader->thread), pthread_self ());
}

static void
read_stack (const GprofWalk *walk, GprofScriptStack *stack, void *scratch)
{
  if (!gprof_probe_is_active (GPROF_PROBE_GJS))
    return;

  if (walk->tid == 0 && is_on_context_thread ())
    gprof_spidermonkey_read_own (walk, stack, scratch);
  else if (walk->tid != 0 && walk->tid == gprof_load (&reader->tid))
    {
      _Atomic int8_t *count = gprof_load (&last_called);

      gprof_spidermonkey_read_blocked (walk, stack, scratch);
      if (count != NULL)
        gprof_store (count, N_FIRST_SAVES - N_SAVES_AFTER_WAIT);
    }
}

static __attribute__ ((noinline)) void
call_with_frames_saved (void *interface, void *function, void *result, void **arguments)
{
  int saved_errno = errno;
  GprofSavedFrames saved;

  saved.outer = gprof_load (&reader->saved);
  if (gprof_spidermonkey_save (&saved, GPROF_CALLER ()))
    gprof_release (&reader->saved, &saved);
  errno = saved_errno;
  gjs.call (interface, function, result, arguments);
  gprof_release (&reader->saved, saved.outer);
}

/* GJS makes each introspected call through this. */
static void
call (void *interface, void *function, void *result, void **arguments)
{
  if (gprof_probe_is_active (GPROF_PROBE_GJS))
    {
      _Atomic int8_t *count = &n_saves[(uintptr_t) function / 16 % GPROF_LENGTH (n_saves)];

      gprof_store (&last_called, count);
      if (GPROF_UNLIKELY (gprof_load (count) < N_FIRST_SAVES) && is_on_context_thread ())
        {
          gprof_store (count, gprof_load (count) + 1);
          call_with_frames_saved (interface, function, result, arguments);
          return;
        }
    }
  gjs.call (interface, function, result, arguments);
}

/* Has the current context keep its profiling stack, if this is the thread for that and a safe moment. */
static void
follow_context (void)
{
  if (!gprof_probe_is_active (GPROF_PROBE_GJS) || !gprof_acquire (&is_installed) ||
      gprof_load (&reader->tid) != 0)
    return;

  void *current = gjs.get_current (), *context = current != NULL ? gjs.get_context (current) : NULL;
  if (context == NULL || context == gprof_load (&ended_context) ||
      !engine.is_on_this_thread (engine.get_runtime (context)) || engine.get_heap_state () != 0)
    return;

  /* An engine has one such stack, and crashes if it is exchanged under running scripts. GJS makes its
   * profiler with the context or never, and only when asked to. */
  if (gjs.get_profiler (current) != NULL)
    {
      report_unavailable (GPROF_MESSAGE ("GJS’s own profiler is switched on"));
      return;
    }
  if (!atomic_compare_exchange_strong (&reader->tid, &(int32_t){ 0 }, gettid ()))
    return;

  engine.set_stack (context, &reader->stack);
  engine.enable_stack (context, true);
  atomic_store (&reader->thread, pthread_self ());
  atomic_store (&reader->context, context);
  gprof_probe_report (GPROF_PROBE_GJS, GPROF_PROBE_STATE_ON, NULL);
}

/* GJS calls this when it has set up a context, before any script. */
static bool
add_tracer (void *context, void *function, void *data)
{
  atomic_compare_exchange_strong (&ended_context, &(void *){ context }, NULL);
  follow_context ();
  return engine.add_tracer (context, function, data);
}

static void
destroy_context (void *context)
{
  bool is_followed = context == atomic_load (&reader->context);

  atomic_store (&ended_context, context);
  if (is_followed)
    {
      atomic_store (&reader->context, NULL);
      atomic_store (&reader->thread, 0);
    }
  engine.destroy_context (context);
  if (is_followed)
    atomic_store (&reader->tid, 0);
}

/* Looking a symbol up like this also keeps its library loaded for good. */
#define FIND(function, name) (((function) = dlsym (RTLD_DEFAULT, name)) != NULL)

/* Returns 0 unless the engine in sight is the one that GJS uses. */
static long
find_version (void)
{
  static const char prefix[] = "JavaScript-C";

  if (!FIND (gjs.get_version, "gjs_get_js_version") ||
      !FIND (engine.get_version, "_Z27JS_GetImplementationVersionv") ||
      gjs.get_version () != engine.get_version () ||
      strncmp (engine.get_version (), prefix, sizeof prefix - 1) != 0)
    return 0;
  return strtol (engine.get_version () + sizeof prefix - 1, NULL, 10);
}

static bool
find_functions (long version)
{
  gjs.call = dlvsym (RTLD_DEFAULT, "ffi_call", "LIBFFI_BASE_8.0");
  return (gjs.call != NULL || FIND (gjs.call, "ffi_call")) &&
         FIND (gjs.get_context, "gjs_context_get_native_context") &&
         FIND (gjs.get_profiler, "gjs_context_get_profiler") && FIND (engine.add_tracer, ADD_TRACER) &&
         FIND (engine.destroy_context, DESTROY_CONTEXT) &&
         FIND (engine.get_runtime, "_Z13JS_GetRuntimeP9JSContext") &&
         FIND (engine.is_on_this_thread, "_ZN2js29CurrentThreadCanAccessRuntimeEPK9JSRuntime") &&
         FIND (engine.get_heap_state, "_ZN2JS16RuntimeHeapStateEv") &&
         FIND (engine.get_category, "_ZN2JS28GetProfilingCategoryPairInfoENS_21ProfilingCategoryPairE") &&
         FIND (engine.set_stack, "_ZN2js24SetContextProfilingStackEP9JSContextP14ProfilingStack") &&
         FIND (engine.enable_stack, "_ZN2js27EnableContextProfilingStackEP9JSContextb") &&
         FIND (reader->is_profiling, "_ZN2JS28IsProfilingEnabledForContextEP9JSContext") &&
         FIND (reader->begin_iterator,
               "_ZN" ITERATOR "C1EP9JSContextRKNS0_13RegisterStateERKN7mozilla5MaybeImEE") &&
         FIND (reader->advance_iterator, "_ZN" ITERATOR "ppEv") &&
         FIND (reader->end_iterator, "_ZN" ITERATOR "D1Ev") &&
         FIND (reader->is_wasm, "_ZNK" ITERATOR "6isWasmEv") &&
         FIND (reader->get_address, "_ZNK" ITERATOR "12stackAddressEv") &&
         FIND (reader->extract_frames, "_ZNK" ITERATOR "12extractStackEPNS0_5FrameEjj") &&
         (version > 102 || FIND (reader->get_entry_registers, "_ZNK" ITERATOR "20getCppEntryRegistersEv"));
}

/* The categories are numbered anew in each version. All versions have more than are searched here. */
static bool
find_collecting_category (void)
{
  for (uint32_t number = 0; number < 32; number++)
    if (strcmp (engine.get_category (number)->label, "Minor GC") == 0)
      {
        reader->first_collecting_category = number;
        return true;
      }
  return false;
}

static bool
install (void)
{
  long version = find_version ();

  if ((version != 102 && version != 115 && version != 128 && version != 140) || !find_functions (version) ||
      !find_collecting_category () || !gprof_patch_import (GJS, DESTROY_CONTEXT, destroy_context) ||
      !gprof_patch_import (GJS, "ffi_call", call) || !gprof_patch_import (GJS, ADD_TRACER, add_tracer))
    return false;
  reader->omits_resumed = version < 128;
  gprof_script_set_reader (GPROF_SCRIPT_JAVASCRIPT, read_stack);
  gprof_release (&is_installed, true);
  return true;
}

static void
start (void *unused)
{
  void *get_current = dlsym (RTLD_DEFAULT, "gjs_context_get_current");

  if (get_current == NULL)
    report_unavailable (GPROF_MESSAGE ("the program has no GJS"));
  else if (!atomic_exchange (&is_found, true))
    {
      gjs.get_current = get_current;
      atomic_store (&is_unknown, !install ());
      report_unavailable (atomic_load (&is_unknown)
                              ? GPROF_MESSAGE ("it needs GJS with SpiderMonkey 102, 115, 128 or 140")
                              : GPROF_MESSAGE ("no script has run"));
    }
  dlerror ();
  if (atomic_load (&is_unknown))
    gprof_ring_warn (GPROF_WARNING_UNKNOWN_INTERPRETER);
  /* On any other thread, the context could be freed while we look at it. */
  if (gettid () == getpid ())
    follow_context ();
}

static void
update (void *unused)
{
  follow_context ();
}

const GprofProbe gprof_probe_gjs = { { [GPROF_HOOK_START] = start, [GPROF_HOOK_UPDATE] = update } };
