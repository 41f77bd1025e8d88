/* Finds a register that the stack walk needs and lacks. */

#include "gprof-recovery.h"

#include <dlfcn.h>

#include "gprof-unwind-stack.h"
#include "gprof-unwinder.h"

/* Each costs a step of libunwind's, which no cache keeps. */
#define MAX_RETRACED_FRAMES 16
#define MAX_CHECKED_FRAMES 8

/* The frame pointer points to where the rule says that the caller's is saved. */
bool
gprof_recover_stack_pointer (GprofWalk *walk, GprofRule rule)
{
  bool is_at_cfa = rule.fp_place == GPROF_SAVED_AT_CFA;
  uintptr_t sp = walk->registers.fp - rule.fp_offset * GPROF_WORD - (is_at_cfa ? rule.cfa_offset : 0);

  walk->sp_is_too_low = false;
  if (rule.cfa_register != GPROF_ARCH_SP)
    return true;
  if (!(is_at_cfa || rule.fp_place == GPROF_SAVED_AT_BASE) || sp - walk->registers.sp > GPROF_MAX_FRAME_SIZE)
    return false;
  walk->registers.sp = sp;
  return true;
}

typedef struct
{
  GprofWalk *walk;
  const GprofMapping *mapping;
  size_t size;
} Measurement;

static void
measure_frame (void *data)
{
  Measurement *job = data;
  uintptr_t address = job->walk->registers.pc - job->walk->at_return, function;
  uint8_t prologue[64];
  GprofRule rule;

  if (gprof_unwinder_find_rule (&job->walk->memory, job->mapping, address, GPROF_ARCH_FP, &rule, &function) &&
      function != 0 && gprof_memory_copy (&job->walk->memory, prologue, function, sizeof prologue))
    job->size = gprof_arch_measure_frame (prologue, GPROF_MIN (sizeof prologue, address - function + 7));
}

static bool
step_to_caller (GprofWalk *walk, GprofRule rule)
{
  return gprof_step_by_rule (walk, rule) == GPROF_STEP_DONE &&
         (gprof_step_follows_call (walk, walk->registers.pc) || gprof_step_returns_from_signal (walk) ||
          walk->registers.pc == gprof_fiber_return);
}

/* Takes up to two steps, the first by RULE, and fails if they show the frame pointer to be a wrong guess. */
static GprofStepResult
check_guess (GprofWalk *walk, GprofRule rule)
{
  const GprofMapping *caller;
  GprofRawFrame frame;

  if (gprof_step_by_rule (walk, rule) != GPROF_STEP_DONE)
    return GPROF_STEP_FAILED;

  GprofLookup lookup = gprof_modules_find (&walk->cache->mappings, &walk->memory, walk->registers.pc - 1,
                                           walk->in_handler, &caller);
  /* A saved register can point to data, and the data before that can read as a call. */
  if (lookup == GPROF_LOOKUP_NOT_CODE)
    return GPROF_STEP_FAILED;
  if (lookup == GPROF_LOOKUP_NO_MODULE || lookup == GPROF_LOOKUP_FULL)
    return GPROF_STEP_DONE;
  if (lookup == GPROF_LOOKUP_BUSY || !gprof_step_find_rule (walk, caller, &rule, &frame))
    return GPROF_STEP_BUSY;
  if (!rule.is_ordinary || walk->fp_is_unknown)
    return GPROF_STEP_DONE;

  /* The record of a call that is over has a caller whose frame has since been written over. */
  return step_to_caller (walk, rule) ? GPROF_STEP_DONE : GPROF_STEP_FAILED;
}

/* Takes some more steps. Returns the sp at which they met no return address, or 0. */
static uintptr_t
find_dead_end (GprofWalk *walk)
{
  const GprofMapping *mapping;
  GprofRawFrame frame;
  GprofRule rule;

  for (unsigned n = 0; n < MAX_CHECKED_FRAMES && !walk->fp_is_unknown && !walk->sp_is_too_low; n++)
    {
      if (gprof_modules_find (&walk->cache->mappings, &walk->memory, walk->registers.pc - 1, walk->in_handler,
                              &mapping) != GPROF_LOOKUP_FOUND ||
          !gprof_step_find_rule (walk, mapping, &rule, &frame) || !rule.is_ordinary)
        break;
      if (!step_to_caller (walk, rule))
        return walk->registers.sp;
    }
  return 0;
}

/* The kernel tells only a blocked thread's sp and pc. The frame record is the first thing that looks like one
 * above the function's locals, which are skipped because they can hold records left over from earlier calls.
 * If its callers soon end in nothing, it yields to a record among them whose own callers do not. */
__attribute__ ((noinline)) bool
gprof_recover_frame_pointer (GprofWalk *walk, const GprofMapping *mapping, GprofRule rule)
{
  Measurement measurement = { walk, mapping, 0 };
  uintptr_t caller_fp, return_address, first_dead_end = 0;
  struct dl_find_object object;
  /* Compilers make the frame pointer point to the record. Hand-written code, as in libffi, need not. */
  intptr_t distance = rule.is_ordinary && rule.fp_place == GPROF_SAVED_AT_CFA
                          ? rule.cfa_offset + rule.fp_offset * GPROF_WORD
                          : 0;
  uintptr_t alignment = distance == 0 ? 2 * GPROF_WORD : GPROF_WORD;

  if (!gprof_unwind_stack_run (measure_frame, &measurement, walk->in_handler))
    return false;
  for (uintptr_t record = walk->registers.sp + (measurement.size & -GPROF_WORD);
       (first_dead_end == 0 || record < first_dead_end) &&
       gprof_step_read_frame_record (walk, record, &caller_fp, &return_address);
       record += GPROF_WORD)
    {
      return_address = gprof_arch_strip_return (return_address);
      if (record % alignment != 0 || _dl_find_object ((void *) return_address, &object) != 0 ||
          !gprof_step_follows_call (walk, return_address))
        continue;

      GprofWalk trial = *walk;
      trial.registers.fp = record - distance;
      trial.fp_is_unknown = false;

      GprofStepResult result = check_guess (&trial, rule);
      uintptr_t dead_end = result == GPROF_STEP_DONE ? find_dead_end (&trial) : 0;
      /* The trial may have read other pages into the buffer that it shares with us. */
      walk->memory = trial.memory;
      if (result == GPROF_STEP_FAILED || (first_dead_end != 0 && dead_end != 0))
        continue;

      walk->registers.fp = record - distance;
      walk->fp_is_unknown = false;
      if (dead_end == 0)
        return result != GPROF_STEP_BUSY;
      first_dead_end = dead_end;
    }
  return true;
}

typedef struct
{
  const GprofWalk *walk;
  const GprofMapping *mapping;
  unsigned number;
  GprofRule rule;
} RegisterSearch;

static void
find_saved_register (void *data)
{
  RegisterSearch *job = data;

  if (!gprof_unwinder_find_rule (&job->walk->memory, job->mapping,
                                 job->walk->registers.pc - job->walk->at_return, job->number, &job->rule,
                                 NULL))
    job->rule.fp_place = GPROF_SAVED_NOWHERE;
}

/* Takes a step, and turns *VALUE into what the register with this NUMBER holds in the caller. */
static GprofStepResult
step_with_register (GprofWalk *walk, unsigned number, uintptr_t *value)
{
  RegisterSearch search = { .walk = walk, .number = number };
  GprofRawFrame frame;
  GprofRule rule;

  GprofLookup lookup =
      gprof_modules_find (&walk->cache->mappings, &walk->memory, walk->registers.pc - walk->at_return,
                          walk->in_handler, &search.mapping);
  if (lookup != GPROF_LOOKUP_FOUND)
    return lookup == GPROF_LOOKUP_BUSY ? GPROF_STEP_BUSY : GPROF_STEP_FAILED;
  if (!gprof_step_find_rule (walk, search.mapping, &rule, &frame) ||
      !gprof_unwind_stack_run (find_saved_register, &search, walk->in_handler))
    return GPROF_STEP_BUSY;
  if (rule.kind != GPROF_RULE_CFA || gprof_step_by_rule (walk, rule) != GPROF_STEP_DONE)
    return GPROF_STEP_FAILED;

  bool is_known =
      search.rule.fp_place == GPROF_SAVED_AT_CFA
          ? gprof_memory_read (&walk->memory, walk->registers.sp + search.rule.fp_offset * GPROF_WORD, value)
          : search.rule.fp_place == GPROF_SAVED_IN_REGISTER && search.rule.fp_offset == (int) number;
  return is_known ? GPROF_STEP_DONE : GPROF_STEP_FAILED;
}

/* For a frame that is found from a register that the walk does not carry, as in the loader's lazy binding:
 * walks from the interrupted frame again, and tracks that one too. */
__attribute__ ((noinline, cold)) GprofStepResult
gprof_recover_and_step (GprofWalk *walk, GprofRule rule)
{
  GprofWalk again = *walk;
  uintptr_t base = 0;
  GprofStepResult result = walk->context != 0 &&
                                   gprof_step_into_context (&again, walk->context) == GPROF_STEP_DONE &&
                                   gprof_step_read_register (&again, rule.cfa_register, &base)
                               ? GPROF_STEP_DONE
                               : GPROF_STEP_FAILED;

  for (unsigned n = 0;
       result == GPROF_STEP_DONE && (again.registers.sp != walk->registers.sp || !again.at_return); n++)
    result =
        n < MAX_RETRACED_FRAMES ? step_with_register (&again, rule.cfa_register, &base) : GPROF_STEP_FAILED;
  /* The two walks share a buffer. */
  walk->memory = again.memory;

  if (result == GPROF_STEP_DONE)
    result = gprof_step_from (walk, rule, base);
  return result == GPROF_STEP_DONE && !gprof_step_follows_call (walk, walk->registers.pc) ? GPROF_STEP_FAILED
                                                                                          : result;
}
