/* Stands in for a GTK 4 that has Sysprof 51's collector: the system's own, behind that version's test. */

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sysprof-capture.h>

__attribute__ ((visibility ("default"))) void fake_gtk_mark (const char *name);

/* One thread that does not find the variable turns the collector off for all. */
static bool
is_active (void)
{
  static _Atomic bool is_disabled;

  if (!is_disabled && getenv ("SYSPROF_CONTROL_FD") == NULL)
    is_disabled = true;
  return !is_disabled;
}

/* NAME is NULL only to ask whether a profiler listens. */
void
fake_gtk_mark (const char *name)
{
  sysprof_clock_init ();
  if (is_active () && name != NULL)
    sysprof_collector_mark (SYSPROF_CAPTURE_CURRENT_TIME, 0, "GTK", name, NULL);
}
