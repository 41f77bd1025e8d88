/* Rebuilds from memory the little that the loader maps of a library's names, for a file that is gone. */

#include "gprof-memory-image-private.h"

#include <elf.h>
#include <unistd.h>

#define MAX_SEGMENTS 64
#define MAX_DYNAMIC_ENTRIES 256
#define MAX_IMAGE_SIZE (64 << 20)
/* The first word of .eh_frame_hdr, whose second is then the distance to .eh_frame. */
#define EH_FRAME_HDR_FORMAT 0x3b031b01

/* Addresses here are link-time ones. */
typedef struct
{
  int memory;
  guint64 bias;
  Elf64_Ehdr header;
  Elf64_Phdr segments[MAX_SEGMENTS];
  GString *file;
  GString *section_names;
  GArray *sections;
} Image;

static gboolean
read_at (const Image *self, guint64 address, gpointer out, gsize size)
{
  return pread (self->memory, out, size, self->bias + address) == (gssize) size;
}

static guint32
read_word (const Image *self, guint64 address, guint32 fallback)
{
  guint32 word;

  return read_at (self, address, &word, sizeof word) ? word : fallback;
}

/* The bytes from ADDRESS to the end of its segment, or 0. */
static guint64
measure_rest (const Image *self, guint64 address)
{
  for (const Elf64_Phdr *segment = self->segments; segment < self->segments + self->header.e_phnum; segment++)
    if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
      return segment->p_vaddr + segment->p_filesz - address;
  return 0;
}

/* Returns the offset of SIZE new bytes. */
static gsize
grow (Image *self, gsize size)
{
  gsize offset = self->file->len;

  g_string_set_size (self->file, offset + (size + 7) / 8 * 8);
  memset (self->file->str + offset, 0, self->file->len - offset);
  return offset;
}

/* SECTION has its type, address, size and link. Returns its index, or 0 if it cannot be read. */
static guint
add_section (Image *self, const char *name, Elf64_Shdr section)
{
  if (section.sh_size > MAX_IMAGE_SIZE || self->file->len > MAX_IMAGE_SIZE - section.sh_size)
    return 0;

  section.sh_name = self->section_names->len;
  section.sh_offset = grow (self, section.sh_size);
  if (!read_at (self, section.sh_addr, self->file->str + section.sh_offset, section.sh_size))
    return 0;
  g_string_append_len (self->section_names, name, strlen (name) + 1);
  g_array_append_val (self->sections, section);
  return self->sections->len - 1;
}

/* Nothing says how many symbols there are, but the chain that starts last ends with the last of them. */
static guint64
count_by_gnu_hash (const Image *self, guint64 table)
{
  guint32 n_buckets = read_word (self, table, 0), first = read_word (self, table + 4, 0);
  guint64 buckets = table + 16 + (guint64) read_word (self, table + 8, 0) * 8;
  guint64 size = (guint64) n_buckets * 4, last = 0;
  g_autofree guint32 *starts = size <= MAX_IMAGE_SIZE ? g_malloc (size) : NULL;

  if (starts == NULL || !read_at (self, buckets, starts, size))
    return 0;
  for (guint32 i = 0; i < n_buckets; i++)
    last = MAX (last, starts[i]);
  while (last >= first && last < MAX_IMAGE_SIZE / sizeof (Elf64_Sym) &&
         (read_word (self, buckets + size + (last - first) * 4, 1) & 1) == 0)
    last++;
  return last + 1;
}

static void
add_symbols (Image *self, const Elf64_Phdr *segment)
{
  Elf64_Dyn entries[MAX_DYNAMIC_ENTRIES] = { 0 };
  guint64 symbols = 0, strings = 0, strings_size = 0, count = 0;

  if (!read_at (self, segment->p_vaddr, entries, MIN (segment->p_filesz, sizeof entries)))
    return;
  for (guint i = 0; i < G_N_ELEMENTS (entries) && entries[i].d_tag != DT_NULL; i++)
    {
      /* The loader relocates these addresses where it can write to them. */
      guint64 value = entries[i].d_un.d_val, address = value >= self->bias ? value - self->bias : value;

      if (entries[i].d_tag == DT_SYMTAB)
        symbols = address;
      else if (entries[i].d_tag == DT_STRTAB)
        strings = address;
      else if (entries[i].d_tag == DT_STRSZ)
        strings_size = value;
      else if (entries[i].d_tag == DT_HASH)
        count = read_word (self, address + 4, 0);
      else if (entries[i].d_tag == DT_GNU_HASH && count == 0)
        count = count_by_gnu_hash (self, address);
    }

  guint link = add_section (
      self, ".dynstr", (Elf64_Shdr){ .sh_type = SHT_STRTAB, .sh_addr = strings, .sh_size = strings_size });
  add_section (self, ".dynsym",
               (Elf64_Shdr){ .sh_type = SHT_DYNSYM,
                             .sh_addr = symbols,
                             .sh_size = count * sizeof (Elf64_Sym),
                             .sh_link = link });
}

static void
add_unwind_table (Image *self, const Elf64_Phdr *segment)
{
  guint64 index = segment->p_vaddr, frames = index + 4 + (gint32) read_word (self, index + 4, 0);

  if (read_word (self, index, 0) != EH_FRAME_HDR_FORMAT)
    return;
  add_section (self, ".eh_frame_hdr",
               (Elf64_Shdr){ .sh_type = SHT_PROGBITS, .sh_addr = index, .sh_size = segment->p_filesz });
  add_section (
      self, ".eh_frame",
      (Elf64_Shdr){ .sh_type = SHT_PROGBITS, .sh_addr = frames, .sh_size = measure_rest (self, frames) });
}

static gsize
append (Image *self, gconstpointer data, gsize size)
{
  gsize offset = grow (self, size);

  memcpy (self->file->str + offset, data, size);
  return offset;
}

static void
write_headers (Image *self)
{
  Elf64_Shdr names = { .sh_type = SHT_STRTAB, .sh_size = self->section_names->len };

  names.sh_offset = append (self, self->section_names->str, names.sh_size);
  self->header.e_shstrndx = self->sections->len;
  g_array_append_val (self->sections, names);
  self->header.e_shnum = self->sections->len;
  self->header.e_shentsize = sizeof names;
  self->header.e_shoff = append (self, self->sections->data, self->sections->len * sizeof names);
  self->header.e_phoff = append (self, self->segments, self->header.e_phnum * sizeof *self->segments);
  memcpy (self->file->str, &self->header, sizeof self->header);
}

GBytes *
gprof_memory_image_read (int memory, guint64 base)
{
  g_autoptr (GString) section_names = g_string_new_len ("", 1);
  g_autoptr (GArray) sections = g_array_new (FALSE, TRUE, sizeof (Elf64_Shdr));
  Image self = { memory, base, .section_names = section_names, .sections = g_array_set_size (sections, 1) };

  if (!read_at (&self, 0, &self.header, sizeof self.header) || self.header.e_ident[EI_CLASS] != ELFCLASS64 ||
      self.header.e_phnum > MAX_SEGMENTS ||
      !read_at (&self, self.header.e_phoff, self.segments, self.header.e_phnum * sizeof *self.segments))
    return NULL;

  const Elf64_Phdr *end = self.segments + self.header.e_phnum;
  for (const Elf64_Phdr *segment = self.segments; segment < end; segment++)
    if (segment->p_type == PT_LOAD)
      {
        self.bias = base - (segment->p_vaddr - segment->p_offset);
        break;
      }

  self.file = g_string_new (NULL);
  grow (&self, sizeof self.header);
  for (const Elf64_Phdr *segment = self.segments; segment < end; segment++)
    if (segment->p_type == PT_NOTE)
      add_section (&self, ".note",
                   (Elf64_Shdr){ .sh_type = SHT_NOTE,
                                 .sh_addr = segment->p_vaddr,
                                 .sh_size = segment->p_filesz,
                                 .sh_addralign = segment->p_align });
    else if (segment->p_type == PT_DYNAMIC)
      add_symbols (&self, segment);
    else if (segment->p_type == PT_GNU_EH_FRAME)
      add_unwind_table (&self, segment);
  write_headers (&self);
  return g_string_free_to_bytes (self.file);
}
