/* Keeps every instance that GObject makes. Its block has no class yet when we see it, and then has that of
 * each ancestor in turn. So it is pending until its thread makes another from no deeper in its stack. */

#include "gprof-heap-objects.h"

#include <errno.h>

#include "gprof-heap-classes.h"
#include "gprof-heap-stacks.h"

static void
update_type (GprofHeapEntry *object)
{
  GprofStringRef type = gprof_heap_find_type (object->address, object->size);

  if (type != 0)
    gprof_store (&object->type, type);
}

static void
drop_pending (GprofHeapIndex *index, uint32_t position)
{
  index->n_pending--;
  memmove (&index->pending[position], &index->pending[position + 1],
           (index->n_pending - position) * sizeof *index->pending);
}

static void
settle_pending (GprofHeapTables *tables, int32_t tid, uintptr_t sp)
{
  GprofHeapIndex *index = gprof_heap_get_index ();

  /* One that stays pending may be complete too, and the process may die before we are sure. */
  gprof_heap_update_types (tables, tid);
  for (uint32_t i = index->n_pending; i-- > 0;)
    if (index->pending[i].sp <= sp && tables->objects[index->pending[i].row].tid == tid)
      drop_pending (index, i);
  if (index->n_pending == GPROF_HEAP_MAX_PENDING)
    {
      update_type (&tables->objects[index->pending[0].row]);
      drop_pending (index, 0);
    }
}

static void
remove_object (GprofHeapTables *tables, uintptr_t address)
{
  GprofHeapIndex *index = gprof_heap_get_index ();
  uint32_t row = gprof_heap_find (GPROF_HEAP_OBJECTS, address);

  if (row == 0)
    return;
  gprof_heap_remove (tables, GPROF_HEAP_OBJECTS, row);
  for (uint32_t i = index->n_pending; i-- > 0;)
    if (index->pending[i].row == row)
      {
        drop_pending (index, i);
        break;
      }
}

void
gprof_heap_note_object (void *block, size_t size, const GprofRegisters *caller)
{
  GprofHeapEntry object = { .address = (uintptr_t) block, .size = size };
  int saved_errno = errno;

  /* It is seldom in the cache, and arrives during the walk. */
  __builtin_prefetch (
      &gprof_heap_get_index ()->buckets[gprof_heap_get_bucket (GPROF_HEAP_OBJECTS, object.address)]);

  GprofHeapTables *tables = gprof_heap_describe_and_lock (&object, caller, false);
  if (tables != NULL)
    {
      GprofHeapIndex *index = gprof_heap_get_index ();

      remove_object (tables, object.address);
      settle_pending (tables, object.tid, caller->sp);

      uint32_t row = gprof_heap_add (tables, GPROF_HEAP_OBJECTS, &object);
      if (row != 0)
        index->pending[index->n_pending++] = (GprofPendingObject){ row, caller->sp };
      else
        gprof_add (&tables->header.n_missed_objects, 1);
      gprof_heap_unlock ();
    }
  errno = saved_errno;
}

void
gprof_heap_forget_object (void *block)
{
  GprofHeapTables *tables =
      gprof_heap_may_have (GPROF_HEAP_OBJECTS, (uintptr_t) block) ? gprof_heap_lock () : NULL;

  if (tables == NULL)
    return;
  remove_object (tables, (uintptr_t) block);
  gprof_heap_unlock ();
}

void
gprof_heap_update_types (GprofHeapTables *tables, int32_t tid)
{
  const GprofHeapIndex *index = gprof_heap_get_index ();

  for (uint32_t i = 0; i < index->n_pending; i++)
    if (tid == 0 || tables->objects[index->pending[i].row].tid == tid)
      update_type (&tables->objects[index->pending[i].row]);
}
