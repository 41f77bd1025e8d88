#pragma once

/* Reads the script frames of SpiderMonkey, the engine in GJS. The layouts are those of its headers
 * ProfilingStack.h and ProfilingFrameIterator.h, in versions 102, 115, 128 and 140. */

#include <pthread.h>

#include "gprof-script.h"

/* ProfilingStack. The engine keeps its interpreted frames there, between entries for C++ functions. */
typedef struct
{
  uint32_t capacity;
  _Atomic uintptr_t entries;
  _Atomic uint32_t depth;
} GprofProfilingStack;

/* The script frames under a call from the script into C, kept in the frame of that call for the watcher. */
typedef struct GprofSavedFrames
{
  const struct GprofSavedFrames *outer;
  uint32_t n_entries; /* of the profiling stack, which these stand for */
  uint32_t depth;
  uint32_t n_spans;
  GprofScriptSpan spans[8];
  GprofScriptFrame frames[96];
} GprofSavedFrames;

typedef struct
{
  /* Set once, before there is a context. */
  bool (*is_profiling) (void *context);
  void (*begin_iterator) (void *iterator, void *context, const void *registers, const void *position);
  void (*advance_iterator) (void *iterator);
  void (*end_iterator) (void *iterator);
  bool (*is_wasm) (const void *iterator);
  uintptr_t (*get_address) (const void *iterator);
  uint32_t (*extract_frames) (const void *iterator, void *frames, uint32_t offset, uint32_t end);
  /* Only where compiled code has no frame pointers. */
  struct GprofEntryRegisters (*get_entry_registers) (const void *iterator);
  uint32_t first_collecting_category;
  /* The interpreter may push no entry when it resumes a generator or an async function. */
  bool omits_resumed;

  /* Written by the context's thread. */
  void *_Atomic context;
  _Atomic pthread_t thread;
  _Atomic int32_t tid;
  GprofProfilingStack stack;
  const GprofSavedFrames *_Atomic saved; /* the innermost */
} GprofSpiderMonkey;

extern GprofSpiderMonkey gprof_spidermonkey;

/* On the context's thread. This runs the engine's profiling iterator. */
void gprof_spidermonkey_read_own (const GprofWalk *walk, GprofScriptStack *stack, void *scratch);

/* On the context's thread, as CALLER calls into C. Fails if the recording has ended, or the stack is too
 * deep. */
bool gprof_spidermonkey_save (GprofSavedFrames *saved, GprofRegisters caller);

/* On the watcher. This runs no code of the engine's. */
void gprof_spidermonkey_read_blocked (const GprofWalk *walk, GprofScriptStack *stack, void *scratch);
