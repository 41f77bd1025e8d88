#pragma once

/* Reads memory that may not be there, without ever faulting. */

#include "gprof-base.h"

/* The smallest page size; on a machine with larger ones, a page is merely checked more than once. */
#define GPROF_PAGE 4096

typedef struct
{
  /* Words from START up to START + SPAN can be read, at their address plus SHIFT. */
  uintptr_t start;
  uintptr_t span;
  uintptr_t shift;
  /* To read what another thread may unmap: /proc/self/mem and two pages to copy into. NULL for our own stack.
   */
  uint8_t *buffer;
  int fd;
} GprofMemory;

/* Sets up reading from the calling thread's stack. */
void gprof_memory_init_own (GprofMemory *self);
bool gprof_memory_move_window (GprofMemory *self, uintptr_t address);

/* Copies from a module that has code on the stack being walked. */
bool gprof_memory_copy_trusted (const GprofMemory *self, void *out, uintptr_t address, size_t length);
/* Copies at most a page from anywhere. */
bool gprof_memory_copy (const GprofMemory *self, void *out, uintptr_t address, size_t length);

/* Where the kernel left the main thread's stack pointer. */
uintptr_t gprof_memory_get_initial_sp (void);

static inline __attribute__ ((no_sanitize ("address", "thread", "undefined"))) bool
gprof_memory_read (GprofMemory *self, uintptr_t address, uintptr_t *word)
{
  if (GPROF_UNLIKELY (address - self->start >= self->span) && !gprof_memory_move_window (self, address))
    return false;
  __builtin_memcpy (word, (void *) (address + self->shift), sizeof *word);
  return true;
}
