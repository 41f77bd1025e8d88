/* Learns, from one turn of a context of our own, where GLib dispatches and where it notes that. Nothing that
 * is private to GLib is assumed: each fact is used only if the trial has borne it out. */

#include "gprof-calibration-private.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

G_STATIC_ASSERT (offsetof (GprofSource, source_funcs) == offsetof (GSource, source_funcs) &&
                 offsetof (GprofSource, context) == offsetof (GSource, context) &&
                 offsetof (GprofSource, priority) == offsetof (GSource, priority) &&
                 offsetof (GprofSource, name) == offsetof (GSource, name));

/* The .eh_frame_hdr that every linker writes: a table of functions, in the order of their addresses. */
typedef struct
{
  guint8 version_and_encodings[4];
  gint32 eh_frame;
  guint32 length;
  struct
  {
    gint32 start;
    gint32 entry;
  } functions[];
} UnwindIndex;

static const GprofSourceKind common_kinds[] = {
  { &g_idle_funcs, "idle", "g_idle_dispatch" },
  { &g_timeout_funcs, "timeout", "g_timeout_dispatch" },
  { &g_io_watch_funcs, "I/O watch", "g_io_unix_dispatch" },
  { &g_child_watch_funcs, "child watch", "g_child_watch_dispatch" },
  { &g_unix_fd_source_funcs, "descriptor", "g_unix_fd_source_dispatch" },
  { &g_unix_signal_funcs, "signal", "g_unix_signal_watch_dispatch" },
  { NULL },
};

GprofCalibration gprof_calibration = { .facts.kinds = common_kinds };

static guintptr check_sp;
static GSource *later_source;

/* The whole function, since a compiler may make several calls out of one. */
static void
find_dispatcher (guintptr address, GprofDispatcherCode *code)
{
  struct dl_find_object object;
  const UnwindIndex *index = _dl_find_object ((void *) address, &object) == 0 ? object.dlfo_eh_frame : NULL;

  if (index != NULL && memcmp (index->version_and_encodings, "\x01\x1b\x03\x3b", 4) == 0)
    for (guint32 i = 1; i < index->length && code->size == 0; i++)
      if ((guintptr) index + index->functions[i].start > address)
        {
          code->start = (guintptr) index + index->functions[i - 1].start;
          code->size = index->functions[i].start - index->functions[i - 1].start;
        }

  /* Inlined into the function that also checks and polls, it is known by this one call. */
  if (code->size == 0 || code->check_return - code->start < code->size)
    {
      code->start = address;
      code->size = 1;
    }
}

/* The trial's context has two sources of different priorities, so each is the head and tail of a list. */
static void
find_source_lists (int memory, GSource *source)
{
  for (guint offset = 0; offset < 32 * sizeof (gpointer); offset += sizeof (gpointer))
    {
      GList *start, first, second;
      GSource *lists[2][6];

      if (!gprof_sources_fetch (memory, (char *) source->context + offset, &start, sizeof (gpointer)) ||
          !gprof_sources_fetch (memory, start, &first, sizeof first) || first.prev != NULL ||
          !gprof_sources_fetch (memory, first.next, &second, sizeof second) || second.prev != start ||
          second.next != NULL || !gprof_sources_fetch (memory, first.data, lists[0], sizeof lists[0]) ||
          !gprof_sources_fetch (memory, second.data, lists[1], sizeof lists[1]))
        continue;
      for (guint i = 0; i + 1 < G_N_ELEMENTS (lists[0]); i++)
        if (lists[0][i] == source && lists[0][i + 1] == source && lists[1][i] == later_source &&
            lists[1][i + 1] == later_source && source->next == NULL)
          {
            gprof_calibration.source_lists_offset = offset;
            gprof_calibration.first_source_offset = i * sizeof (gpointer);
            return;
          }
    }
}

/* Other keys' values need not be pointers, hence the reading through /proc. */
static void
find_private_data (GSource *source, GSourceFunc callback)
{
  int memory = open ("/proc/self/mem", O_RDONLY | O_CLOEXEC);
  GprofDispatchRecord record;
  GprofPlainCallback plain;

  if (memory < 0)
    return;
  for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX && gprof_calibration.record_key == 0; key++)
    if (gprof_sources_fetch (memory, pthread_getspecific (key), &record, sizeof record) &&
        record.source == source && record.depth == g_main_depth ())
      gprof_calibration.record_key = key + 1;
  if (gprof_sources_fetch (memory, source->callback_data, &plain, sizeof plain) &&
      plain.function == (guintptr) callback)
    gprof_calibration.facts.plain_callback_funcs = source->callback_funcs;
  find_source_lists (memory, source);
  close (memory);
}

static gboolean
note_prepare (GSource *source, int *timeout)
{
  gprof_calibration.facts.code.prepare_return =
      gprof_arch_strip_return ((guintptr) __builtin_return_address (0));
  return FALSE;
}

static gboolean
note_check (GSource *source)
{
  gprof_calibration.facts.code.check_return =
      gprof_arch_strip_return ((guintptr) __builtin_return_address (0));
  check_sp = (guintptr) __builtin_dwarf_cfa ();
  return TRUE;
}

static gboolean
note_dispatch (GSource *source, GSourceFunc callback, gpointer unused)
{
  find_dispatcher (gprof_arch_strip_return ((guintptr) __builtin_return_address (0)),
                   &gprof_calibration.facts.code);
  gprof_calibration.check_to_dispatch = (gintptr) ((guintptr) __builtin_dwarf_cfa () - check_sp);
  find_private_data (source, callback);
  return G_SOURCE_REMOVE;
}

/* A real poll could lead the preload module back here. */
static int
skip_poll (GPollFD *fds, guint n_fds, int timeout)
{
  return 0;
}

static void
run_trial (void)
{
  static GSourceFuncs funcs = { note_prepare, note_check, note_dispatch }, no_funcs;
  int spare = eventfd (0, EFD_CLOEXEC);

  /* GLib aborts if a new context cannot have a descriptor. */
  if (spare < 0)
    return;
  close (spare);

  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GSource) source = g_source_new (&funcs, sizeof (GSource));
  g_autoptr (GSource) later = later_source = g_source_new (&no_funcs, sizeof (GSource));
  g_source_set_priority (later, G_PRIORITY_LOW);
  g_source_attach (later, context);
  g_main_context_set_poll_func (context, skip_poll);
  /* Never called: any function does. */
  g_source_set_callback (source, G_SOURCE_FUNC (skip_poll), NULL, NULL);
  g_source_attach (source, context);
  g_main_context_iteration (context, FALSE);
}

void
gprof_calibrate (void)
{
  static gsize is_done;

  if (!g_once_init_enter (&is_done))
    return;
  run_trial ();
  gprof_sources_set_up (&gprof_calibration.facts);
  g_once_init_leave (&is_done, TRUE);
}

const GprofDispatchRecord *
gprof_calibration_get_record (void)
{
  /* This makes the record, on a thread that has not dispatched yet. */
  g_main_depth ();
  return gprof_calibration.record_key != 0 ? pthread_getspecific (gprof_calibration.record_key - 1) : NULL;
}
