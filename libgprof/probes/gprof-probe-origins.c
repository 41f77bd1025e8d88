/* Sees each source being created. They all come from g_source_new(), which GLib also calls from inside, where
 * no import can be replaced. But that calls g_malloc0(), which calls the imported calloc(). This links with
 * the recorder, so that it sees the sources that a guest makes before its loop runs. */

#include "gprof-probe-origins.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#include "../recorder/gprof-probes.h"
#include "../recorder/gprof-sources.h"
#include "gprof-patch.h"

#define SOURCE_SIZE (sizeof (GprofSource) + sizeof (void *))
/* How far up the stack g_malloc0() may keep its return address. */
#define MAX_WORDS 16

typedef struct
{
  uintptr_t start;
  uintptr_t size;
} Code;

static void *glib;
static Code source_new;
static const GprofSource *(*get_current_source) (void);
/* Whatever GLib called before, so each block still comes from the allocator that will free it. */
static void *(*next_calloc) (size_t count, size_t size);

/* Where calloc() returns to in g_malloc0(), and which word of the stack then holds the next return address.
 */
static _Atomic uintptr_t malloc0_return;
static unsigned caller_word;

static GPROF_THREAD_LOCAL uintptr_t trial_sp;
static _Atomic bool is_installed;

GPROF_THREAD_LOCAL const GprofOrigin *gprof_running_task;

void
gprof_probe_origins_note (const void *object, const char *kind, const GprofRegisters *caller)
{
  int saved_errno = errno;

  /* The address may have been another's. */
  if (!gprof_probe_is_active (GPROF_PROBE_ORIGINS))
    gprof_origins_remove (object);
  else
    {
      GprofOrigin cause;

      gprof_origins_add (object, kind, caller,
                         gprof_probe_origins_find_dispatched (&cause) != NULL ? &cause : gprof_running_task);
    }
  errno = saved_errno;
}

const void *
gprof_probe_origins_find_dispatched (GprofOrigin *origin)
{
  const GprofSource *source = get_current_source ();

  if (source != NULL)
    gprof_origins_find (source, source->source_funcs, origin);
  return source;
}

static __attribute__ ((noinline)) void *
allocate_source (size_t count, size_t size, uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
  void *source = next_calloc (count, size);

  if (source != NULL)
    gprof_probe_origins_note (source, NULL, &(GprofRegisters){ pc, sp, fp });
  return source;
}

static inline bool
is_in_source_new (uintptr_t address)
{
  return gprof_arch_strip_return (address) - source_new.start < source_new.size;
}

static uintptr_t trial_return;

static __attribute__ ((noinline, no_sanitize ("address"))) void
calibrate (uintptr_t pc, const uintptr_t *sp)
{
  for (unsigned i = 0; i < MAX_WORDS && (uintptr_t) &sp[i] < trial_sp; i++)
    if (gprof_arch_strip_return (sp[i]) == trial_return)
      {
        caller_word = i;
        gprof_release (&malloc0_return, pc);
      }
}

static __attribute__ ((no_sanitize ("address"))) void *
calloc_stand_in (size_t count, size_t size)
{
  GprofRegisters caller = GPROF_CALLER ();
  /* With link-time optimisation, g_malloc0() may be inlined. */
  uintptr_t site =
      caller.pc == gprof_acquire (&malloc0_return) ? ((uintptr_t *) caller.sp)[caller_word] : caller.pc;

  if (GPROF_UNLIKELY (is_in_source_new (site) && count * size >= SOURCE_SIZE))
    return allocate_source (count, size, caller.pc, caller.sp, caller.fp);
  if (GPROF_UNLIKELY (trial_sp != 0))
    calibrate (caller.pc, (const uintptr_t *) caller.sp);
  return next_calloc (count, size);
}

static void *
note_return (size_t size)
{
  trial_return = gprof_arch_strip_return ((uintptr_t) __builtin_return_address (0));
  return NULL;
}

/* Each FUNCTION returns to the same address. */
static __attribute__ ((noinline)) void
call_on_trial (void *(*volatile function) (size_t), void (*release) (void *))
{
  trial_sp = (uintptr_t) __builtin_dwarf_cfa ();
  void *block = function (1);
  trial_sp = 0;
  release (block);
}

/* Calls nothing that has state, as GLib may not be initialised yet. Returns why it failed, or NULL. */
static const char *
install (void)
{
  void *(*malloc0) (size_t) = dlsym (glib, "g_malloc0");
  void (*release) (void *) = dlsym (glib, "g_free");
  const ElfW (Sym) *symbol = NULL;
  Dl_info info;

  get_current_source = dlsym (glib, "g_main_current_source");
  if (malloc0 == NULL || release == NULL || get_current_source == NULL ||
      dladdr1 (dlsym (glib, "g_source_new"), &info, (void **) &symbol, RTLD_DL_SYMENT) == 0 || symbol == NULL)
    return GPROF_MESSAGE ("GLib lacks a function that it needs");
  source_new = (Code){ (uintptr_t) info.dli_saddr, symbol->st_size };

  call_on_trial (note_return, release);
  /* A lazy import is bound by its first call. */
  call_on_trial (malloc0, release);
  if (!gprof_patch_wrap_import (info.dli_fname, "calloc", calloc_stand_in, &next_calloc))
    return GPROF_MESSAGE ("GLib’s import of calloc cannot be changed");
  call_on_trial (malloc0, release);
  return gprof_load (&malloc0_return) == 0 ? GPROF_MESSAGE ("GLib does not allocate through calloc") : NULL;
}

/* A dormant application runs this. As cold code it lies at the start of the library, with the rest of that.
 */
static __attribute__ ((cold)) void
attach (void *context)
{
  static _Atomic bool is_claimed;

  if (!gprof_probe_is_active (GPROF_PROBE_ORIGINS))
    return;
  if (!gprof_load (&is_claimed))
    {
      void *library = gprof_patch_open_loaded ("/libglib-2.0.so");

      if (library == NULL || atomic_exchange (&is_claimed, true))
        return;
      glib = library;

      const char *fault = install ();
      if (fault != NULL)
        gprof_probe_report (GPROF_PROBE_ORIGINS, GPROF_PROBE_STATE_UNAVAILABLE, fault);
      gprof_release (&is_installed, fault == NULL);
    }
  if (gprof_acquire (&is_installed))
    gprof_tasks_install ();
}

/* Whether a source that GLib's FUNCTION makes is seen. */
static bool
sees_source_of (const char *function)
{
  void *(*create) (unsigned interval) = dlsym (glib, function);
  void (*unref) (void *source) = dlsym (glib, "g_source_unref");
  int64_t before = gprof_events_new_flow ();
  void *source = create (0);
  GprofOrigin origin;

  gprof_origins_find (source, NULL, &origin);
  unref (source);
  return origin.links[0].flow > before;
}

static void
update (void *context)
{
  static unsigned n_updates;
  static bool is_verified;

  /* GIO may be loaded at any time, and the search for it is not free. */
  if (n_updates++ % 256 == 0)
    attach (context);
  if (!gprof_acquire (&is_installed))
    return;
  gprof_tasks_update ();
  if (is_verified)
    return;

  bool works = sees_source_of ("g_timeout_source_new") && sees_source_of ("g_timeout_source_new_seconds");
  /* A pause may have begun meanwhile. */
  is_verified = works || gprof_probe_is_active (GPROF_PROBE_ORIGINS);
  gprof_probe_report (GPROF_PROBE_ORIGINS, works ? GPROF_PROBE_STATE_ON : GPROF_PROBE_STATE_UNAVAILABLE,
                      works ? NULL : GPROF_MESSAGE ("GLib does not create its sources in g_source_new"));
}

const GprofProbe gprof_probe_origins = { { [GPROF_HOOK_ATTACH] = attach, [GPROF_HOOK_UPDATE] = update } };
