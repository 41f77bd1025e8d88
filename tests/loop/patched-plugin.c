/* A module to patch, which calls its host while the loader is still relocating it. */

#include <unistd.h>

void on_relocation (void);
pid_t ask (void);

static pid_t
call_import (void)
{
  return getppid ();
}

static __attribute__ ((used)) pid_t (*resolve (void)) (void)
{
  on_relocation ();
  return call_import;
}

__attribute__ ((visibility ("hidden"), ifunc ("resolve"))) pid_t call_indirectly (void);

pid_t
ask (void)
{
  return call_indirectly ();
}
