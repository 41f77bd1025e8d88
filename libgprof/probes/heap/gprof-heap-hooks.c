/* Stands in for the allocator's functions, and for those through which GObject gets its instances. Each
 * passes its call on unchanged, and as a tail call unless it has to see the block. */

#include "gprof-heap-hooks.h"

#include <stdlib.h>

#include "../gprof-patch.h"
#include "gprof-heap-blocks.h"
#include "gprof-heap-classes.h"
#include "gprof-heap-objects.h"
#include "libgprof/recorder/gprof-probes.h"

#define GOBJECT "/libgobject-2.0.so"
#define LAST_GLIB_WITH_SLICES 75

/* clang-format off */
enum { FREE, FREE_SIZED, MALLOC, CALLOC, REALLOC, REALLOCARRAY, MEMALIGN, ALIGNED_ALLOC, POSIX_MEMALIGN, N_ALLOCATOR };
enum { G_FREE, G_FREE_SIZED, G_SLICE_FREE1, G_MALLOC0, G_SLICE_ALLOC0, N_GLIB };
/* clang-format on */

static GprofRedirect allocator[N_ALLOCATOR], glib[N_GLIB], loader;
static struct
{
  _Atomic uintptr_t start;
  _Atomic size_t size;
} create_instance;
static void (*before_dlsym) (void);
static const char no_gobject[] =
    GPROF_MESSAGE ("no objects are counted, as the process has no GObject library");

/* The function that HOOK stands in for. */
#define NEXT(redirect, hook) ((__typeof__ (hook) *) (redirect).definition)
/* Apart from the hooks, so that those need no frame. They take the place of the hook's own on the stack. */
#define SLOW_PATH static __attribute__ ((noinline))

/* On overflow the call fails, and has no block. */
static inline size_t
multiply (size_t count, size_t size)
{
  size_t product;

  return __builtin_mul_overflow (count, size, &product) ? 0 : product;
}

#define NOTE(block, size) note (block, size, GPROF_CALLER ())

static void *
note (void *block, size_t size, GprofRegisters caller)
{
  gprof_heap_note_block (block, size, &caller);
  return block;
}

SLOW_PATH void
forget_and_free (void *block)
{
  gprof_heap_forget_block (block);
  NEXT (allocator[FREE], forget_and_free) (block);
}

static void
hook_free (void *block)
{
  if (gprof_heap_is_bucket_used (GPROF_HEAP_BLOCKS, block))
    forget_and_free (block);
  else
    NEXT (allocator[FREE], hook_free) (block);
}

static void
hook_free_sized (void *block, size_t size)
{
  if (gprof_heap_is_bucket_used (GPROF_HEAP_BLOCKS, block))
    gprof_heap_forget_block (block);
  NEXT (allocator[FREE_SIZED], hook_free_sized) (block, size);
}

SLOW_PATH void *
sample_malloc (size_t size)
{
  return NOTE (NEXT (allocator[MALLOC], sample_malloc) (size), size);
}

static void *
hook_malloc (size_t size)
{
  return gprof_heap_skips (size) ? NEXT (allocator[MALLOC], hook_malloc) (size) : sample_malloc (size);
}

SLOW_PATH void *
sample_calloc (size_t count, size_t size)
{
  return NOTE (NEXT (allocator[CALLOC], sample_calloc) (count, size), multiply (count, size));
}

static void *
hook_calloc (size_t count, size_t size)
{
  return gprof_heap_skips (multiply (count, size)) ? NEXT (allocator[CALLOC], hook_calloc) (count, size)
                                                   : sample_calloc (count, size);
}

SLOW_PATH void *
sample_realloc (void *block, size_t size)
{
  return NOTE (NEXT (allocator[REALLOC], sample_realloc) (block, size), size);
}

/* It counts as a free and an allocation. */
static void *
hook_realloc (void *block, size_t size)
{
  if (gprof_heap_is_bucket_used (GPROF_HEAP_BLOCKS, block))
    gprof_heap_forget_block (block);
  return gprof_heap_skips (size) ? NEXT (allocator[REALLOC], hook_realloc) (block, size)
                                 : sample_realloc (block, size);
}

/* Some allocators' own goes through the import of realloc, and some do not. */
static void *
hook_reallocarray (void *block, size_t count, size_t size)
{
  size_t product;

  return __builtin_mul_overflow (count, size, &product)
             ? NEXT (allocator[REALLOCARRAY], hook_reallocarray) (block, count, size)
             : hook_realloc (block, product);
}

SLOW_PATH void *
sample_aligned (size_t alignment, size_t size, void *(*next) (size_t alignment, size_t size))
{
  return NOTE (next (alignment, size), size);
}

static void *
hook_memalign (size_t alignment, size_t size)
{
  __typeof__ (hook_memalign) *next = allocator[MEMALIGN].definition;

  return gprof_heap_skips (size) ? next (alignment, size) : sample_aligned (alignment, size, next);
}

static void *
hook_aligned_alloc (size_t alignment, size_t size)
{
  __typeof__ (hook_aligned_alloc) *next = allocator[ALIGNED_ALLOC].definition;

  return gprof_heap_skips (size) ? next (alignment, size) : sample_aligned (alignment, size, next);
}

SLOW_PATH int
sample_posix_memalign (void **block, size_t alignment, size_t size)
{
  int error = NEXT (allocator[POSIX_MEMALIGN], sample_posix_memalign) (block, alignment, size);

  NOTE (error == 0 ? *block : NULL, size);
  return error;
}

static int
hook_posix_memalign (void **block, size_t alignment, size_t size)
{
  return gprof_heap_skips (size)
             ? NEXT (allocator[POSIX_MEMALIGN], hook_posix_memalign) (block, alignment, size)
             : sample_posix_memalign (block, alignment, size);
}

static void
hook_g_free (void *block)
{
  if (gprof_heap_is_bucket_used (GPROF_HEAP_OBJECTS, block))
    gprof_heap_forget_object (block);
  NEXT (glib[G_FREE], hook_g_free) (block);
}

static void
hook_g_free_sized (void *block, size_t size)
{
  if (gprof_heap_is_bucket_used (GPROF_HEAP_OBJECTS, block))
    gprof_heap_forget_object (block);
  NEXT (glib[G_FREE_SIZED], hook_g_free_sized) (block, size);
}

static void
hook_g_slice_free1 (size_t size, void *block)
{
  if (gprof_heap_is_bucket_used (GPROF_HEAP_OBJECTS, block))
    gprof_heap_forget_object (block);
  NEXT (glib[G_SLICE_FREE1], hook_g_slice_free1) (size, block);
}

static inline bool
is_for_instance (uintptr_t return_address)
{
  size_t size = gprof_acquire (&create_instance.size);

  return gprof_arch_strip_return (return_address) - gprof_load (&create_instance.start) < size;
}

SLOW_PATH void *
allocate_instance (size_t size, void *(*next) (size_t size), uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
  void *block = next (size);

  gprof_heap_note_object (block, size, &(GprofRegisters){ pc, sp, fp });
  return block;
}

static inline __attribute__ ((always_inline)) void *
allocate_for_gobject (size_t size, void *(*next) (size_t size), GprofRegisters caller)
{
  return is_for_instance (caller.pc) && gprof_probe_is_active (GPROF_PROBE_HEAP)
             ? allocate_instance (size, next, caller.pc, caller.sp, caller.fp)
             : next (size);
}

static void *
hook_g_malloc0 (size_t size)
{
  return allocate_for_gobject (size, glib[G_MALLOC0].definition, GPROF_CALLER ());
}

static void *
hook_g_slice_alloc0 (size_t size)
{
  return allocate_for_gobject (size, glib[G_SLICE_ALLOC0].definition, GPROF_CALLER ());
}

static void *
hook_dlsym (void *handle, const char *symbol)
{
  before_dlsym ();
  return NEXT (loader, hook_dlsym) (handle, symbol);
}

static GprofRedirect allocator[N_ALLOCATOR] = {
  [FREE] = { "free", hook_free },
  [FREE_SIZED] = { "free_sized", hook_free_sized },
  [MALLOC] = { "malloc", hook_malloc },
  [CALLOC] = { "calloc", hook_calloc },
  [REALLOC] = { "realloc", hook_realloc },
  [REALLOCARRAY] = { "reallocarray", hook_reallocarray },
  [MEMALIGN] = { "memalign", hook_memalign },
  [ALIGNED_ALLOC] = { "aligned_alloc", hook_aligned_alloc },
  [POSIX_MEMALIGN] = { "posix_memalign", hook_posix_memalign },
};
static GprofRedirect glib[N_GLIB] = {
  [G_FREE] = { "g_free", hook_g_free },
  [G_FREE_SIZED] = { "g_free_sized", hook_g_free_sized },
  [G_SLICE_FREE1] = { "g_slice_free1", hook_g_slice_free1 },
  [G_MALLOC0] = { "g_malloc0", hook_g_malloc0 },
  [G_SLICE_ALLOC0] = { "g_slice_alloc0", hook_g_slice_alloc0 },
};
static GprofRedirect loader = { "dlsym", hook_dlsym };

static void
find_definitions (GprofRedirect *redirects, size_t n_redirects)
{
  for (size_t i = 0; i < n_redirects; i++)
    redirects[i].definition = gprof_patch_find_definition (redirects[i].symbol).address;
}

/* Returns why blocks cannot be sampled, or NULL. */
static const char *
find_allocator (uint32_t *flags)
{
  const char *module = gprof_patch_find_definition ("free").module;

  find_definitions (allocator, N_ALLOCATOR);
  if (module == NULL || allocator[MALLOC].definition == NULL || allocator[REALLOC].definition == NULL)
    return GPROF_MESSAGE ("no allocations are sampled, as the allocator was not found");
  if (strstr (module, "/libc.so") == NULL)
    *flags |= GPROF_HEAP_OTHER_ALLOCATOR;
  return *module == '\0'
             ? GPROF_MESSAGE ("no allocations are sampled, as the allocator is part of the program")
             : NULL;
}

static bool
uses_slices (void)
{
  const unsigned *minor_version = gprof_patch_find_definition ("glib_minor_version").address;
  const char *options = getenv ("G_SLICE");

  return minor_version != NULL && *minor_version <= LAST_GLIB_WITH_SLICES &&
         strstr (options ?: "", "always-malloc") == NULL;
}

/* Returns why objects cannot be counted, or NULL. Calls nothing of GLib's, which may not be initialised. */
static const char *
hook_gobject (void)
{
  GprofDefinition create = gprof_patch_find_definition ("g_type_create_instance");
  GprofRedirection redirection = { GOBJECT, glib, N_GLIB };

  if (create.address == NULL)
    return no_gobject;
  find_definitions (glib, N_GLIB);
  gprof_type_functions = (GprofTypeFunctions){ gprof_patch_find_definition ("g_type_name").address,
                                               gprof_patch_find_definition ("g_type_class_peek").address,
                                               gprof_patch_find_definition ("g_type_test_flags").address };
  if (gprof_type_functions.type_name == NULL || gprof_type_functions.type_class_peek == NULL ||
      gprof_type_functions.type_test_flags == NULL || glib[G_FREE].definition == NULL ||
      !gprof_patch_redirect (&redirection))
    return no_gobject;
  if (redirection.n_redirected != 1)
    return GPROF_MESSAGE ("no objects are counted, as GObject’s imports cannot be changed");

  /* Only now is each release seen. */
  gprof_store (&create_instance.start, (uintptr_t) create.address);
  gprof_release (&create_instance.size, create.size);
  return NULL;
}

bool
gprof_heap_hooks_install (GprofHeapHooks *hooks)
{
  static GprofRedirection allocators = { "", allocator, N_ALLOCATOR }, loaders = { "", &loader, 1 };
  static bool has_searched;

  if (!has_searched)
    {
      hooks->no_blocks = find_allocator (&hooks->flags);
      hooks->no_objects = no_gobject;
      has_searched = true;
    }

  bool has_new_module = hooks->no_blocks == NULL && gprof_patch_redirect (&allocators);
  if (has_new_module)
    gprof_release (&gprof_heap_sees_frees, true);
  if (!gprof_patch_redirect (&loaders) && !has_new_module)
    return false;
  if (hooks->no_objects == no_gobject)
    {
      hooks->no_objects = hook_gobject ();
      hooks->flags |= uses_slices () ? GPROF_HEAP_HAS_SLICES : 0;
    }
  hooks->flags |= (hooks->no_objects == NULL ? GPROF_HEAP_HAS_OBJECTS : 0) |
                  (allocators.n_refused > 0 ? GPROF_HEAP_MODULES_LEFT_OUT : 0);
  return true;
}

static void
do_nothing (void)
{
}

static void *
get_return_address (void *handle, const char *symbol)
{
  return __builtin_return_address (0);
}

static __attribute__ ((noinline)) uintptr_t
call_on_trial (void *(*volatile function) (void *, const char *) )
{
  void *volatile address = function (NULL, NULL);

  return gprof_arch_strip_return ((uintptr_t) address);
}

void
gprof_heap_hooks_watch_loader (void (*function) (void))
{
  before_dlsym = do_nothing;
  loader.definition = get_return_address;

  /* dlsym() searches the scope of whoever called it, and so must not see us. */
  bool is_tail_call = call_on_trial (hook_dlsym) == call_on_trial (get_return_address);
  before_dlsym = function;
  loader.definition = is_tail_call ? gprof_patch_find_definition ("dlsym").address : NULL;
}
