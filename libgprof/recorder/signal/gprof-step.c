/* Steps from one frame to its caller's. */

#include "gprof-step.h"

/* How far above the stack pointer we believe a frame to end when no unwind data says so. */
#define MAX_GUESSED_FRAME_SIZE ((uintptr_t) 1 << 16)

__attribute__ ((noinline)) bool
gprof_step_follows_call (const GprofWalk *walk, uintptr_t address)
{
  uint8_t code[GPROF_ARCH_CODE_SIZE];

  return gprof_memory_copy (&walk->memory, code, address - sizeof code, sizeof code) &&
         gprof_arch_ends_in_call (code);
}

bool
gprof_step_read_register (GprofWalk *walk, unsigned number, uintptr_t *value)
{
  if (number == GPROF_ARCH_SP || number == GPROF_ARCH_FP)
    {
      *value = number == GPROF_ARCH_SP ? walk->registers.sp : walk->registers.fp;
      return number == GPROF_ARCH_SP || !walk->fp_is_unknown;
    }
  return !walk->at_return && walk->context != 0 &&
         gprof_memory_read (&walk->memory, walk->context + gprof_arch_get_register_offset (number), value);
}

static bool
read_saved (GprofWalk *walk, GprofRule rule, GprofSavedPlace place, intptr_t offset, uintptr_t cfa,
            uintptr_t *value)
{
  unsigned base_register = rule.cfa_register == GPROF_ARCH_SP ? GPROF_ARCH_SP : GPROF_ARCH_FP;
  uintptr_t base = cfa;

  if (place == GPROF_SAVED_IN_REGISTER)
    return gprof_step_read_register (walk, offset, value);
  if (place == GPROF_SAVED_NOWHERE ||
      (place == GPROF_SAVED_AT_BASE && !gprof_step_read_register (walk, base_register, &base)))
    return false;
  return gprof_memory_read (&walk->memory, base + offset * GPROF_WORD, value);
}

static GprofStepResult
arrive (GprofWalk *walk, uintptr_t return_address, uintptr_t sp, uintptr_t fp)
{
  walk->registers = (GprofRegisters){ gprof_arch_strip_return (return_address), sp, fp };
  walk->at_return = true;
  return GPROF_STEP_DONE;
}

GprofStepResult
gprof_step_from (GprofWalk *walk, GprofRule rule, uintptr_t base)
{
  uintptr_t cfa = base + rule.cfa_offset, return_address, fp = 0;

  if (rule.kind == GPROF_RULE_CFA_INDIRECT &&
      (cfa - walk->registers.sp > GPROF_MAX_FRAME_SIZE || !gprof_memory_read (&walk->memory, cfa, &cfa)))
    return GPROF_STEP_FAILED;
  if (cfa - walk->registers.sp > GPROF_MAX_FRAME_SIZE || (cfa == walk->registers.sp && walk->at_return) ||
      !read_saved (walk, rule, rule.return_place, rule.return_offset, cfa, &return_address))
    return GPROF_STEP_FAILED;

  walk->fp_is_unknown = !read_saved (walk, rule, rule.fp_place, rule.fp_offset, cfa, &fp);
  return arrive (walk, return_address, cfa, fp);
}

GprofStepResult
gprof_step_by_rule (GprofWalk *walk, GprofRule rule)
{
  uintptr_t base;

  return gprof_step_read_register (walk, rule.cfa_register, &base) ? gprof_step_from (walk, rule, base)
                                                                   : GPROF_STEP_FAILED;
}

GprofStepResult
gprof_step_into_context (GprofWalk *walk, uintptr_t context)
{
  GprofRegisters *registers = &walk->registers;

  if (!gprof_memory_read (&walk->memory, context + gprof_arch_get_register_offset (GPROF_ARCH_PC),
                          &registers->pc) ||
      !gprof_memory_read (&walk->memory, context + gprof_arch_get_register_offset (GPROF_ARCH_SP),
                          &registers->sp) ||
      !gprof_memory_read (&walk->memory, context + gprof_arch_get_register_offset (GPROF_ARCH_FP),
                          &registers->fp))
    return GPROF_STEP_FAILED;
  walk->context = context;
  walk->at_return = walk->fp_is_unknown = walk->sp_is_too_low = false;
  return GPROF_STEP_DONE;
}

GprofStepResult
gprof_step_through_signal (GprofWalk *walk)
{
  return gprof_step_into_context (walk, walk->registers.sp + GPROF_ARCH_SIGNAL_CONTEXT_OFFSET);
}

bool
gprof_step_read_frame_record (GprofWalk *walk, uintptr_t fp, uintptr_t *caller_fp, uintptr_t *return_address)
{
  return fp - walk->registers.sp <= MAX_GUESSED_FRAME_SIZE &&
         gprof_memory_read (&walk->memory, fp, caller_fp) &&
         gprof_memory_read (&walk->memory, fp + GPROF_WORD, return_address);
}

GprofStepResult
gprof_step_by_frame_pointer (GprofWalk *walk)
{
  uintptr_t fp = walk->registers.fp, caller_fp, return_address;

  /* The loader's entry point, which runs constructors, has no unwind data. */
  if (walk->registers.sp - (gprof_memory_get_initial_sp () - 4 * GPROF_WORD) <= 8 * GPROF_WORD)
    return GPROF_STEP_ROOT;
  if (walk->fp_is_unknown || !gprof_step_read_frame_record (walk, fp, &caller_fp, &return_address) ||
      !gprof_step_follows_call (walk, gprof_arch_strip_return (return_address)))
    return GPROF_STEP_FAILED;
  walk->sp_is_too_low = !GPROF_ARCH_RECORD_ENDS_FRAME;
  return arrive (walk, return_address, fp + 2 * GPROF_WORD, caller_fp);
}

__attribute__ ((noinline)) bool
gprof_step_returns_from_signal (const GprofWalk *walk)
{
  uint8_t code[GPROF_ARCH_CODE_SIZE];

  return gprof_memory_copy (&walk->memory, code, walk->registers.pc, sizeof code) &&
         gprof_arch_is_signal_return (code);
}

bool
gprof_step_find_rule (GprofWalk *walk, const GprofMapping *mapping, GprofRule *rule, GprofRawFrame *frame)
{
  uintptr_t address = walk->registers.pc - walk->at_return;

  return gprof_rules_find (gprof_rule_key (mapping->module, address - mapping->base, walk->at_return), rule,
                           frame) ||
         gprof_rules_learn (&walk->memory, mapping, address, walk->at_return, walk->in_handler, rule, frame);
}
