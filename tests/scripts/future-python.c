/* Passes for a CPython that libgprof cannot know, and aborts if it is treated as one that it does. */

#include <stdlib.h>
#include <time.h>

void *PyGILState_GetThisThreadState (void);

const unsigned long Py_Version = 0x036300f0;
char PyCode_Type[512], PyUnicode_Type[512], PyBytes_Type[512], _PyRuntime[4096] = "xdebugpy";

void *
PyGILState_GetThisThreadState (void)
{
  abort ();
}

int
main (void)
{
  while (clock () < CLOCKS_PER_SEC / 5)
    ;
  return 0;
}
