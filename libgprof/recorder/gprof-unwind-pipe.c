/* Closes the pipe that libunwind opens as it initialises. */

#include "gprof-unwind-pipe.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

/* Another thread may be making its own first start. */
static int
peek (const int *place)
{
  return __atomic_load_n (place, __ATOMIC_RELAXED);
}

/* The library does not export the variable, which holds -1 twice until then. Only from it can we tell its
 * pipe from one that another thread opens meanwhile. */
GprofUnwindPipe
gprof_unwind_pipe_expect (void *function)
{
  struct dl_find_object library;
  GprofUnwindPipe self = { 0 };

  if (_dl_find_object (function, &library) != 0)
    return self;

  const ElfW (Ehdr) *header = library.dlfo_map_start;
  const ElfW (Phdr) *segment = (const void *) ((const char *) header + header->e_phoff);
  for (unsigned i = 0; i < header->e_phnum; i++, segment++)
    {
      int *data = (int *) (library.dlfo_link_map->l_addr + segment->p_vaddr);
      size_t length =
          segment->p_type == PT_LOAD && (segment->p_flags & PF_W) != 0 ? segment->p_filesz / sizeof *data : 0;

      for (size_t j = 0; j + 1 < length && self.n_places < GPROF_LENGTH (self.places); j++)
        if (peek (&data[j]) == -1 && peek (&data[j + 1]) == -1)
          self.places[self.n_places++] = &data[j];
    }
  return self;
}

static bool
is_one_pipe (const int *place)
{
  const int ends[] = { peek (&place[0]), peek (&place[1]) };
  struct stat first, second;

  return ends[0] != ends[1] && fstat (ends[0], &first) == 0 && fstat (ends[1], &second) == 0 &&
         S_ISFIFO (first.st_mode) && first.st_ino == second.st_ino;
}

/* Through libc, which opened it: a sanitizer that misses the close takes the number's next user for a race.
 */
void
gprof_unwind_pipe_close (const GprofUnwindPipe *self)
{
  int cancel_state;

  pthread_setcancelstate (PTHREAD_CANCEL_DISABLE, &cancel_state);
  /* Should the host use the library too, it opens another when it finds -1. */
  for (unsigned i = 0; i < self->n_places; i++)
    if (is_one_pipe (self->places[i]))
      for (unsigned end = 0; end < 2; end++)
        close (__atomic_exchange_n (&self->places[i][end], -1, __ATOMIC_SEQ_CST));
  pthread_setcancelstate (cancel_state, NULL);
}
