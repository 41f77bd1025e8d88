#pragma once

/* The probes. The rest of libgprof reaches them through this table alone; docs/probes.md has their rules. */

/* A row has the probe's id, its GprofProbe, its name, whether it is on by default, and what it links with:
 * the RECORDER, which has no GLib and is in a guest from the beginning, or the LIBRARY. Add rows at the end.
 */
#define GPROF_FOR_EACH_PROBE(ROW)                                                                            \
  ROW (GPROF_PROBE_MAIN_LOOP, gprof_probe_main_loop, "main-loop", true, LIBRARY)                             \
  ROW (GPROF_PROBE_FRAMES, gprof_probe_frames, "frames", true, LIBRARY)                                      \
  ROW (GPROF_PROBE_GTK_MARKS, gprof_probe_gtk_marks, "gtk-marks", false, RECORDER)                           \
  ROW (GPROF_PROBE_TYPES, gprof_probe_types, "types", true, RECORDER)                                        \
  ROW (GPROF_PROBE_PYTHON, gprof_probe_python, "python", true, RECORDER)                                     \
  ROW (GPROF_PROBE_GJS, gprof_probe_gjs, "gjs", true, RECORDER)                                              \
  ROW (GPROF_PROBE_WAITS, gprof_probe_waits, "waits", true, RECORDER)                                        \
  ROW (GPROF_PROBE_DBUS_CALLS, gprof_probe_dbus_calls, "dbus-calls", true, LIBRARY)                          \
  ROW (GPROF_PROBE_ORIGINS, gprof_probe_origins, "origins", true, RECORDER)                                  \
  ROW (GPROF_PROBE_HEAP, gprof_probe_heap, "heap", false, RECORDER)

/* When a probe is called, if it is switched on. */
typedef enum
{
  /* At each start, on the thread that asks for it; or when libgprof joins a recording that has begun. */
  GPROF_HOOK_START,
  /* When it is certain that the default main context will be watched, which can be before any recording; and
   * again at each later start. */
  GPROF_HOOK_ATTACH,
  /* On each turn of a watched loop, with its GMainContext. This one comes even if stopped or switched off. */
  GPROF_HOOK_BEFORE_POLL,
  GPROF_HOOK_AFTER_POLL,
  /* In the default main context, at most every 2 ms while recording: to find what has appeared since. */
  GPROF_HOOK_UPDATE,
  /* On the main thread, as a capture begins. */
  GPROF_HOOK_CAPTURE,
  /* On the watcher, with a GprofInspection, each time that it has inspected a thread. It must take no lock of
     the host's. */
  GPROF_HOOK_INSPECT,
  /* These three have the recorder's lock held. The ring is empty and recording begins, with the
     GprofSettings; that is also after a clear, and in a forked child. */
  GPROF_HOOK_OPEN,
  /* This process is about to read the ring. */
  GPROF_HOOK_FLUSH,
  /* The recording ends, or the ring is about to be emptied or replaced. It may come more than once. */
  GPROF_HOOK_CLOSE,
  GPROF_N_HOOKS,
} GprofHook;

typedef struct
{
  void (*hooks[GPROF_N_HOOKS]) (void *context); /* each may be NULL */
} GprofProbe;

#define GPROF_PROBE_ID(id, ...) id,
typedef enum
{
  GPROF_FOR_EACH_PROBE (GPROF_PROBE_ID) GPROF_N_PROBES,
} GprofProbeId;

#define GPROF_PROBE_DECLARATION(id, probe, ...) extern const GprofProbe probe;
GPROF_FOR_EACH_PROBE (GPROF_PROBE_DECLARATION)
