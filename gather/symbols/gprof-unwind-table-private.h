#pragma once

#include "gprof-elf-private.h"

/* Where functions begin and end, which even a stripped library has to tell the unwinder. It points into its
 * file. libdw reads these tables too, but does not say which function a rule belongs to. */
typedef struct
{
  Elf_Data *index;
  guint64 index_address;
  Elf_Data *frames;
  guint64 frames_address;
  guint32 n_entries;
} GprofUnwindTable;

/* A file without a usable table gives an empty one. */
GprofUnwindTable gprof_unwind_table_read (GprofElf *file);

/* Finds the start of the function that covers the link-time ADDRESS. */
gboolean gprof_unwind_table_lookup (const GprofUnwindTable *self, guint64 address, guint64 *start);
