#pragma once

#include "gprof-arch.h"
#include "gprof-rules.h"

/* Ends a stack that was cut short only because another thread was using the unwinder. */
#define GPROF_FRAME_BUSY gprof_raw_frame (GPROF_FRAME_INCOMPLETE, 1)
/* Ends one that met a module for which the ring had no room. */
#define GPROF_FRAME_MODULES_FULL gprof_raw_frame (GPROF_FRAME_INCOMPLETE, 2)

typedef struct
{
  _Atomic uintptr_t sp; /* of the function that pushed it */
  _Atomic GprofStringRef name;
} GprofLabel;

typedef struct
{
  _Atomic uint32_t depth;
  GprofLabel entries[GPROF_MAX_LABELS];
} GprofLabels;

#define GPROF_MAX_SCRIPT_FRAMES 1024
#define GPROF_MAX_SCRIPT_SPANS 32
#define GPROF_SCRIPT_SCRATCH_SIZE (16 * 1024)

typedef enum
{
  GPROF_SCRIPT_PYTHON,
  GPROF_SCRIPT_JAVASCRIPT,
  GPROF_N_SCRIPT_LANGUAGES,
} GprofScriptLanguage;

typedef struct
{
  uintptr_t anchor;
  GprofRawFrame frame;
} GprofScriptFrame;

/* A part of the C stack in which any code outside a module is a script's, compiled at run time. */
typedef struct
{
  uintptr_t low;
  uintptr_t high;
  bool has_frames;       /* for that code; otherwise a placeholder stands for it */
  GprofRegisters caller; /* where the walk goes on; if zero, it follows frame pointers */
} GprofScriptSpan;

/* What the readers of gprof-script.h fill in. */
typedef struct
{
  uintptr_t futex; /* from the watcher: what the thread waits on, or 0 */
  uint32_t depth;
  uint32_t n_spans;
  GprofScriptSpan spans[GPROF_MAX_SCRIPT_SPANS];
  uintptr_t readable_pages[64];
  GprofScriptFrame frames[GPROF_MAX_SCRIPT_FRAMES];
  _Alignas(16) uint8_t scratch[GPROF_N_SCRIPT_LANGUAGES][GPROF_SCRIPT_SCRATCH_SIZE];
} GprofScriptStack;

/* An ordinary rule, unpacked. */
typedef struct
{
  uint64_t key;
  GprofRawFrame frame;
  int32_t cfa_offset; /* all in bytes */
  int32_t return_offset;
  int32_t fp_offset;
  bool is_from_sp;
  bool saves_fp;
} GprofRecentRule;

/* What a walk leaves for the next. Has one user at a time. */
typedef struct
{
  GprofMappingCache mappings;
  /* By stack pointer. Most frames are still where they were, and their rules are close together here, and can
   * be fetched before the return address is known. */
  GprofRecentRule recent[256];
  GprofScriptStack scripts;
} GprofWalkCache;

/* Between two ticks the program drives these tables out of the processor's caches. A walk would wait for
 * their lines one after another, and this fetches them side by side. */
static inline void
gprof_walk_cache_prefetch (const GprofWalkCache *cache)
{
  for (size_t offset = 0; offset < offsetof (GprofWalkCache, scripts); offset += 64)
    __builtin_prefetch ((const char *) cache + offset);
}

typedef struct
{
  GprofRegisters registers;
  uintptr_t context; /* the ucontext_t of the last interrupted frame that the walk has reached, or 0 */
  bool at_return;    /* whether the pc is a return address */
  bool fp_is_unknown;
  bool sp_is_too_low; /* after a step by a frame record that need not end its frame */
  bool in_handler;
  int32_t tid; /* of the thread, if it is not the caller */
  GprofMemory memory;
  GprofWalkCache *cache;
  const GprofLabels *labels;
} GprofWalk;

extern uintptr_t gprof_fiber_return;

/* Fills FRAMES, leaf first, and returns how many there are. A stack that could not be followed to its root
 * ends in a frame that says so. */
uint32_t gprof_walk (GprofWalk *walk, GprofRawFrame frames[GPROF_MAX_FRAMES]);

/* Goes to the caller's frame, and returns whether there is one to be had. *MAPPING is NULL at first. */
bool gprof_walk_step (GprofWalk *walk, const GprofMapping **mapping, bool *is_root);

/* The frame for the start of a function. */
GprofRawFrame gprof_walk_describe (GprofWalk *walk, uintptr_t function);

/* Counts the losses that a walk's placeholders stand for, if any. */
void gprof_walk_count_loss (const GprofRawFrame *frames, uint32_t depth);
