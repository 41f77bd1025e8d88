/* Follows a thread's chain of CPython frames. A tick can find it half built, so nothing in it is trusted. */

#include "gprof-python.h"

#define MAX_THREAD_STATES 4096
#define MAX_CHAIN 4096
#define MAX_STACK_SIZE ((uintptr_t) 1 << 30)
#define FIRST_OWNER_ON_C_STACK 3
#define ROOT_ANCHOR (UINTPTR_MAX - 1)

typedef struct
{
  GprofPythonNames names;
  uint8_t object[GPROF_PYTHON_MAX_FIELD + 8];
} Scratch;

_Static_assert(sizeof (Scratch) <= GPROF_SCRIPT_SCRATCH_SIZE, "the reader's memory fits its place");

GprofPython gprof_python;

static const GprofPythonOffsets *const at = &gprof_python.at;

/* Zero if it cannot be read. */
static uintptr_t
read_field (const GprofWalk *walk, uintptr_t object, uint32_t offset)
{
  uintptr_t word;

  return object != 0 && gprof_script_copy (walk, &word, object + offset, sizeof word) ? word : 0;
}

/* Gives the innermost frame, and in 3.11 the cframe that it belongs to. */
static bool
find_first_frame (const GprofWalk *walk, uintptr_t thread, uintptr_t *frame, uintptr_t *cframe)
{
  *frame = *cframe = read_field (walk, thread, at->thread_frame);
  return gprof_python.minor_version >= 13 || *cframe == 0 ||
         gprof_script_copy (walk, frame, *cframe + (gprof_python.minor_version == 11 ? 8 : 0), sizeof *frame);
}

/* A state without frames is passed over: that of a thread which has yet to start has its creator's id. */
static __attribute__ ((noinline)) uintptr_t
find_other_thread (const GprofWalk *walk, uint8_t *object)
{
  uintptr_t interpreter = read_field (walk, gprof_python.runtime, at->runtime_interpreters);
  uintptr_t thread = read_field (walk, interpreter, at->interpreter_threads), frame, cframe;

  for (unsigned i = 0; interpreter != 0 && i < MAX_THREAD_STATES; i++)
    if (thread == 0 || !gprof_script_copy (walk, object, thread, at->thread_id + sizeof (uintptr_t)))
      {
        interpreter = read_field (walk, interpreter, at->interpreter_next);
        thread = read_field (walk, interpreter, at->interpreter_threads);
      }
    else if (gprof_python_get_word (object, at->thread_id) == (uintptr_t) walk->tid &&
             find_first_frame (walk, thread, &frame, &cframe) && frame != 0)
      return thread;
    else
      thread = gprof_python_get_word (object, at->thread_next);
  return 0;
}

static uintptr_t
find_gil (const GprofWalk *walk, uintptr_t interpreter)
{
  return at->runtime_gil != 0 ? gprof_python.runtime + at->runtime_gil
                              : read_field (walk, interpreter, at->interpreter_gil);
}

static __attribute__ ((noinline)) void
check_for_gil_wait (const GprofWalk *walk, GprofScriptStack *stack, uintptr_t thread)
{
  uintptr_t address =
      find_gil (walk, thread != 0 ? read_field (walk, thread, at->thread_interpreter)
                                  : read_field (walk, gprof_python.runtime, at->runtime_interpreters));

  if (address != 0 && stack->futex - address < GPROF_PYTHON_GIL_SIZE)
    {
      gprof_store (&gprof_python.awaited_gil, address);
      gprof_script_add (stack, walk->registers.sp, GPROF_FRAME_WAITING_FOR_GIL);
    }
}

/* The interpreter says only that some thread is collecting, and a finalizer may have let ours run meanwhile.
 * It is ours if there is no other, or if we have had the GIL since before the collection. */
static __attribute__ ((noinline)) bool
is_collecting (const GprofWalk *walk, uintptr_t thread)
{
  uintptr_t interpreter = read_field (walk, thread, at->thread_interpreter);
  GprofPythonGil gil;

  if (!gprof_script_copy (walk, &gil, find_gil (walk, interpreter), sizeof gil) || gil.locked != 1 ||
      gil.last_holder != thread)
    return false;
  if ((uint32_t) read_field (walk, interpreter, at->interpreter_collecting) != 1)
    {
      gprof_store (&gprof_python.switches_before_collection, gil.n_switches + 1);
      return false;
    }
  return gprof_load (&gprof_python.switches_before_collection) == gil.n_switches + 1 ||
         (read_field (walk, interpreter, at->interpreter_threads) == thread &&
          read_field (walk, thread, at->thread_next) == 0);
}

/* Gives ANCHOR to the frames that were added without one. */
static void
set_anchors (GprofScriptStack *stack, uintptr_t anchor)
{
  for (uint32_t i = stack->depth; i > 0 && stack->frames[i - 1].anchor == 0; i--)
    stack->frames[i - 1].anchor = anchor;
}

/* Each call of the interpreter's loop runs some frames, and has a part of the chain on the C stack: its
 * cframe in 3.11, and later a frame of its own. Returns whether the chain was sound. */
static inline bool
add_frames (const GprofWalk *walk, GprofScriptStack *stack, Scratch *scratch, uintptr_t frame,
            uintptr_t cframe)
{
  const uint8_t *object = scratch->object;
  uintptr_t lowest = walk->registers.sp;
  bool is_full = false, is_anchored = true;

  for (unsigned n = 0; frame != 0; n++)
    {
      if (n == MAX_CHAIN)
        {
          set_anchors (stack, ROOT_ANCHOR);
          return is_full;
        }
      if (!gprof_script_copy (walk, scratch->object, frame, at->frame_mark + 1))
        return false;

      bool is_old = gprof_python.minor_version == 11;
      uintptr_t anchor = is_old ? cframe : frame;
      GprofRawFrame named = 0;

      is_anchored = object[at->frame_mark] >= (is_old ? 1 : FIRST_OWNER_ON_C_STACK);
      /* From 3.14, the pointer to the code has flags in its low bits. */
      if ((is_old || !is_anchored) && !is_full &&
          !gprof_python_name_frame (walk, &scratch->names,
                                    gprof_python_get_word (object, at->frame_code) & ~(uintptr_t) 3,
                                    gprof_python_get_word (object, at->frame_instruction), &named))
        return false;
      if (named != 0)
        is_full = !gprof_script_add (stack, 0, named);
      frame = gprof_python_get_word (object, at->frame_previous);
      if (!is_anchored)
        continue;

      if (anchor - lowest > MAX_STACK_SIZE)
        return false;
      set_anchors (stack, anchor);
      lowest = anchor + 1;
      if (is_full)
        return true;
      if (is_old && read_field (walk, cframe = read_field (walk, cframe, 16), 8) != frame)
        return false;
    }
  return is_anchored;
}

void
gprof_python_read_stack (const GprofWalk *walk, GprofScriptStack *stack, void *memory)
{
  Scratch *scratch = memory;
  uintptr_t thread =
      walk->tid != 0 ? find_other_thread (walk, scratch->object) : (uintptr_t) gprof_python.get_thread ();
  uintptr_t frame, cframe;

  if (walk->tid != 0 && stack->futex != 0)
    check_for_gil_wait (walk, stack, thread);
  if (thread == 0)
    return;

  uint32_t first = stack->depth;
  scratch->names.generation = atomic_load (&gprof_python.generation);
  bool is_sound = find_first_frame (walk, thread, &frame, &cframe);
  if (is_sound && frame != 0 && walk->in_handler && is_collecting (walk, thread))
    gprof_script_add (stack, 0, GPROF_FRAME_COLLECTING);
  if (!is_sound || !add_frames (walk, stack, scratch, frame, cframe))
    {
      stack->depth = first;
      gprof_script_add (stack, ROOT_ANCHOR, GPROF_FRAME_SCRIPT_MISSING);
    }
}
