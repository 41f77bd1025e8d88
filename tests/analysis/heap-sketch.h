#pragma once

#include "sketch.h"

#define KIB 1024.0
#define MIB (1024 * KIB)
#define HEAP_INTERVAL (64 << 10)
#define G_MALLOC " libglib-2.0.so.0:g_malloc"
#define NEW_OBJECT " libgobject-2.0.so.0:g_object_new libgobject-2.0.so.0:g_type_create_instance"

/* A sketch whose heap is sampled as the probe does it. Times are seconds. */
typedef struct
{
  Sketch sketch;
  GRand *random;
  double seconds;
} HeapSketch;

typedef enum
{
  KEEP_FOR_EVER,
  KEEP_FOR_A_TIME,
  KEEP_AT_RANDOM, /* for that time on average */
} Keeping;

/* The heap is watched from 0 to SECONDS. HEAP has its other members. */
HeapSketch heap_sketch_begin (guint seed, double seconds, GprofHeap heap);
GprofProfile *heap_sketch_finish (HeapSketch *self);

/* Allocates BYTES in blocks of SIZE, evenly from FROM to TO. What would be after the sketch's end is left
 * out, so that a longer sketch of one seed is a later capture. */
void heap_sketch_allocate (HeapSketch *self, const char *frames, double from, double to, double bytes,
                           guint size, Keeping keeping, double lifetime);
void heap_sketch_create (HeapSketch *self, const char *frames, double from, double to, const char *type,
                         guint count);

/* Ten seconds, of which the ring has the last. Every figure is exact:
 *
 *   remember_row  20 MiB live of 20, in 320 samples of 1 KiB blocks over the whole time
 *   load_icons    30 MiB live of 30, in one block at the start
 *   lay_out       1 MiB live of 2048, in 16 samples at the end
 *   no stack      64 KiB live of 64
 *   add_label     1000 GtkLabel and 2000 GtkCssNode over the whole time
 *   build_window  50 GtkLabel and 3000 of a type with a hostile name, at the start */
GprofProfile *heap_sketch_fixture (void);
#define HOSTILE_TYPE "</script><img src=x onerror=\"window.injected=1\">\033[31m/home/anna/x"
