/* Finds where functions begin, from .eh_frame_hdr. */

#include "gprof-unwind-table-private.h"

#include <dwarf.h>

/* .eh_frame_hdr as every linker writes it. */
typedef struct
{
  guint8 version;
  guint8 frames_encoding;
  guint8 count_encoding;
  guint8 entry_encoding;
  gint32 frames;
  guint32 n_entries;
} IndexHeader;

typedef struct
{
  gint32 start; /* both count from the index */
  gint32 description;
} IndexEntry;

typedef struct
{
  guint32 length;
  guint32 common_part;
  gint32 start; /* counts from this member */
  guint32 size;
} Description;

static gboolean
read_at (const Elf_Data *data, guint64 offset, gpointer value, gsize size)
{
  if (data == NULL || offset > data->d_size || size > data->d_size - offset)
    return FALSE;
  memcpy (value, (const char *) data->d_buf + offset, size);
  return TRUE;
}

GprofUnwindTable
gprof_unwind_table_read (GprofElf *file)
{
  GElf_Shdr index_section, frames_section;
  Elf_Data *index =
      gprof_elf_read_section (file, gprof_elf_find_section (file, ".eh_frame_hdr", &index_section));
  IndexHeader header;

  if (gprof_elf_find_section (file, ".eh_frame", &frames_section) == NULL ||
      !read_at (index, 0, &header, sizeof header) || header.version != 1 ||
      header.frames_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
      header.count_encoding != DW_EH_PE_udata4 ||
      header.entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
    return (GprofUnwindTable){ 0 };
  return (GprofUnwindTable){ file, index, index_section.sh_addr, frames_section, header.n_entries };
}

/* Makes the last function that starts at or before ADDRESS the one found last. */
static gboolean
find_function (GprofUnwindTable *self, guint64 address)
{
  IndexEntry found = { 0 };
  guint32 low = 0, high = self->n_entries;

  while (low < high)
    {
      guint32 middle = low + (high - low) / 2;
      IndexEntry entry;

      if (!read_at (self->index, sizeof (IndexHeader) + middle * sizeof entry, &entry, sizeof entry))
        return FALSE;
      if (self->index_address + entry.start <= address)
        {
          found = entry;
          low = middle + 1;
        }
      else
        high = middle;
    }

  guint64 description_address = self->index_address + found.description;
  Description description;
  if (low == 0 || !gprof_elf_read_part (self->file, &self->frames, description_address - self->frames.sh_addr,
                                        &description, sizeof description))
    return FALSE;

  /* If the two tables agree on the start, the description has the usual encoding. */
  guint64 start = self->index_address + found.start;
  if (description_address + offsetof (Description, start) + description.start != start)
    return FALSE;
  self->last_start = start;
  self->last_size = description.size;
  return TRUE;
}

gboolean
gprof_unwind_table_lookup (GprofUnwindTable *self, guint64 address, guint64 *start)
{
  if (address - self->last_start >= self->last_size && !find_function (self, address))
    return FALSE;
  *start = self->last_start;
  return address - self->last_start < self->last_size;
}
