/* The recorder looks clock_gettime up in libc itself. Linked with this, it finds a test's stand-in instead.
 */

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

__attribute__ ((visibility ("default"))) void *
dlopen (const char *file, int mode)
{
  __typeof__ (dlopen) *real = dlsym (RTLD_NEXT, "dlopen");

  return real (file != NULL && strcmp (file, LIBC_SO) == 0 ? NULL : file, mode);
}
