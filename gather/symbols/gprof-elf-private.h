#pragma once

#include <gelf.h>

#include "gprof-loaded-file-private.h"

/* An ELF file. It is read and never mapped, so one that is truncated meanwhile gives errors, not SIGBUS. */
typedef struct
{
  Elf *elf;
  char *path;     /* NULL unless it was opened by one */
  char *build_id; /* lower-case hex, or empty */
  guint64 base;   /* the link-time address of its first page */
  guint64 span;   /* the bytes from there to the end of its last segment */
  gsize n_bytes_read;
  int fd;
  gpointer image;
  gsize image_size;
} GprofElf;

/* Each returns NULL for anything that is not a readable ELF file. PATH may come from anybody. */
GprofElf *gprof_elf_open (const char *path);
GprofElf *gprof_elf_take_loaded (GprofLoadedFile file);
GprofElf *gprof_elf_open_own_vdso (void);
GprofElf *gprof_elf_open_mini_debug_info (GprofElf *self);
void gprof_elf_free (GprofElf *self);

/* These pass over sections without content, such as the code of a separate debug file. */
Elf_Scn *gprof_elf_find_section (GprofElf *self, const char *name, GElf_Shdr *header);
Elf_Scn *gprof_elf_next_section_of_type (GprofElf *self, Elf_Scn *previous, guint type, GElf_Shdr *header);
/* SECTION may be NULL. */
Elf_Data *gprof_elf_read_section (GprofElf *self, Elf_Scn *section);
/* For a few bytes of a large section, of which libelf would read all. */
gboolean gprof_elf_read_part (GprofElf *self, const GElf_Shdr *header, guint64 offset, gpointer out,
                              gsize size);
const char *gprof_elf_get_section_name (GprofElf *self, const GElf_Shdr *header);

gboolean gprof_elf_has_symbol_table (GprofElf *self);
gboolean gprof_elf_has_dwarf (GprofElf *self);
/* Whether the file has the checksum that a .gnu_debuglink asks for. */
gboolean gprof_elf_has_crc (GprofElf *self, guint32 crc);
/* The path of the file that dwz moved shared debug information to, or NULL. */
const char *gprof_elf_get_alt_link (GprofElf *self, char **build_id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofElf, gprof_elf_free)
