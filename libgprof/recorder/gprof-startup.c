/* Does what the environment asks of a process as it loads the recorder. */

#include "gprof-startup.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gprof-handoff.h"
#include "gprof-probes.h"
#include "gprof-settings.h"
#include "gprof-shutdown.h"
#include "gprof-time.h"

static bool is_loading;
static bool started_at_load;
static char variable_warning[sizeof ((GprofRing *) NULL)->variable_warning];

bool
gprof_startup_is_requested (void)
{
  const char *value = secure_getenv ("GPROF_STARTUP");

  if (value != NULL && strcmp (value, GPROF_STARTUP_WITH_ANCESTOR) == 0)
    return gprof_handoff_has_recording_flag ();
  return gprof_setting_is_on (value);
}

bool
gprof_startup_includes_children (void)
{
  return !gprof_handoff_is_left_out () &&
         (started_at_load || gprof_shutdown_is_wanted () || gprof_handoff_has_recording_flag ());
}

void
gprof_startup_describe (GprofRing *ring)
{
  GprofRingHeader *header = &ring->header;

  memcpy (ring->variable_warning, variable_warning, sizeof variable_warning);
  if (!is_loading)
    return;

  /* The kernel gives the process's birth only to a clock tick, and it cannot have run for longer than it has
   * lived. */
  int64_t tick = GPROF_SECOND / sysconf (_SC_CLK_TCK);
  int64_t age = gprof_time_read_uptime () - ((int64_t) header->birth_ticks + 1) * tick;
  header->cpu_before_start = gprof_read_clock (CLOCK_THREAD_CPUTIME_ID);
  header->exec_time =
      header->start_time - GPROF_MAX (header->birth_ticks != 0 ? age : 0, header->cpu_before_start);
}

static void
process_exits (int status, void *unused)
{
  if (gprof_handoff_is_wanted () || gprof_shutdown_is_wanted ())
    gprof_shutdown_write (gprof_recorder_finish (status));
}

void
gprof_startup_run (void)
{
  if (gprof_handoff_is_left_out ())
    return;

  gprof_shutdown_prepare ();
  /* Registered before the host's handlers, so it runs after them. */
  on_exit (process_exits, NULL);

  /* The warning is also for a recording that the program starts later. */
  GprofSettings settings = gprof_settings_from_environment (variable_warning, sizeof variable_warning);
  gprof_probes_switch (gprof_settings_get_probes (&settings), false);
  if (!gprof_startup_is_requested ())
    return;

  is_loading = true;
  GprofFailure failure = gprof_recorder_start (&settings);
  is_loading = false;
  started_at_load = failure.message == NULL;
  if (!started_at_load)
    gprof_handoff_send (-1, failure);
}
