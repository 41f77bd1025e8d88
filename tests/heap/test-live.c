/* The heap probe in this process: what it counts, and how it follows the recorder's states. */

#include <math.h>

#include "gather/capture/gprof-build-profile-private.h"
#include "libgprof/recorder/signal/gprof-heap-layout.h"
#include "tests/recorder/own-profile.h"

#define N_THREADS 8

typedef struct
{
  double live;
  double total;
  double count;
} Bytes;

static void
start_heap (guint64 interval)
{
  g_object_set (gprof_profiler_get_default (), "heap", TRUE, "heap-interval", interval, NULL);
  start_recording (0);
}

static gboolean
stack_has (GprofProfile *profile, guint32 stack, const char *part)
{
  g_autofree char *text = describe_stack (profile, stack);

  return strstr (text, part) != NULL;
}

static Bytes
sum_bytes (GprofProfile *profile, const char *part)
{
  const GprofHeap *heap = gprof_profile_get_heap (profile, 0);
  guint32 last_stack = GPROF_NONE;
  gboolean matches = FALSE;
  Bytes sum = { 0 };

  for (guint32 i = 0; i < heap->n_blocks; i++)
    {
      const GprofHeapBlock *block = gprof_profile_get_heap_block (profile, 0, i);

      if (block->stack != last_stack)
        matches = stack_has (profile, last_stack = block->stack, part);
      sum.live += matches ? block->weight : 0;
    }
  for (guint32 i = 0; i < heap->n_totals; i++)
    {
      const GprofHeapTotal *total = gprof_profile_get_heap_total (profile, 0, i);

      matches = stack_has (profile, total->stack, part);
      sum.total += matches ? total->bytes : 0;
      sum.count += matches ? total->count : 0;
    }
  return sum;
}

static guint
count_objects (GprofProfile *profile, const char *type_name, const char *part)
{
  guint count = 0;

  for (guint32 i = 0; i < gprof_profile_get_heap (profile, 0)->n_objects; i++)
    {
      const GprofHeapObjects *row = gprof_profile_get_heap_objects (profile, 0, i);

      if (g_str_equal (row->type_name, type_name) && stack_has (profile, row->stack, part))
        count += row->count;
    }
  return count;
}

static GPtrArray *
new_blocks (guint count)
{
  return g_ptr_array_new_full (count, free);
}

static WORK_FUNCTION void
keep_blocks (GPtrArray *blocks, guint count, gsize size)
{
  for (guint i = 0; i < count; i++)
    g_ptr_array_add (blocks, malloc (size));
}

static WORK_FUNCTION void
churn_blocks (guint count, gsize size)
{
  for (guint i = 0; i < count; i++)
    {
      void *volatile block = malloc (size);

      free (block);
    }
}

static void
test_the_chance_is_that_of_libm (void)
{
  for (guint64 size = 1; size < 1 << 24; size += size / 3 + 1)
    g_assert_cmpfloat_with_epsilon (gprof_heap_get_chance (size, 65536) / -expm1 (size / -65536.0), 1, 1e-9);
}

static void
test_nothing_is_hooked_unless_asked_for (void)
{
  if (!g_test_subprocess ())
    {
      g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
      g_test_trap_assert_passed ();
      return;
    }

  static void *(*volatile slot) (size_t) = malloc;
  void *(*before) (size_t) = slot;

  start_recording (0);
  g_autoptr (GprofProfile) plain = stop_recording ();
  g_assert_cmpuint (gprof_profile_get_n_heaps (plain), ==, 0);
  g_assert_true (slot == before);

  start_heap (65536);
  g_object_unref (stop_recording ());
  g_assert_true (slot != before);
}

/* Each is far smaller than the interval, about as large, or far larger. Five standard deviations. */
static void
test_estimates_are_unbiased_at_any_size (void)
{
  static const struct
  {
    gsize size;
    guint count;
  } runs[] = { { 24, 2000000 }, { 1000, 100000 }, { 4096, 30000 }, { 9000, 20000 }, { 1000000, 100 } };

  for (guint i = 0; i < G_N_ELEMENTS (runs); i++)
    {
      double chance = -expm1 (runs[i].size / -4096.0);
      double tolerance = 5 * sqrt ((1 - chance) / chance / runs[i].count) + 1e-9;

      start_heap (4096);
      churn_blocks (runs[i].count, runs[i].size);

      g_autoptr (GprofProfile) profile = stop_recording ();
      Bytes sum = sum_bytes (profile, "churn_blocks;");
      g_assert_cmpfloat (sum.live, ==, 0);
      g_assert_cmpfloat_with_epsilon (sum.total / runs[i].count / runs[i].size, 1, tolerance);
      g_assert_cmpfloat_with_epsilon (sum.count / runs[i].count, 1, tolerance);
    }
}

static void
test_a_full_table_is_thinned_without_bias (void)
{
  guint count = 3 * GPROF_MAX_HEAP_BLOCKS;
  g_autoptr (GPtrArray) blocks = new_blocks (count);

  start_heap (1);
  keep_blocks (blocks, count, 100);
  /* The oldest have been through every thinning. */
  g_ptr_array_set_size (blocks, count / 3);

  g_autoptr (GprofProfile) profile = stop_recording ();
  const GprofHeap *heap = gprof_profile_get_heap (profile, 0);
  Bytes sum = sum_bytes (profile, "keep_blocks;");
  g_assert_cmpuint (heap->interval, ==, 1);
  /* At 128 bytes, 54% of them would be sampled, and at 256 bytes 32%. */
  g_assert_cmpuint (heap->last_interval, >=, 256);
  g_assert_cmpuint (heap->last_interval, <=, 512);
  g_assert_cmpfloat_with_epsilon (sum.live / blocks->len, 100, 5);
  g_assert_cmpfloat_with_epsilon (sum.total / count, 100, 5);
}

static void descend (guint path, guint depth);

static WORK_FUNCTION void
turn_left (guint path, guint depth)
{
  descend (path, depth);
}

static WORK_FUNCTION void
turn_right (guint path, guint depth)
{
  descend (path, depth);
}

static WORK_FUNCTION void
descend (guint path, guint depth)
{
  if (depth == 0)
    g_object_unref (g_object_new (G_TYPE_OBJECT, NULL));
  else
    (path % 2 == 0 ? turn_left : turn_right) (path / 2, depth - 1);
}

static void
test_a_late_leak_has_its_place_when_stacks_have_filled_their_table (void)
{
  g_autoptr (GPtrArray) blocks = new_blocks (100);

  start_heap (1);
  /* Each path adds more than 50 frames. */
  for (guint path = 0; path < GPROF_MAX_HEAP_NODES / 50; path++)
    descend (path, 40);
  keep_blocks (blocks, 100, 1000);

  g_autoptr (GprofProfile) profile = stop_recording ();
  g_assert_cmpuint (count_loss (profile, "heap-stacks-full"), >, 0);
  g_assert_cmpfloat (sum_bytes (profile, "keep_blocks;").live, ==, 100 * 1000);
}

static void
test_the_live_set_outlasts_the_ring (void)
{
  g_autoptr (GPtrArray) blocks = new_blocks (10);

  g_object_set (gprof_profiler_get_default (), "heap", TRUE, "heap-interval", G_GUINT64_CONSTANT (1), NULL);
  start_recording (64 << 10);
  keep_blocks (blocks, 10, 1000);
  for (guint i = 0; i < 100000; i++)
    gprof_mark ("Test", "filler");

  g_autoptr (GprofProfile) profile = stop_recording ();
  g_assert_cmpuint (count_loss (profile, "recycled"), >, 0);
  g_assert_cmpfloat (sum_bytes (profile, "keep_blocks;").live, ==, 10 * 1000);
}

static void
test_a_pause_sees_only_frees_and_a_stop_nothing (void)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();
  g_autoptr (GPtrArray) blocks = new_blocks (100);

  start_heap (1);
  keep_blocks (blocks, 1, 100000);
  gprof_profiler_clear (profiler);
  keep_blocks (blocks, 10, 1000);
  gprof_profiler_pause (profiler, NULL);
  g_ptr_array_remove_range (blocks, 0, 4);
  keep_blocks (blocks, 5, 10000);
  gprof_profiler_resume (profiler, NULL);
  keep_blocks (blocks, 1, 100);
  gprof_profiler_stop (profiler, NULL);
  g_ptr_array_set_size (blocks, 0);

  g_autoptr (GprofProfile) profile = stop_recording ();
  g_assert_cmpfloat (sum_bytes (profile, "keep_blocks;").live, ==, 7 * 1000 + 100);

  start_heap (1);
  g_autoptr (GprofProfile) next = stop_recording ();
  g_assert_cmpfloat (sum_bytes (next, "keep_blocks;").total, ==, 0);
}

/* A parent that makes another object in its constructor, and has a class in its private data. */
typedef GObject Parent;
typedef GObjectClass ParentClass;
typedef struct
{
  gpointer class_of_another;
  GObject *part;
} ParentPrivate;
static GType parent_get_type (void);
G_DEFINE_TYPE_WITH_PRIVATE (Parent, parent, G_TYPE_OBJECT)

static void
parent_init (Parent *self)
{
  ParentPrivate *private = parent_get_instance_private (self);

  private->part = g_object_new (G_TYPE_INITIALLY_UNOWNED, NULL);
  private->class_of_another = G_OBJECT_GET_CLASS (private->part);
  g_object_unref (g_object_new (G_TYPE_OBJECT, NULL));
}

static void
parent_finalize (GObject *self)
{
  g_object_unref (((ParentPrivate *) parent_get_instance_private (self))->part);
  G_OBJECT_CLASS (parent_parent_class)->finalize (self);
}

static void
parent_class_init (ParentClass *class)
{
  class->finalize = parent_finalize;
}

/* Its blocks are exactly like its parent's. */
static GType
child_get_type (void)
{
  return g_type_from_name ("Child")
             ?: g_type_register_static_simple (parent_get_type (), "Child", sizeof (ParentClass), NULL,
                                               sizeof (Parent), NULL, 0);
}

static WORK_FUNCTION void
keep_objects (GPtrArray *objects, GType type, guint count)
{
  for (guint i = 0; i < count; i++)
    g_ptr_array_add (objects, g_object_new (type, NULL));
}

static void
test_objects_are_counted_by_their_final_types (void)
{
  g_autoptr (GPtrArray) objects = g_ptr_array_new_with_free_func (g_object_unref);

  keep_objects (objects, child_get_type (), 5);
  start_heap (65536);
  keep_objects (objects, G_TYPE_OBJECT, 30);
  keep_objects (objects, parent_get_type (), 200);
  keep_objects (objects, child_get_type (), 1000);
  g_ptr_array_remove_range (objects, 0, 5 + 10);

  g_autoptr (GParamSpec) pspec = g_param_spec_boolean ("a", NULL, NULL, FALSE, 0);
  g_autoptr (GprofProfile) profile = stop_recording ();
  g_assert_cmpuint (count_objects (profile, "GObject", "keep_objects;"), ==, 20);
  g_assert_cmpuint (count_objects (profile, "Parent", "keep_objects;"), ==, 200);
  g_assert_cmpuint (count_objects (profile, "Child", "keep_objects;"), ==, 1000);
  g_assert_cmpuint (count_objects (profile, "GInitiallyUnowned", "parent_init;"), ==, 1200);
  g_assert_cmpuint (count_objects (profile, "GParamBoolean", "g_param_spec_boolean;"), ==, 1);
  g_assert_cmpuint (count_objects (profile, "", ""), ==, 0);
}

static void
test_objects_past_the_bound_are_counted_as_missed (void)
{
  g_autoptr (GPtrArray) objects = g_ptr_array_new_with_free_func (g_object_unref);

  start_heap (1 << 30);
  keep_objects (objects, G_TYPE_OBJECT, GPROF_MAX_HEAP_OBJECTS + 77);

  g_autoptr (GprofProfile) profile = stop_recording ();
  g_assert_cmpuint (count_objects (profile, "GObject", "keep_objects;"), ==, GPROF_MAX_HEAP_OBJECTS);
  g_assert_cmpuint (gprof_profile_get_heap (profile, 0)->n_missed_objects, ==, 77);
}

/* Each thread frees what others have made. */
static gpointer
exchange (gpointer kept)
{
  static void *_Atomic blocks[64], *_Atomic objects[64];

  for (guint i = 0; i < 4000; i++)
    {
      GObject *object = atomic_exchange (&objects[i % 64], g_object_new (child_get_type (), NULL));

      free (atomic_exchange (&blocks[i % 64], malloc (200)));
      g_clear_object (&object);
    }
  for (guint i = 0; i < 64; i++)
    {
      GObject *object = atomic_exchange (&objects[i], NULL);

      free (atomic_exchange (&blocks[i], NULL));
      g_clear_object (&object);
    }
  if (kept != NULL)
    keep_objects (kept, child_get_type (), 50);
  return kept;
}

static void
test_eight_threads_are_counted_exactly (void)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  GThread *threads[N_THREADS];

  g_object_unref (g_object_new (child_get_type (), NULL));
  start_heap (1);
  for (guint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new (NULL, exchange, g_ptr_array_new_with_free_func (g_object_unref));
  gprof_recording_free (gprof_recording_copy_own (gprof_now (), NULL));
  for (guint i = 0; i < N_THREADS; i++)
    g_ptr_array_add (all, g_thread_join (threads[i]));

  g_autoptr (GprofProfile) profile = stop_recording ();
  g_assert_cmpuint (count_objects (profile, "Child", ""), ==, N_THREADS * 50);
  g_assert_cmpuint (count_objects (profile, "GInitiallyUnowned", ""), ==, N_THREADS * 50);
  for (guint32 i = 0; i < gprof_profile_get_heap (profile, 0)->n_blocks; i++)
    g_assert_cmpuint (gprof_profile_get_heap_block (profile, 0, i)->size, !=, 200);
}

static void
test_it_starts_and_stops_while_eight_threads_allocate (void)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();
  GThread *threads[N_THREADS];

  g_object_unref (g_object_new (child_get_type (), NULL));
  for (guint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new (NULL, exchange, NULL);
  /* Each new size, and each change of the switch, replaces the tables. */
  for (guint i = 0; i < 12; i++)
    {
      g_object_set (profiler, "heap", i % 4 != 2, "heap-interval", G_GUINT64_CONSTANT (1), NULL);
      start_recording ((1 + i / 2) << 20);
      gprof_profiler_clear (profiler);
      if (i < 11)
        gprof_profiler_stop (profiler, NULL);
    }
  for (guint i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);

  g_autoptr (GprofProfile) profile = stop_recording ();
  g_assert_cmpuint (count_objects (profile, "Child", ""), ==, 0);
}

static void
scramble (void *data, gsize size, guint n_bytes)
{
  for (guint i = 0; i < n_bytes; i++)
    ((guint8 *) data)[g_test_rand_int_range (0, size)] = g_test_rand_bit () ? 0xff : g_test_rand_int ();
}

static void
test_damaged_tables_give_a_valid_profile (void)
{
  g_autoptr (GPtrArray) objects = g_ptr_array_new_with_free_func (g_object_unref);
  GprofRingView view;

  start_heap (1);
  keep_objects (objects, child_get_type (), 20);
  g_object_unref (stop_recording ());
  g_assert_true (gprof_recorder_begin_reading (&view));
  gprof_recorder_end_reading ();

  GprofHeapTables *tables = (GprofHeapTables *) view.heap;
  for (guint round = 0; round < 12; round++)
    {
      scramble (&tables->header, offsetof (GprofHeapHeader, n_blocks), 3);
      scramble (tables->blocks, 40 * sizeof *tables->blocks, 100);
      scramble (tables->objects, 40 * sizeof *tables->objects, 100);
      scramble (tables->nodes, 60 * sizeof *tables->nodes, 30);
      scramble (tables->totals, 10 * sizeof *tables->totals, 30);
      if (round == 11)
        tables->header.n_blocks = tables->header.n_objects = tables->header.n_nodes =
            tables->header.n_totals = G_MAXUINT32;

      g_autoptr (GprofRecording) recording = gprof_recording_copy_own (gprof_now (), NULL);
      g_autoptr (GprofProfile) profile = gprof_recording_decode (recording, NULL, NULL);
      const GprofHeap *heap = gprof_profile_get_heap (profile, 0);
      for (guint32 i = 0; i < heap->n_blocks; i++)
        {
          const GprofHeapBlock *block = gprof_profile_get_heap_block (profile, 0, i);

          g_assert_true (block->stack == GPROF_NONE ||
                         block->stack < gprof_profile_get_stacks (profile)->length);
          g_assert_true (block->time >= heap->start && block->time <= heap->end);
        }
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
#define ADD(name) g_test_add_func ("/heap/" #name, test_##name)
  ADD (the_chance_is_that_of_libm);
  ADD (nothing_is_hooked_unless_asked_for);
  ADD (estimates_are_unbiased_at_any_size);
  ADD (a_full_table_is_thinned_without_bias);
  ADD (a_late_leak_has_its_place_when_stacks_have_filled_their_table);
  ADD (the_live_set_outlasts_the_ring);
  ADD (a_pause_sees_only_frees_and_a_stop_nothing);
  ADD (objects_are_counted_by_their_final_types);
  ADD (objects_past_the_bound_are_counted_as_missed);
  ADD (eight_threads_are_counted_exactly);
  ADD (it_starts_and_stops_while_eight_threads_allocate);
  ADD (damaged_tables_give_a_valid_profile);
  return g_test_run ();
}
