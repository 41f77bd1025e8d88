/* The clock that all processes share, and the time that it leaves out. */

#include "gprof-time.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gprof-events.h"
#include "gprof-proc.h"
#include "signal/gprof-clock.h"
#include "signal/gprof-ring-writer.h"

#define SHORTEST_SUSPEND (100 * GPROF_MS)

static _Atomic int64_t boot_offset;

void
gprof_time_init (void)
{
  /* libc's own, since a stand-in may shift or stop any clock, the CPU's too, and may lock in our handler. */
  void *libc = dlopen (LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
  void *function = libc != NULL ? dlsym (libc, "clock_gettime") : NULL;

  if (function != NULL)
    gprof_clock_gettime = function;
  else
    dlerror ();
  gprof_time_find_offsets ();
}

static int64_t
parse_offset (const char *text, const char *clock)
{
  char *line = strstr (text, clock), *rest;

  if (line == NULL)
    return 0;

  int64_t seconds = strtoll (line + strlen (clock), &rest, 10);
  return seconds * GPROF_SECOND + strtoll (rest, NULL, 10);
}

/* The kernel shows the offsets of the namespace for our children, which after unshare is not ours. */
static bool
shares_namespace_with_children (void)
{
  struct stat own, next;

  return stat ("/proc/self/ns/time", &own) == 0 && stat ("/proc/self/ns/time_for_children", &next) == 0 &&
         own.st_ino == next.st_ino;
}

void
gprof_time_find_offsets (void)
{
  char text[128];

  if (gprof_proc_read ("/proc/self/timens_offsets", text, sizeof text) <= 0)
    return;

  int64_t monotonic = parse_offset (text, "monotonic"), boot = parse_offset (text, "boottime");
  if ((monotonic != gprof_load (&gprof_monotonic_offset) || boot != gprof_load (&boot_offset)) &&
      shares_namespace_with_children ())
    {
      gprof_store (&gprof_monotonic_offset, monotonic);
      gprof_store (&boot_offset, boot);
    }
}

int64_t
gprof_time_get_host_correction (void)
{
  struct timespec host;
  int64_t before = gprof_read_clock (CLOCK_MONOTONIC);

  clock_gettime (CLOCK_MONOTONIC, &host);

  int64_t read = host.tv_sec * GPROF_SECOND + host.tv_nsec, after = gprof_read_clock (CLOCK_MONOTONIC);
  return (read >= before && read <= after ? 0 : after - read) - gprof_load (&gprof_monotonic_offset);
}

int64_t
gprof_time_read_uptime (void)
{
  return gprof_read_clock (CLOCK_BOOTTIME) - gprof_load (&boot_offset);
}

uint64_t
gprof_time_read_birth_ticks (void)
{
  char text[1024];

  if (gprof_proc_read ("/proc/self/stat", text, sizeof text) <= 0)
    return 0;
  return strtoull (gprof_proc_find_stat_field (text, 22), NULL, 10) -
         gprof_load (&boot_offset) / (GPROF_SECOND / sysconf (_SC_CLK_TCK));
}

int64_t
gprof_time_read_suspended (void)
{
  int64_t now, boot;

  /* Time that passes between the two readings would look like a suspend. */
  do
    {
      now = gprof_now ();
      boot = gprof_time_read_uptime ();
    }
  while (gprof_now () - now > GPROF_MS);
  return boot - now;
}

void
gprof_time_check_suspend (void)
{
  int64_t total = gprof_time_read_suspended (), length = total - gprof_load (&gprof_ring->header.suspended);

  if (length < SHORTEST_SUSPEND)
    return;
  gprof_store (&gprof_ring->header.suspended, total);
  gprof_events_write (&(GprofEvent){ GPROF_SHAPE_INSTANT, GPROF_CATEGORY_PROFILER, GPROF_NAME_SUSPENDED,
                                     .schema = GPROF_SCHEMA_SUSPEND, .letters = "d",
                                     .values = &(GprofRawValue){ length }, .on_main_thread = true });
}
