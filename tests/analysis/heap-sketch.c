#include "heap-sketch.h"

#include <math.h>

#include "gather/profile/gprof-profile-private.h"

#define SECONDS(seconds) MS (1000 * (seconds))

HeapSketch
heap_sketch_begin (guint seed, double seconds, GprofHeap heap)
{
  HeapSketch self = { sketch_begin (), g_rand_new_with_seed (seed), seconds };

  heap.end = SECONDS (seconds);
  heap.interval = HEAP_INTERVAL;
  gprof_builder_add_heap (self.sketch.builder, &heap);
  return self;
}

GprofProfile *
heap_sketch_finish (HeapSketch *self)
{
  g_autoptr (GprofBuilder) builder = self->sketch.builder;
  gint64 end = SECONDS (self->seconds);
  /* One seed is one process. */
  g_autofree char *id = g_strdup_printf ("run-%u", g_rand_int (self->random));

  /* A file cannot hold the far end that a sketch gives its threads. */
  gprof_profile_get_thread_store (gprof_builder_peek (builder), 0)->thread.end = end;
  self->sketch.now = end - MS (1000);
  sketch_run (&self->sketch, 20, DISPATCH "lay_out");
  sketch_wait (&self->sketch, GPROF_SAMPLE_IDLE, 980, POLL);
  gprof_builder_add_process (builder, &(GprofProcess){ id, "app", "app", 100, 1, end - MS (1000), end });
  sketch_note (&self->sketch, GPROF_NOTE_METADATA, "executable", "app");
  g_rand_free (self->random);
  return gprof_builder_finish (builder, &(GprofProfileInfo){ MS (1), .start = end - MS (1000), end });
}

static double
draw_exponential (GRand *random, double mean)
{
  return -mean * log (1 - g_rand_double (random));
}

void
heap_sketch_allocate (HeapSketch *self, const char *frames, double from, double to, double bytes, guint size,
                      Keeping keeping, double lifetime)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (g_rand_int (self->random));
  guint64 weight = size / -expm1 (-(double) size / HEAP_INTERVAL), n_samples = 0;
  guint32 stack = sketch_stack (&self->sketch, frames);

  for (guint64 block = 0;; block++)
    {
      block += (guint64) (draw_exponential (random, HEAP_INTERVAL) / size);

      double time = from + (to - from) * (double) block * size / bytes;
      double kept = keeping == KEEP_AT_RANDOM ? draw_exponential (random, lifetime) : lifetime;

      if ((double) block * size >= bytes || time > self->seconds)
        break;
      n_samples++;
      if (keeping == KEEP_FOR_EVER || time + kept > self->seconds)
        gprof_builder_add_heap_block (self->sketch.builder, 0,
                                      &(GprofHeapBlock){ SECONDS (time),
                                                         ((guint64) stack << 36) + block * size, size, weight,
                                                         stack, 100 });
    }
  gprof_builder_add_heap_total (
      self->sketch.builder, 0,
      &(GprofHeapTotal){ n_samples * weight, n_samples * weight / size, n_samples, stack });
}

void
heap_sketch_create (HeapSketch *self, const char *frames, double from, double to, const char *type,
                    guint count)
{
  guint32 stack = sketch_stack (&self->sketch, frames);

  for (guint i = 0; i < count && from + (to - from) * i / count < self->seconds; i++)
    gprof_builder_add_heap_objects (
        self->sketch.builder, 0,
        &(GprofHeapObjects){ SECONDS (from + (to - from) * i / count), type, 1, stack });
}

static void
add_exactly (HeapSketch *self, const char *frames, double from, double to, guint n_samples, guint size,
             double total)
{
  guint32 stack = sketch_stack (&self->sketch, frames);
  guint64 weight = MAX (size, HEAP_INTERVAL);

  for (guint i = 0; i < n_samples; i++)
    gprof_builder_add_heap_block (self->sketch.builder, 0,
                                  &(GprofHeapBlock){ SECONDS (from + (to - from) * i / n_samples),
                                                     ((guint64) (stack + 2) << 36) + (guint64) i * size, size,
                                                     weight, stack, 100 });
  gprof_builder_add_heap_total (self->sketch.builder, 0,
                                &(GprofHeapTotal){ total, total / size, (guint64) total / weight, stack });
}

GprofProfile *
heap_sketch_fixture (void)
{
  HeapSketch self = heap_sketch_begin (1, 10,
                                       (GprofHeap){ .last_interval = 2 << 16,
                                                    .in_use = 60 << 20,
                                                    .in_use_at_start = 8 << 20,
                                                    .has_slices = TRUE,
                                                    .has_objects = TRUE });
  gint64 times[20];
  double bytes[20];

  add_exactly (&self, DISPATCH "on_tick remember_row" G_MALLOC, 0, 10, 320, 1024, 20 * MIB);
  add_exactly (&self, "main load_icons" G_MALLOC, 0.1, 0.1, 1, 30 << 20, 30 * MIB);
  add_exactly (&self, DISPATCH "on_tick lay_out" G_MALLOC, 9.9, 10, 16, 1024, 2048 * MIB);
  add_exactly (&self, NULL, 3, 3, 1, 1024, 64 * KIB);
  heap_sketch_create (&self, DISPATCH "on_tick add_label libgtk-4.so.1:gtk_label_new" NEW_OBJECT, 0, 10,
                      "GtkLabel", 1000);
  heap_sketch_create (&self,
                      DISPATCH "on_tick add_label libgtk-4.so.1:gtk_label_new" NEW_OBJECT
                               " libgtk-4.so.1:+0x40" NEW_OBJECT,
                      0, 10, "GtkCssNode", 2000);
  heap_sketch_create (&self, "main build_window" NEW_OBJECT, 0.2, 0.2, "GtkLabel", 50);
  heap_sketch_create (&self, "main build_window" NEW_OBJECT, 0.2, 0.2, HOSTILE_TYPE, 3000);
  for (guint i = 0; i < G_N_ELEMENTS (times); i++)
    {
      times[i] = MS (500 * (i + 1));
      bytes[i] = (41 + i) * MIB;
    }
  gprof_builder_add_series (self.sketch.builder,
                            &(GprofSeries){ GPROF_SERIES_NAME_ANONYMOUS, 0, GPROF_UNIT_BYTES, TRUE,
                                            G_N_ELEMENTS (times), times, bytes });
  return heap_sketch_finish (&self);
}
