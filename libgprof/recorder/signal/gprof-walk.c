/* Walks a stack from its leaf to its root. */

#include "gprof-walk.h"

#include "gprof-recovery.h"
#include "gprof-ring-writer.h"
#include "gprof-script.h"

uintptr_t gprof_fiber_return;

static const GprofMapping no_mapping;

/* Any step that the loop in gprof_walk() does not take itself. Leaves *FRAME zero if the pc is not a frame.
 */
static __attribute__ ((noinline)) GprofStepResult
step_slowly (GprofWalk *walk, const GprofMapping **mapping, GprofRawFrame *frame)
{
  uintptr_t address = walk->registers.pc - walk->at_return;
  GprofRule rule;

  *frame = 0;
  if (walk->at_return && walk->registers.pc == gprof_fiber_return)
    return GPROF_STEP_ROOT;

  if (address - (*mapping)->code_start >= (*mapping)->code_size)
    {
      *mapping = &no_mapping;

      GprofLookup lookup =
          gprof_modules_find (&walk->cache->mappings, &walk->memory, address, walk->in_handler, mapping);
      if (lookup == GPROF_LOOKUP_NO_MODULE && walk->at_return && gprof_step_returns_from_signal (walk))
        return gprof_step_through_signal (walk);
      if (lookup == GPROF_LOOKUP_FULL)
        {
          *frame = gprof_raw_frame (GPROF_FRAME_ADDRESS, address);
          return GPROF_STEP_MODULES_FULL;
        }
      if (lookup != GPROF_LOOKUP_FOUND)
        {
          if (!walk->at_return ||
              (lookup == GPROF_LOOKUP_NO_MODULE && gprof_step_follows_call (walk, walk->registers.pc)))
            *frame = gprof_raw_frame (GPROF_FRAME_ADDRESS, address);
          return lookup == GPROF_LOOKUP_BUSY ? GPROF_STEP_BUSY
                 : *frame != 0               ? gprof_step_by_frame_pointer (walk)
                                             : GPROF_STEP_FAILED;
        }
    }

  if (!gprof_step_find_rule (walk, *mapping, &rule, frame))
    return GPROF_STEP_BUSY;

  switch ((GprofRuleKind) rule.kind)
    {
    case GPROF_RULE_ROOT:
      return GPROF_STEP_ROOT;
    case GPROF_RULE_SIGNAL:
      return gprof_step_through_signal (walk);
    case GPROF_RULE_UNKNOWN:
      return gprof_step_by_frame_pointer (walk);
    case GPROF_RULE_UNUSABLE:
      return GPROF_STEP_FAILED;
    default:
      if (walk->fp_is_unknown && rule.cfa_register == GPROF_ARCH_FP &&
          !gprof_recover_frame_pointer (walk, *mapping, rule))
        return GPROF_STEP_BUSY;
      if (walk->sp_is_too_low && !gprof_recover_stack_pointer (walk, rule))
        return GPROF_STEP_FAILED;
      if (walk->at_return && rule.cfa_register != GPROF_ARCH_SP && rule.cfa_register != GPROF_ARCH_FP)
        return gprof_recover_and_step (walk, rule);
      return gprof_step_by_rule (walk, rule);
    }
}

static __attribute__ ((noinline, cold)) bool
fetch_rule (GprofRecentRule *recent, uint64_t key)
{
  GprofRawFrame frame;
  GprofRule rule;

  if (!gprof_rules_find (key, &rule, &frame) || !rule.is_ordinary)
    return false;
  *recent = (GprofRecentRule){
    .key = key,
    .frame = frame,
    .cfa_offset = rule.cfa_offset,
    .return_offset = rule.return_offset * GPROF_WORD,
    .fp_offset = rule.fp_offset * GPROF_WORD,
    .is_from_sp = rule.cfa_register == GPROF_ARCH_SP,
    .saves_fp = rule.fp_place == GPROF_SAVED_AT_CFA,
  };
  return true;
}

/* Steps through ordinary frames of one module, whose rules are known and whose words are in the window, with
 * the registers kept out of memory. Stops at END, or short of the frame that holds the label at LABEL_SP. */
static inline __attribute__ ((no_sanitize ("address", "thread", "undefined"))) GprofRawFrame *
step_quickly (GprofWalk *walk, const GprofMapping *mapping, GprofRawFrame *out, const GprofRawFrame *end,
              uintptr_t label_sp)
{
  const uintptr_t code_start = mapping->code_start + 1, code_size = mapping->code_size;
  const uintptr_t low = walk->memory.start, span = walk->memory.span, shift = walk->memory.shift;
  const uint64_t key_base = gprof_rule_key (mapping->module, 0, true) - mapping->base - 1;
  uintptr_t pc = walk->registers.pc, sp = walk->registers.sp, fp = walk->registers.fp;
  GprofRecentRule *recent = walk->cache->recent;

  for (; out < end && pc - code_start < code_size; out++)
    {
      GprofRecentRule *rule = &recent[sp / 16 % GPROF_LENGTH (walk->cache->recent)];

      if (rule->key != key_base + pc && !fetch_rule (rule, key_base + pc))
        break;

      uintptr_t cfa = (rule->is_from_sp ? sp : fp) + rule->cfa_offset;
      uintptr_t return_at = cfa + rule->return_offset, fp_at = cfa + rule->fp_offset;

      if (cfa - sp - 1 >= GPROF_MAX_FRAME_SIZE || cfa > label_sp || return_at - low >= span)
        break;
      if (rule->saves_fp)
        {
          if (fp_at - low >= span)
            break;
          fp = *(const uintptr_t *) (fp_at + shift);
        }
      pc = gprof_arch_strip_return (*(const uintptr_t *) (return_at + shift));
      sp = cfa;
      *out = rule->frame;
    }
  walk->registers = (GprofRegisters){ pc, sp, fp };
  return out;
}

/* Returns whether the pc has left *MAPPING for another module that is at hand. A toolkit's stack does that
 * every few frames. */
static inline bool
follow_into_module (GprofWalk *walk, const GprofMapping **mapping)
{
  uintptr_t address = walk->registers.pc - 1;
  const GprofMapping *next = address - (*mapping)->code_start >= (*mapping)->code_size
                                 ? gprof_modules_find_recent (&walk->cache->mappings, &walk->memory, address)
                                 : NULL;

  *mapping = next ?: *mapping;
  return next != NULL;
}

static uintptr_t
innermost_label_sp (const GprofLabels *labels, uint32_t n_labels)
{
  return n_labels > 0 ? gprof_load (&labels->entries[n_labels - 1].sp) : UINTPTR_MAX;
}

/* Labels and script frames that are yet to be put among the native frames. */
typedef struct
{
  uint32_t n_labels;
  uint16_t next_script;
  uint16_t n_scripts;
} Pending;

static inline uintptr_t
innermost_script_sp (const GprofWalk *walk, Pending pending)
{
  return pending.next_script < pending.n_scripts ? walk->cache->scripts.frames[pending.next_script].anchor
                                                 : UINTPTR_MAX;
}

static inline GprofRawFrame *
put_script_frame (const GprofWalk *walk, Pending *pending, GprofRawFrame *out, GprofRawFrame *native)
{
  GprofRawFrame frame = walk->cache->scripts.frames[pending->next_script++].frame;

  if (frame == GPROF_SCRIPT_HIDE_NATIVE)
    *native = 0;
  else
    *out++ = frame;
  return out;
}

/* Amends a step from SP that found no module. A compiled script has script frames in place of its addresses.
 */
static __attribute__ ((noinline)) GprofStepResult
leave_compiled_script (GprofWalk *walk, uintptr_t sp, GprofStepResult result, GprofRawFrame *frame)
{
  GprofScriptStack *stack = &walk->cache->scripts;
  GprofScriptSpan *span = stack->spans;

  while (span < stack->spans + stack->n_spans && (sp < span->low || sp >= span->high))
    span++;
  if (span == stack->spans + stack->n_spans ||
      (result != GPROF_STEP_FAILED && (result != GPROF_STEP_DONE || *frame == 0)))
    return result;

  *frame = span->has_frames ? 0 : GPROF_FRAME_SCRIPT_MISSING;
  span->has_frames = true;
  if (span->caller.sp <= sp)
    return result;
  walk->registers = span->caller;
  walk->at_return = true;
  walk->fp_is_unknown = walk->sp_is_too_low = false;
  return GPROF_STEP_DONE;
}

static __attribute__ ((noinline)) uint32_t
walk_and_merge (GprofWalk *walk, GprofRawFrame *frames, uint32_t n_scripts)
{
  const GprofMapping *mapping = &no_mapping;
  Pending pending = { walk->labels != NULL ? gprof_acquire (&walk->labels->depth) : 0, 0, n_scripts };
  GprofRawFrame *out = frames, *end = frames + GPROF_MAX_DEPTH - pending.n_scripts;
  GprofRawFrame frame;
  GprofStepResult result;

  walk->cache->mappings.walk++;
  do
    {
      if (walk->at_return && !walk->fp_is_unknown && !walk->sp_is_too_low)
        do
          out = step_quickly (walk, mapping, out, end,
                              GPROF_MIN (innermost_label_sp (walk->labels, pending.n_labels),
                                         innermost_script_sp (walk, pending)));
        while (follow_into_module (walk, &mapping));

      uintptr_t sp = walk->registers.sp;
      result = step_slowly (walk, &mapping, &frame);
      if (GPROF_UNLIKELY (mapping == &no_mapping))
        result = leave_compiled_script (walk, sp, result, &frame);
      if (frame != 0 && out == end)
        {
          result = GPROF_STEP_DONE;
          break;
        }

      /* A label or a script frame lies just inside the first function whose frame reaches above it. */
      for (;; end++)
        {
          uintptr_t label_sp = innermost_label_sp (walk->labels, pending.n_labels);
          uintptr_t script_sp = innermost_script_sp (walk, pending);

          if (result == GPROF_STEP_DONE && script_sp < GPROF_MIN (label_sp, walk->registers.sp))
            out = put_script_frame (walk, &pending, out, &frame);
          else if (pending.n_labels > 0 && (result != GPROF_STEP_DONE || walk->registers.sp > label_sp))
            *out++ = gprof_raw_frame (GPROF_FRAME_LABEL,
                                      gprof_load (&walk->labels->entries[--pending.n_labels].name));
          else
            break;
        }
      if (frame != 0)
        *out++ = frame;

      /* These are callers of the last frame that could be reached. */
      for (; result != GPROF_STEP_DONE && pending.next_script < pending.n_scripts; end++)
        out = put_script_frame (walk, &pending, out, &frame);
    }
  while (result == GPROF_STEP_DONE);

  if (result != GPROF_STEP_ROOT)
    *out++ = result == GPROF_STEP_DONE           ? GPROF_FRAME_TRUNCATED
             : result == GPROF_STEP_BUSY         ? GPROF_FRAME_BUSY
             : result == GPROF_STEP_MODULES_FULL ? GPROF_FRAME_MODULES_FULL
                                                 : GPROF_FRAME_INCOMPLETE;
  return out - frames;
}

/* In two steps, so that their needs of stack do not add up. */
uint32_t
gprof_walk (GprofWalk *walk, GprofRawFrame frames[GPROF_MAX_FRAMES])
{
  return walk_and_merge (walk, frames, gprof_script_read_stack (walk));
}

bool
gprof_walk_step (GprofWalk *walk, const GprofMapping **mapping, bool *is_root)
{
  GprofRawFrame frame;

  if (*mapping == NULL)
    {
      *mapping = &no_mapping;
      walk->cache->mappings.walk++;
    }

  GprofStepResult result = step_slowly (walk, mapping, &frame);
  *is_root = result == GPROF_STEP_ROOT;
  return result == GPROF_STEP_DONE;
}

GprofRawFrame
gprof_walk_describe (GprofWalk *walk, uintptr_t function)
{
  const GprofMapping *mapping;

  walk->cache->mappings.walk++;

  GprofLookup lookup =
      gprof_modules_find (&walk->cache->mappings, &walk->memory, function, walk->in_handler, &mapping);
  if (lookup == GPROF_LOOKUP_FULL)
    gprof_ring_count_loss (gprof_ring, GPROF_LOSS_MODULES_FULL, 1, 0);
  if (lookup != GPROF_LOOKUP_FOUND)
    return gprof_raw_frame (GPROF_FRAME_ADDRESS, function);
  return gprof_raw_frame (GPROF_FRAME_MODULE + mapping->module, function - mapping->base);
}

void
gprof_walk_count_loss (const GprofRawFrame *frames, uint32_t depth)
{
  GprofRawFrame root = depth > 0 ? frames[depth - 1] : 0;

  gprof_script_count_losses (frames, depth);
  if (root == GPROF_FRAME_TRUNCATED)
    gprof_ring_count_loss (gprof_ring, GPROF_LOSS_STACK_TOO_DEEP, 1, 0);
  else if (root == GPROF_FRAME_MODULES_FULL)
    gprof_ring_count_loss (gprof_ring, GPROF_LOSS_MODULES_FULL, 1, 0);
  else if ((uint16_t) root == GPROF_FRAME_INCOMPLETE)
    gprof_ring_count_loss (
        gprof_ring, root == GPROF_FRAME_BUSY ? GPROF_LOSS_UNWINDER_BUSY : GPROF_LOSS_STACK_INCOMPLETE, 1, 0);
}
