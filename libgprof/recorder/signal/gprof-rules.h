#pragma once

/* A fixed-size cache of how to step out of the frame at each address. Reading it takes no lock. */

#include "gprof-modules.h"
#include "gprof-records.h"

typedef enum
{
  GPROF_RULE_UNKNOWN,  /* there is no unwind data */
  GPROF_RULE_UNUSABLE, /* there is, and it says something that a rule cannot hold */
  GPROF_RULE_ROOT,
  GPROF_RULE_SIGNAL,       /* the return from a signal handler */
  GPROF_RULE_CFA,          /* the frame's address is a register plus an offset */
  GPROF_RULE_CFA_INDIRECT, /* or is stored there, as in a function that realigns its stack */
} GprofRuleKind;

/* Where the caller's value of a register is. */
typedef enum
{
  GPROF_SAVED_NOWHERE,
  GPROF_SAVED_IN_REGISTER, /* the offset is the register's number */
  GPROF_SAVED_AT_CFA,
  GPROF_SAVED_AT_BASE, /* from the sp if the frame's address is reckoned from it, and else from the fp */
} GprofSavedPlace;

typedef union
{
  uint64_t bits;
  struct
  {
    uint64_t kind : 3;
    uint64_t cfa_register : 5;
    uint64_t fp_place : 2;
    uint64_t return_place : 2;
    uint64_t is_ordinary : 1; /* needs only the sp, the fp and words at the frame's address */
    int64_t fp_offset : 14;   /* in words, like the next */
    int64_t return_offset : 14;
    int64_t cfa_offset : 23;
  };
} GprofRule;

typedef struct
{
  /* The frame's index in the table of return addresses, or 0, is in the top 16 bits. */
  _Atomic uint64_t key;
  _Atomic uint64_t rule;
} GprofRuleEntry;

#define GPROF_RULE_BUCKET_BITS 13
#define GPROF_RULE_WAYS 4

extern GprofRuleEntry gprof_rule_cache[1 << GPROF_RULE_BUCKET_BITS][GPROF_RULE_WAYS];

/* Asks libunwind and fills the cache. False when another thread is using the unwinder. */
bool gprof_rules_learn (const GprofMemory *memory, const GprofMapping *mapping, uintptr_t address,
                        bool is_return, bool in_handler, GprofRule *rule, GprofRawFrame *frame);

static inline uint64_t
gprof_rule_key (uint32_t module, uint32_t offset, bool is_return)
{
  return (uint64_t) module << 33 | (uint64_t) is_return << 32 | offset;
}

static inline GprofRuleEntry *
gprof_rule_bucket (uint64_t key)
{
  return gprof_rule_cache[key * UINT64_C (0x9e3779b97f4a7c15) >> (64 - GPROF_RULE_BUCKET_BITS)];
}

static inline GprofRawFrame
gprof_rule_key_to_frame (uint64_t key)
{
  return key >> 48 ?: gprof_raw_frame (GPROF_FRAME_MODULE + (key >> 33), (uint32_t) key);
}

static inline bool
gprof_rules_find (uint64_t key, GprofRule *rule, GprofRawFrame *frame)
{
  GprofRuleEntry *bucket = gprof_rule_bucket (key);

  for (unsigned way = 0; way < GPROF_RULE_WAYS; way++)
    {
      uint64_t found = gprof_acquire (&bucket[way].key);

      if (found << 16 == key << 16)
        {
          rule->bits = gprof_acquire (&bucket[way].rule);
          *frame = gprof_rule_key_to_frame (found);
          /* Otherwise the entry was replaced between the two reads. */
          return gprof_load (&bucket[way].key) == found;
        }
    }
  return false;
}
