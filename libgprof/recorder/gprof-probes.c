/* Switches the probes on and off, calls them, and keeps their states. */

#include "gprof-probes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "gprof-events.h"
#include "gprof-settings.h"
#include "signal/gprof-ring-writer.h"

_Static_assert(GPROF_N_PROBES <= GPROF_MAX_PROBES, "The ring needs room for each probe's state");

#define NAME(id, probe, name, ...) name,
#define DEFAULT(id, probe, name, is_on, place) | (is_on) << (id)
#define LINKED(id, probe, name, is_on, place) LINKED_WITH_##place (probe),
#define LINKED_WITH_RECORDER(probe) &probe
#define LINKED_WITH_LIBRARY(probe) NULL

_Atomic uint32_t gprof_active_probes;

static const char *const names[] = { GPROF_FOR_EACH_PROBE (NAME) };
static const GprofProbe *_Atomic probes[] = { GPROF_FOR_EACH_PROBE (LINKED) };
static _Atomic uint32_t switched_on;

static struct
{
  _Atomic GprofProbeState state; /* “off” before the first report */
  const char *_Atomic reason;
} reports[GPROF_N_PROBES];

const char *
gprof_probe_get_name (GprofProbeId id)
{
  return names[id];
}

GprofProbeState
gprof_probe_get_state (GprofProbeId id, const char **reason)
{
  GprofProbeState state = atomic_load (&reports[id].state);

  *reason = NULL;
  if ((atomic_load (&switched_on) >> id & 1) == 0)
    return GPROF_PROBE_STATE_OFF;
  *reason = state != GPROF_PROBE_STATE_OFF ? atomic_load (&reports[id].reason)
                                           : GPROF_MESSAGE ("no GLib main loop has run");
  return state != GPROF_PROBE_STATE_OFF ? state : GPROF_PROBE_STATE_UNAVAILABLE;
}

/* A start and a report can both be here at once, and the later state must be the one that stays. */
void
gprof_probe_publish (GprofProbeId id)
{
  const char *reason, *later_reason;
  GprofProbeState state;

  do
    {
      state = gprof_probe_get_state (id, &reason);
      atomic_store (&gprof_ring->header.probes[id],
                    state << 16 | (reason != NULL ? gprof_events_keep_name (reason) : 0));
    }
  while (gprof_probe_get_state (id, &later_reason) != state || later_reason != reason);
}

void
gprof_probe_report (GprofProbeId id, GprofProbeState state, const char *reason)
{
  bool is_new = atomic_exchange (&reports[id].reason, reason) != reason;

  is_new |= atomic_exchange (&reports[id].state, state) != state;
  if (is_new && (atomic_load (&gprof_active_probes) >> id & 1) != 0)
    gprof_probe_publish (id);
}

void
gprof_probes_switch (uint32_t wanted, bool is_recording)
{
  atomic_store (&switched_on, wanted);
  atomic_store (&gprof_active_probes, is_recording ? wanted : 0);
  for (GprofProbeId id = 0; is_recording && id < GPROF_N_PROBES; id++)
    gprof_probe_publish (id);
}

void
gprof_probes_add (GprofProbeId id, const GprofProbe *probe)
{
  if (atomic_exchange (&probes[id], probe) == NULL && gprof_probe_is_active (id) &&
      probe->hooks[GPROF_HOOK_START] != NULL)
    probe->hooks[GPROF_HOOK_START](NULL);
}

static void
call_hook (GprofHook hook, void *context)
{
  uint32_t wanted = hook == GPROF_HOOK_BEFORE_POLL ? UINT32_MAX : gprof_load (&switched_on);

  for (GprofProbeId id = 0; id < GPROF_N_PROBES; id++)
    {
      const GprofProbe *probe = gprof_load (&probes[id]);

      if (probe != NULL && probe->hooks[hook] != NULL && (wanted >> id & 1) != 0)
        {
          int saved_errno = errno;

          probe->hooks[hook](context);
          errno = saved_errno;
        }
    }
}

void
gprof_probes_call (GprofHook hook, void *context)
{
  static _Atomic bool is_attached;

  if (hook == GPROF_HOOK_ATTACH)
    atomic_store (&is_attached, true);
  call_hook (hook, context);
  /* This start may be the first that has the probe switched on. */
  if (hook == GPROF_HOOK_START && atomic_load (&is_attached))
    call_hook (GPROF_HOOK_ATTACH, NULL);
}

uint32_t
gprof_probes_get_defaults (void)
{
  return gprof_setting_is_on (secure_getenv ("GPROF_GTK_MARKS"))
         << GPROF_PROBE_GTK_MARKS GPROF_FOR_EACH_PROBE (DEFAULT);
}

static uint32_t
find_probes (const char *name, size_t length)
{
  for (GprofProbeId id = 0; id < GPROF_N_PROBES; id++)
    if (strlen (names[id]) == length && strncmp (name, names[id], length) == 0)
      return 1u << id;
  return length == 3 && strncmp (name, "all", length) == 0 ? (1u << GPROF_N_PROBES) - 1 : 0;
}

const char *
gprof_probes_parse (const char *text, uint32_t *wanted)
{
  *wanted = gprof_probes_get_defaults ();
  while (*(text += strspn (text, ", ")) != '\0')
    {
      bool is_off = *text == '-';
      const char *name = text + (is_off || *text == '+');
      size_t length = strcspn (name, ", ");
      uint32_t named = find_probes (name, length);

      if (named == 0)
        return GPROF_MESSAGE ("it names an unknown probe; “gprofctl doctor” lists them");
      *wanted = is_off ? *wanted & ~named : *wanted | named;
      text = name + length;
    }
  return NULL;
}
