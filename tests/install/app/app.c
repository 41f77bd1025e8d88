/* Somebody else's application. It works a little, says so, and with an argument waits to be ended. */

#include <gprof.h>
#include <time.h>

static void
do_some_work (void)
{
  GPROF_SCOPE ("app", "work");

  for (clock_t end = clock () + CLOCKS_PER_SEC / 10; clock () < end;)
    for (volatile int i = 0; i < 100000; i++)
      ;
}

int
main (int argc, char **argv)
{
  gprof_attach (NULL);
  do_some_work ();
  g_print ("worked\n");
  if (argc > 1)
    g_main_loop_run (g_main_loop_new (NULL, FALSE));
  return 0;
}
