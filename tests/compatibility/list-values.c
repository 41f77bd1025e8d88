/* Prints each enumeration in the table of releases, with the values that the table knows. */

#include "gather/profile/gprof-releases-private.h"

int
main (void)
{
  for (GprofEnum type = 0; type < GPROF_N_ENUMS; type++)
    {
      g_print ("%s", gprof_enums[type].name);
      for (guint value = 0; value < 256; value++)
        if (gprof_enum_for_release (gprof_additions, type, value, GPROF_MINOR_VERSION) == value)
          g_print (" %u", value);
      g_print ("\n");
    }
  return 0;
}
