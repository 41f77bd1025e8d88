#pragma once

/* Keeps every instance that GObject makes. */

#include "gprof-heap-live.h"

/* CALLER is g_type_create_instance(), which has just got BLOCK. Both keep errno. */
void gprof_heap_note_object (void *block, size_t size, const GprofRegisters *caller);
/* Before the block is freed. It may be any that GObject frees. */
void gprof_heap_forget_object (void *block);

/* With the lock held: writes the types of the latest objects of thread TID, or with 0 of all threads. */
void gprof_heap_update_types (GprofHeapTables *tables, int32_t tid);
