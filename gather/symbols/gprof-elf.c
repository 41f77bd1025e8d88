/* Opens ELF files and reads their sections. */

#include "gprof-elf-private.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <lzma.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_MINI_DEBUG_INFO_SIZE (256 << 20)
#define BLOCK_SIZE (64 << 10)

static char *
format_hex (const guint8 *bytes, gsize length)
{
  GString *text = g_string_new (NULL);

  for (gsize i = 0; i < length; i++)
    g_string_append_printf (text, "%02x", bytes[i]);
  return g_string_free (text, FALSE);
}

static void
measure_segments (GprofElf *self)
{
  gboolean is_first = TRUE;
  GElf_Phdr segment;

  for (int i = 0; gelf_getphdr (self->elf, i, &segment) != NULL; i++)
    {
      if (segment.p_type != PT_LOAD)
        continue;
      if (is_first)
        self->base = segment.p_vaddr - segment.p_vaddr % getpagesize ();
      self->span = segment.p_vaddr + segment.p_memsz - self->base;
      is_first = FALSE;
    }
}

/* Takes FD or IMAGE, whichever is given. */
static GprofElf *
elf_new (int fd, gpointer image, gsize image_size)
{
  g_autoptr (GprofElf) self = g_new0 (GprofElf, 1);
  const void *id;

  self->fd = fd;
  self->image = image;
  self->image_size = image_size;
  elf_version (EV_CURRENT);
  self->elf = image != NULL ? elf_memory (image, image_size) : elf_begin (fd, ELF_C_READ, NULL);
  if (elf_kind (self->elf) != ELF_K_ELF)
    return NULL;

  gssize id_length = dwelf_elf_gnu_build_id (self->elf, &id);
  self->build_id = id_length > 0 ? format_hex (id, id_length) : g_strdup ("");
  measure_segments (self);
  return g_steal_pointer (&self);
}

/* The size rules out what only looks regular, such as /proc/kmsg. */
static gboolean
could_be_elf (const struct stat *status)
{
  return S_ISREG (status->st_mode) && status->st_size >= (off_t) sizeof (Elf32_Ehdr);
}

GprofElf *
gprof_elf_open (const char *path)
{
  struct stat status;

  /* Look first, since merely opening a device can act on it; and again, since the name can change hands. */
  if (stat (path, &status) != 0 || !could_be_elf (&status))
    return NULL;

  int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd < 0)
    return NULL;
  if (fstat (fd, &status) != 0 || !could_be_elf (&status))
    {
      close (fd);
      return NULL;
    }

  GprofElf *self = elf_new (fd, NULL, 0);
  if (self != NULL)
    self->path = g_strdup (path);
  return self;
}

GprofElf *
gprof_elf_take_loaded (GprofLoadedFile file)
{
  gsize size = 0;
  gpointer image = file.image != NULL ? g_bytes_unref_to_data (file.image, &size) : NULL;

  return file.fd >= 0 || image != NULL ? elf_new (file.fd, image, size) : NULL;
}

GprofElf *
gprof_elf_open_own_vdso (void)
{
  const Elf64_Ehdr *header = (const Elf64_Ehdr *) getauxval (AT_SYSINFO_EHDR);

  if (header == NULL || header->e_shoff == 0)
    return NULL;

  /* The kernel maps the whole file, which ends with its section headers. */
  gsize size = header->e_shoff + (gsize) header->e_shnum * header->e_shentsize;
  return elf_new (-1, g_memdup2 (header, size), size);
}

GprofElf *
gprof_elf_open_mini_debug_info (GprofElf *self)
{
  GElf_Shdr header;
  Elf_Data *packed = gprof_elf_read_section (self, gprof_elf_find_section (self, ".gnu_debugdata", &header));
  lzma_stream stream = LZMA_STREAM_INIT;
  g_autofree guint8 *image = NULL;

  if (packed == NULL)
    return NULL;

  lzma_ret status = lzma_stream_decoder (&stream, MAX_MINI_DEBUG_INFO_SIZE, 0);
  stream.next_in = packed->d_buf;
  stream.avail_in = packed->d_size;
  for (gsize capacity = BLOCK_SIZE; status == LZMA_OK && capacity <= MAX_MINI_DEBUG_INFO_SIZE; capacity *= 2)
    {
      image = g_realloc (image, capacity);
      stream.next_out = image + stream.total_out;
      stream.avail_out = capacity - stream.total_out;
      status = lzma_code (&stream, LZMA_FINISH);
    }

  gsize size = stream.total_out;
  lzma_end (&stream);
  return status == LZMA_STREAM_END ? elf_new (-1, g_steal_pointer (&image), size) : NULL;
}

void
gprof_elf_free (GprofElf *self)
{
  elf_end (self->elf);
  if (self->fd >= 0)
    close (self->fd);
  g_free (self->image);
  g_free (self->path);
  g_free (self->build_id);
  g_free (self);
}

const char *
gprof_elf_get_section_name (GprofElf *self, const GElf_Shdr *header)
{
  gsize names;

  if (elf_getshdrstrndx (self->elf, &names) != 0)
    return "";
  return elf_strptr (self->elf, names, header->sh_name) ?: "";
}

Elf_Scn *
gprof_elf_find_section (GprofElf *self, const char *name, GElf_Shdr *header)
{
  for (Elf_Scn *section = NULL; (section = elf_nextscn (self->elf, section)) != NULL;)
    if (gelf_getshdr (section, header) != NULL && header->sh_type != SHT_NOBITS &&
        g_str_equal (gprof_elf_get_section_name (self, header), name))
      return section;
  return NULL;
}

Elf_Scn *
gprof_elf_next_section_of_type (GprofElf *self, Elf_Scn *previous, guint type, GElf_Shdr *header)
{
  for (Elf_Scn *section = previous; (section = elf_nextscn (self->elf, section)) != NULL;)
    if (gelf_getshdr (section, header) != NULL && header->sh_type == type)
      return section;
  return NULL;
}

Elf_Data *
gprof_elf_read_section (GprofElf *self, Elf_Scn *section)
{
  Elf_Data *data = elf_getdata (section, NULL);

  if (data == NULL || data->d_buf == NULL)
    return NULL;
  self->n_bytes_read += data->d_size;
  return data;
}

gboolean
gprof_elf_read_part (GprofElf *self, const GElf_Shdr *header, guint64 offset, gpointer out, gsize size)
{
  guint64 position = header->sh_offset + offset;

  if (offset > header->sh_size || size > header->sh_size - offset)
    return FALSE;
  if (self->image == NULL)
    return pread (self->fd, out, size, position) == (gssize) size;
  if (position > self->image_size || size > self->image_size - position)
    return FALSE;
  memcpy (out, (const char *) self->image + position, size);
  return TRUE;
}

gboolean
gprof_elf_has_symbol_table (GprofElf *self)
{
  GElf_Shdr header;

  return gprof_elf_next_section_of_type (self, NULL, SHT_SYMTAB, &header) != NULL;
}

gboolean
gprof_elf_has_dwarf (GprofElf *self)
{
  GElf_Shdr header;

  return gprof_elf_find_section (self, ".debug_info", &header) != NULL ||
         gprof_elf_find_section (self, ".zdebug_info", &header) != NULL;
}

gboolean
gprof_elf_has_crc (GprofElf *self, guint32 crc)
{
  g_autofree guint8 *block = g_malloc (BLOCK_SIZE);
  guint32 sum = 0;
  gssize length;

  for (off_t offset = 0; (length = pread (self->fd, block, BLOCK_SIZE, offset)) > 0; offset += length)
    sum = lzma_crc32 (block, length, sum);
  return length == 0 && sum == crc;
}

const char *
gprof_elf_get_alt_link (GprofElf *self, char **build_id)
{
  GElf_Shdr header;
  Elf_Data *link = gprof_elf_read_section (self, gprof_elf_find_section (self, ".gnu_debugaltlink", &header));
  gsize path_size = link != NULL ? strnlen (link->d_buf, link->d_size) + 1 : 0;

  if (link == NULL || path_size >= link->d_size)
    return NULL;
  *build_id = format_hex ((const guint8 *) link->d_buf + path_size, link->d_size - path_size);
  return link->d_buf;
}
