/* Finds the type of the instance in a block. */

#include "gprof-heap-classes.h"

#include "../types/gprof-gobject.h"
#include "libgprof/recorder/gprof-events.h"

#define WORD sizeof (uintptr_t)
#define INSTANCE_ALIGNMENT (2 * WORD)
#define OBJECT_SIZE (3 * WORD)
#define FLAG_INSTANTIATABLE 2

GprofTypeFunctions gprof_type_functions;

/* The instance's own thread may be writing there. */
static __attribute__ ((no_sanitize ("address", "thread"))) uintptr_t
read_word (uintptr_t address)
{
  return *(const volatile uintptr_t *) address;
}

static bool
read_safely (uintptr_t address, void *out, size_t size)
{
  static const GprofMemory own;

  return address >= GPROF_PAGE && address % WORD == 0 && gprof_memory_copy (&own, out, address, size);
}

static bool
is_fundamental (uintptr_t type)
{
  return type < GPROF_N_FUNDAMENTALS << GPROF_FUNDAMENTAL_SHIFT;
}

/* Private data may point at classes too, but at none whose instance would fill the rest of the block. */
static bool
is_derived_class (uintptr_t class, uintptr_t type, size_t instance_size)
{
  GprofTypeNode node;
  GprofTypeData data;

  for (size_t offset = 0; offset <= WORD; offset += WORD)
    if (read_safely (type + offset, &node, sizeof node) && node.type == type &&
        read_safely (node.data, &data, offsetof (GprofTypeData, instance_init)) && data.methods == class)
      return data.instance_size == instance_size;
  return false;
}

static bool
is_fundamental_class (uintptr_t class, uintptr_t type, size_t size)
{
  return type != 0 && (type != GPROF_GTYPE_OBJECT || size == OBJECT_SIZE) &&
         type % (1 << GPROF_FUNDAMENTAL_SHIFT) == 0 &&
         (uintptr_t) gprof_type_functions.type_class_peek (type) == class &&
         gprof_type_functions.type_test_flags (type, FLAG_INSTANTIATABLE);
}

/* Few fundamental types' sizes are known, so it is the second choice. */
static GprofKnownClass
search_block (uintptr_t block, size_t size)
{
  GprofKnownClass found = { 0 };

  for (size_t offset = 0; offset + WORD <= size; offset += INSTANCE_ALIGNMENT)
    {
      GprofKnownClass candidate = { read_word (block + offset), 0, size, offset };

      if (!read_safely (candidate.class, &candidate.type, sizeof candidate.type))
        continue;
      if (!is_fundamental (candidate.type) &&
          is_derived_class (candidate.class, candidate.type, size - offset))
        return candidate;
      if (is_fundamental (candidate.type) && is_fundamental_class (candidate.class, candidate.type, size))
        found = candidate;
    }
  return found;
}

GprofStringRef
gprof_heap_find_type (uintptr_t block, size_t size)
{
  GprofHeapIndex *index = gprof_heap_get_index ();
  uint32_t *bucket = &index->class_buckets[size / WORD % GPROF_HEAP_CLASS_BUCKETS];

  for (uint32_t row = *bucket; row != 0; row = index->classes[row].next)
    {
      const GprofKnownClass *known = &index->classes[row];

      /* A plugin's class can be freed, and another take its address. */
      if (known->size == size && read_word (block + known->offset) == known->class &&
          read_word (known->class) == known->type)
        return known->name;
    }

  GprofKnownClass found = search_block (block, size);
  if (found.class == 0)
    return 0;
  found.name = gprof_events_keep_name (gprof_type_functions.type_name (found.type));
  if (index->n_classes < GPROF_HEAP_MAX_CLASSES)
    {
      found.next = *bucket;
      index->classes[ *bucket = ++index->n_classes] = found;
    }
  return found.name;
}
