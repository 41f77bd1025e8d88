#pragma once

#include "gprof-elf-private.h"

/* Where functions begin and end, which even a stripped library has to tell the unwinder. It points into its
 * file. libdw reads these tables too, but does not say which function a rule belongs to. */
typedef struct
{
  GprofElf *file;
  Elf_Data *index;
  guint64 index_address;
  GElf_Shdr frames;
  guint32 n_entries;
  /* The function that was found last. Addresses come in order, so each is read from the file once. */
  guint64 last_start;
  guint64 last_size;
} GprofUnwindTable;

/* A file without a usable table gives an empty one. */
GprofUnwindTable gprof_unwind_table_read (GprofElf *file);

/* Finds the start of the function that covers the link-time ADDRESS. */
gboolean gprof_unwind_table_lookup (GprofUnwindTable *self, guint64 address, guint64 *start);
