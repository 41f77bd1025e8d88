/* Preloaded, this aborts the process on any allocation or lock while the recorder's handler runs, whichever
 * library makes it. The one exception is the mutex of libunwind's own pool, and only while nobody holds it.
 */

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NEXT(name)                                                                                           \
  ({                                                                                                         \
    static __typeof__ (name) *_Atomic next;                                                                  \
    if (next == NULL)                                                                                        \
      next = dlsym (RTLD_NEXT, #name);                                                                       \
    atomic_load (&next);                                                                                     \
  })

#define FORBID(type, name, real, parameters, arguments)                                                      \
  type name parameters                                                                                       \
  {                                                                                                          \
    forbid (#name);                                                                                          \
    return real arguments; /* NOLINT(bugprone-macro-parentheses) */                                          \
  }

/* dlsym may allocate, so these cannot be found with it. */
extern __typeof__ (malloc) __libc_malloc;
extern __typeof__ (calloc) __libc_calloc;
extern __typeof__ (realloc) __libc_realloc;
extern __typeof__ (memalign) __libc_memalign;
extern __typeof__ (free) __libc_free;

static __thread __attribute__ ((tls_model ("initial-exec"))) volatile int depth;
static void (*_Atomic handler) (int number, siginfo_t *info, void *context);

static void
forbid (const char *name)
{
  static const char complaint[] = " at signal time\n";

  if (depth == 0)
    return;
  depth = 0;
  if (write (STDERR_FILENO, name, strlen (name)) < 0 ||
      write (STDERR_FILENO, complaint, strlen (complaint)) < 0)
    _exit (1);
  abort ();
}

static bool
is_in (void *address, const char *library)
{
  struct dl_find_object object;

  return _dl_find_object (address, &object) == 0 && strstr (object.dlfo_link_map->l_name, library) != NULL;
}

static void
run_handler (int number, siginfo_t *info, void *context)
{
  depth++;
  handler (number, info, context);
  depth--;
}

int
sigaction (int number, const struct sigaction *action, struct sigaction *old)
{
  struct sigaction wrapped;

  if (action != NULL && is_in (action->sa_sigaction, "libgprof-recorder"))
    {
      handler = action->sa_sigaction;
      wrapped = *action;
      wrapped.sa_sigaction = run_handler;
      action = &wrapped;
    }

  int result = NEXT (sigaction) (number, action, old);
  if (result == 0 && old != NULL && old->sa_sigaction == run_handler)
    old->sa_sigaction = handler;
  return result;
}

int
pthread_mutex_lock (pthread_mutex_t *mutex)
{
  if (depth > 0 && is_in (mutex, "/libunwind") && pthread_mutex_trylock (mutex) == 0)
    return 0;
  forbid (__func__);
  return NEXT (pthread_mutex_lock) (mutex);
}

void
free (void *memory)
{
  forbid (__func__);
  __libc_free (memory);
}

/* clang-format off */
FORBID (void *, malloc, __libc_malloc, (size_t size), (size))
FORBID (void *, calloc, __libc_calloc, (size_t count, size_t size), (count, size))
FORBID (void *, realloc, __libc_realloc, (void *memory, size_t size), (memory, size))
FORBID (void *, memalign, __libc_memalign, (size_t alignment, size_t size), (alignment, size))
FORBID (void *, aligned_alloc, __libc_memalign, (size_t alignment, size_t size), (alignment, size))
FORBID (int, posix_memalign, NEXT (posix_memalign), (void **out, size_t alignment, size_t size), (out, alignment, size))
/* With meson's 64-bit offsets this one is mmap64; the other name follows. */
FORBID (void *, mmap, NEXT (mmap64), (void *at, size_t size, int access, int flags, int fd, off_t offset),
        (at, size, access, flags, fd, offset))
FORBID (int, munmap, NEXT (munmap), (void *at, size_t size), (at, size))
FORBID (int, pthread_rwlock_rdlock, NEXT (pthread_rwlock_rdlock), (pthread_rwlock_t *lock), (lock))
FORBID (int, pthread_rwlock_wrlock, NEXT (pthread_rwlock_wrlock), (pthread_rwlock_t *lock), (lock))
FORBID (int, pthread_spin_lock, NEXT (pthread_spin_lock), (pthread_spinlock_t *lock), (lock))
FORBID (int, pthread_once, NEXT (pthread_once), (pthread_once_t *once, void (*function) (void)), (once, function))
FORBID (int, sem_wait, NEXT (sem_wait), (sem_t *semaphore), (semaphore))
FORBID (int, dladdr, NEXT (dladdr), (const void *address, Dl_info *info), (address, info))
FORBID (int, dl_iterate_phdr, NEXT (dl_iterate_phdr),
        (int (*function) (struct dl_phdr_info *, size_t, void *), void *data), (function, data))
/* clang-format on */

extern __typeof__ (mmap) plain_mmap __asm__("mmap") __attribute__ ((alias ("mmap64"), nothrow, leaf));
