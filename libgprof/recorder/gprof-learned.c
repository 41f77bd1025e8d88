/* Fills the ring's table of what the process knows about its functions. */

#include "gprof-learned.h"

#include <string.h>

#include "signal/gprof-modules.h"
#include "signal/gprof-ring-writer.h"

static struct
{
  const void *_Atomic function;
  const char *_Atomic name;
} suggestions[128];
static unsigned n_suggestions_added;

/* A hash of each row sets a bit, so that few new rows need a search for their like. */
static uint64_t row_filter[1024];
static GprofMappingCache mappings;

void
gprof_learned_suggest (const void *function, const char *name)
{
  for (size_t i = 0; function != NULL && i < GPROF_LENGTH (suggestions); i++)
    {
      const void *found = gprof_load (&suggestions[i].function);

      if (found == NULL && atomic_compare_exchange_strong (&suggestions[i].function, &found, function))
        gprof_release (&suggestions[i].name, name);
      if (found == NULL || found == function)
        return;
    }
}

static bool
has_suggestions (void)
{
  return n_suggestions_added < GPROF_LENGTH (suggestions) &&
         gprof_acquire (&suggestions[n_suggestions_added].name) != NULL;
}

void
gprof_learned_add_suggestions (const GprofMemory *memory)
{
  while (has_suggestions ())
    {
      uint16_t name = gprof_learned_add_text (gprof_load (&suggestions[n_suggestions_added].name));

      gprof_learned_recheck_modules ();
      if (name != 0)
        gprof_learned_add_function (memory,
                                    (uintptr_t) gprof_load (&suggestions[n_suggestions_added].function),
                                    (GprofLearnedFunction){ .name = name });
      /* How many more there will be is not known. */
      if (++n_suggestions_added == GPROF_LENGTH (suggestions))
        gprof_learned_count_loss ();
    }
}

void
gprof_learned_inherit (GprofLearned *table, const GprofLearned *old)
{
  table->n_functions = gprof_acquire (&old->n_functions);
  table->last_type = gprof_acquire (&old->last_type);
  table->text_length = gprof_acquire (&old->text_length);
  table->n_lost = gprof_load (&old->n_lost);
  memcpy (table->functions, old->functions, table->n_functions * sizeof *table->functions);
  memcpy (table->types, old->types, (table->last_type + 1) * sizeof *table->types);
  memcpy (table->text, old->text, table->text_length);
}

void
gprof_learned_count_loss (void)
{
  gprof_add (&gprof_ring->learned.n_lost, 1);
}

uint16_t
gprof_learned_add_text (const char *text)
{
  GprofLearned *table = &gprof_ring->learned;
  size_t offset = gprof_load (&table->text_length) ?: 1, size = strlen (text) + 1;

  if (offset + size > sizeof table->text)
    {
      gprof_learned_count_loss ();
      return 0;
    }
  memcpy (table->text + offset, text, size);
  gprof_release (&table->text_length, offset + size);
  return offset;
}

uint16_t
gprof_learned_add_type (const char *name, uint16_t parent, uint16_t size)
{
  GprofLearned *table = &gprof_ring->learned;
  uint32_t index = gprof_load (&table->last_type) + 1;

  if (index == GPROF_MAX_LEARNED_TYPES)
    {
      gprof_learned_count_loss ();
      return 0;
    }
  table->types[index] = (GprofLearnedType){ gprof_learned_add_text (name), parent, size };
  if (table->types[index].name == 0)
    return 0;
  gprof_release (&table->last_type, index);
  return index;
}

void
gprof_learned_add_row (GprofLearnedFunction row)
{
  const size_t size = offsetof (GprofLearnedFunction, name) + sizeof row.name;
  GprofLearned *table = &gprof_ring->learned;
  uint32_t count = gprof_load (&table->n_functions);
  uint16_t hash = gprof_hash_bytes (&row, size, 0) * UINT64_C (0x9e3779b97f4a7c15) >> 48;

  for (uint32_t i = 0; (row_filter[hash / 64] >> hash % 64 & 1) != 0 && i < count; i++)
    if (memcmp (&table->functions[i], &row, size) == 0)
      return;
  if (count == GPROF_MAX_LEARNED_FUNCTIONS)
    {
      gprof_learned_count_loss ();
      return;
    }
  row_filter[hash / 64] |= UINT64_C (1) << hash % 64;
  table->functions[count] = row;
  gprof_release (&table->n_functions, count + 1);
}

void
gprof_learned_recheck_modules (void)
{
  mappings.walk++;
}

void
gprof_learned_add_function (const GprofMemory *memory, uintptr_t address, GprofLearnedFunction row)
{
  const GprofMapping *mapping;

  switch (gprof_modules_find (&mappings, memory, address, false, &mapping))
    {
    case GPROF_LOOKUP_FOUND:
      row.module = mapping->module;
      row.offset = address - mapping->base;
      gprof_learned_add_row (row);
      break;
    case GPROF_LOOKUP_BUSY:
    case GPROF_LOOKUP_FULL:
      gprof_learned_count_loss ();
      break;
    default:
      break;
    }
}
