/* The lock-free cache of unwind rules. */

#include "gprof-rules.h"

#include "gprof-ring-writer.h"
#include "gprof-stubs.h"
#include "gprof-unwind-stack.h"
#include "gprof-unwinder.h"

_Alignas(4096) GprofRuleEntry gprof_rule_cache[1 << GPROF_RULE_BUCKET_BITS][GPROF_RULE_WAYS];

typedef struct
{
  const GprofMemory *memory;
  const GprofMapping *mapping;
  uintptr_t address;
  bool is_return;
  GprofRule rule;
  GprofRawFrame frame;
} RuleQuery;

/* A leaf is seldom seen twice, and a return address often, so leaves go first. */
static GprofRuleEntry *
choose_victim (GprofRuleEntry *bucket)
{
  static unsigned turn;
  GprofRuleEntry *victim = &bucket[++turn % GPROF_RULE_WAYS];

  for (unsigned way = 0; way < GPROF_RULE_WAYS; way++)
    {
      uint64_t key = gprof_load (&bucket[way].key);

      if (key == 0)
        return &bucket[way];
      if ((key & gprof_rule_key (0, 0, true)) == 0)
        victim = &bucket[way];
    }
  return victim;
}

/* A numbered frame takes two bytes in a record instead of six. */
static uint64_t
number_frame (GprofRawFrame frame)
{
  uint32_t count = gprof_load (&gprof_ring->header.n_returns);

  if (count >= GPROF_MAX_RETURNS)
    return 0;
  gprof_ring->returns[count] = frame;
  gprof_release (&gprof_ring->header.n_returns, count + 1);
  return count;
}

static void
find_and_cache_rule (void *data)
{
  RuleQuery *query = data;
  uint64_t key =
      gprof_rule_key (query->mapping->module, query->address - query->mapping->base, query->is_return);
  uint8_t code[GPROF_ARCH_CODE_SIZE];

  if (gprof_rules_find (key, &query->rule, &query->frame))
    return;

  query->frame = gprof_rule_key_to_frame (key);
  if (gprof_memory_copy (query->memory, code, query->address + query->is_return, sizeof code) &&
      gprof_arch_is_signal_return (code))
    query->rule = (GprofRule){ .kind = GPROF_RULE_SIGNAL };
  else if (!gprof_unwinder_find_rule (query->memory, query->mapping, query->address, GPROF_ARCH_FP,
                                      &query->rule, NULL))
    return;
  if (query->rule.kind == GPROF_RULE_UNKNOWN && !query->is_return)
    gprof_stubs_find_rule (query->memory, query->address, &query->rule);

  GprofRuleEntry *entry = choose_victim (gprof_rule_bucket (key));
  if (query->is_return)
    key |= number_frame (query->frame) << 48;
  gprof_store (&entry->key, 0);
  gprof_release (&entry->rule, query->rule.bits);
  gprof_release (&entry->key, key);
  query->frame = gprof_rule_key_to_frame (key);
}

bool
gprof_rules_learn (const GprofMemory *memory, const GprofMapping *mapping, uintptr_t address, bool is_return,
                   bool in_handler, GprofRule *rule, GprofRawFrame *frame)
{
  RuleQuery query = { memory, mapping, address, is_return };
  bool has_run = gprof_unwind_stack_run (find_and_cache_rule, &query, in_handler);

  *rule = query.rule;
  *frame =
      has_run ? query.frame : gprof_raw_frame (GPROF_FRAME_MODULE + mapping->module, address - mapping->base);
  return has_run;
}
