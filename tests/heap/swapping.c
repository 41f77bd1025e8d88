/* A plugin that frees its host's blocks, and allocates others. */

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

void *swap_in_plugin (void *block);
int finds_itself (void);

/* So that relocating it takes a while, in which another thread may come to patch it. */
static void *(*const volatile many[20000]) (size_t, size_t)
    __attribute__ ((used, section (".data.rel.ro"))) = {
      [0 ... 19999] = (void *(*) (size_t, size_t)) (void (*) (void)) swap_in_plugin
    };

void *
swap_in_plugin (void *block)
{
  free (block);

  void *volatile other = malloc (4096);
  return other;
}

/* Only from this module's own scope. */
int
finds_itself (void)
{
  return dlsym (RTLD_DEFAULT, "swap_in_plugin") != NULL;
}

#ifdef PROTECTS_DATA
static _Alignas(65536) void (*volatile table[65536 / sizeof (void *)]) (void *) = { free };

__attribute__ ((constructor)) static void
protect (void)
{
  if (mprotect ((void *) table, sizeof table, PROT_READ) != 0)
    abort ();
}
#endif

#ifdef ALLOCATES_AT_ONCE
__attribute__ ((constructor)) static void
load (void)
{
  static void *volatile block;

  block = malloc (1);
  (void) block;
}
#endif
