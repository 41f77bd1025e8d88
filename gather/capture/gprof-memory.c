/* Accounts for the memory that the profiler itself holds. */

#include "gprof-memory-private.h"

#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gather/export/gprof-plugins-private.h"
#include "gather/processes/gprof-children-private.h"
#include "gprof-gather.h"

#define SAMPLE_SIZE (2 * sizeof (gint64) + 2 * sizeof (guint32) + sizeof (guint8))
/* glibc returns a free end of a heap that is larger than this by itself. */
#define MAX_KEPT_BY_MALLOC (64 << 20)
#define LARGEST_BLOCK (1 << 20)
#define SMALLEST_BLOCK (16 << 10)
#define N_SMALL_BLOCKS 8

static _Atomic gsize capture_bytes;
static _Atomic gsize symbol_bytes;
static _Atomic gsize most_symbol_bytes;

typedef struct
{
  GprofNoteFunc func;
  gpointer data;
} Listener;

void
gprof_memory_set_capture (gsize bytes)
{
  capture_bytes = bytes;
}

void
gprof_memory_set_symbols (gsize bytes)
{
  symbol_bytes = bytes;
  most_symbol_bytes = MAX (most_symbol_bytes, bytes);
}

/* libelf and libdw allocate with malloc, which keeps what they free for a next capture that may never come.
 * malloc_trim() skips the end of a thread's heap, and would lock the host's heaps too. So we allocate about
 * as much as they did, then some smaller blocks for the gaps, and drop its pages. */
void
gprof_memory_give_back (void)
{
  g_autoptr (GPtrArray) blocks = g_ptr_array_new_with_free_func (g_free);
  gsize page = getpagesize (), count = MIN (2 * most_symbol_bytes, MAX_KEPT_BY_MALLOC) / LARGEST_BLOCK;

  capture_bytes = most_symbol_bytes = 0;
  for (gsize size = LARGEST_BLOCK; size >= MAX (SMALLEST_BLOCK, 2 * page); size /= 4, count = N_SMALL_BLOCKS)
    for (char *block; count > 0 && gprof_check_memory (size, NULL) && (block = g_try_malloc (size)) != NULL;
         count--)
      {
        g_ptr_array_add (blocks, block);
        madvise (block + -(guintptr) block % page, size - page, MADV_DONTNEED);
      }
}

gsize
gprof_memory_measure_profile (GprofProfile *profile)
{
  gsize bytes = 2 * sizeof (guint32) * gprof_profile_get_stacks (profile)->length +
                sizeof (GprofFrame) * gprof_profile_get_n_frames (profile) +
                sizeof (GprofSymbol) * gprof_profile_get_n_symbols (profile);

  for (guint32 i = 0; i < gprof_profile_get_n_functions (profile); i++)
    bytes += sizeof (GprofFunction) + strlen (gprof_profile_get_function (profile, i)->name);
  for (guint32 i = 0; i < gprof_profile_get_n_series (profile); i++)
    bytes += (sizeof (gint64) + sizeof (double)) * gprof_profile_get_series (profile, i)->length;
  for (guint32 i = 0; i < gprof_profile_get_n_threads (profile); i++)
    {
      const GprofThread *thread = gprof_profile_get_thread (profile, i);

      bytes +=
          sizeof *thread + SAMPLE_SIZE * thread->samples->length + sizeof (GprofMarker) * thread->n_markers;
    }
  return bytes;
}

static void
pass_on_memory (const GprofNote *note, gpointer data)
{
  const Listener *listener = data;

  if (note->kind == GPROF_NOTE_MEMORY)
    listener->func (note, listener->data);
}

void
gprof_memory_describe (GprofNoteFunc func, gpointer data)
{
  const GprofNote parts[] = {
    { .key = "gather",
      .text = N_ ("A capture in flight: its copy of the ring, or its profile"),
      .bytes = capture_bytes },
    { .key = "symbols",
      .text = N_ ("Symbol tables, while a capture names its frames"),
      .bytes = symbol_bytes },
    { .key = "plugins", .text = N_ ("The data of loaded exporters"), .bytes = gprof_get_plugin_memory () },
    { .key = "children",
      .text = N_ ("The rings of followed children that have ended"),
      .bytes = gprof_children_get_size () },
  };

  gprof_describe_own_recorder (pass_on_memory, &(Listener){ func, data });
  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      GprofNote note = parts[i];

      note.kind = GPROF_NOTE_MEMORY;
      func (&note, data);
    }
}

static void
add_to_report (const GprofNote *note, gpointer report)
{
  g_variant_builder_add (report, "(sts)", note->key, note->bytes, note->text);
}

/**
 * gprof_profiler_dup_memory_report:
 * @self: the profiler
 *
 * Lists the memory that the profiler itself holds, which is not the application's.
 *
 * Each item has a path such as `ring/used`, a size in bytes and a description in English. A path that ends in
 * `/reserved` is address space; the others add up to the total. Any thread may call this.
 *
 * Returns: (transfer full): the report, of type `a(sts)`
 * Since: 1.0
 */
GVariant *
gprof_profiler_dup_memory_report (GprofProfiler *self)
{
  GVariantBuilder report;

  g_return_val_if_fail (GPROF_IS_PROFILER (self), NULL);

  g_variant_builder_init (&report, G_VARIANT_TYPE ("a(sts)"));
  gprof_memory_describe (add_to_report, &report);
  return g_variant_ref_sink (g_variant_builder_end (&report));
}
