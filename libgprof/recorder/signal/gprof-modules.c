/* Finds the module that holds an address, and enters it in the ring. */

#include "gprof-modules.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gprof-ring-writer.h"
#include "gprof-strings.h"
#include "gprof-unwind-stack.h"

#define MAX_SEGMENTS 64
#define MAX_DYNAMIC_ENTRIES 256

static const char *program_path;
static uintptr_t program_base;
static uintptr_t permanent_addresses[4];

typedef struct
{
  const GprofMemory *memory;
  uintptr_t address;
  GprofMapping *mapping;
  bool is_table_full;
} Identification;

/* What a module's headers say. */
typedef struct
{
  struct link_map link;
  ElfW (Phdr) segments[MAX_SEGMENTS];
  unsigned n_segments;
  GprofModuleEntry entry;
} Headers;

void
gprof_modules_init (const char *path, uintptr_t base, const uintptr_t permanent[4])
{
  program_path = path;
  program_base = base;
  memcpy (permanent_addresses, permanent, sizeof permanent_addresses);
}

static bool
hash_headers (const GprofMemory *memory, uintptr_t base, uint64_t *hash)
{
  uint8_t part[128];

  *hash = 0;
  for (size_t offset = 0; offset < GPROF_FINGERPRINT_SIZE; offset += sizeof part)
    {
      if (!gprof_memory_copy_trusted (memory, part, base + offset, sizeof part))
        return false;
      *hash = gprof_hash_bytes (part, sizeof part, *hash);
    }
  return true;
}

/* Libraries of the same size can have the same headers. */
static bool
add_name_to_hash (const GprofMemory *memory, const struct link_map *link, uint64_t *hash)
{
  uintptr_t name;
  char letter = 1;

  if (!gprof_memory_copy_trusted (memory, &name, (uintptr_t) &link->l_name, sizeof name))
    return false;
  for (size_t i = 0;
       i < PATH_MAX && letter != '\0' && gprof_memory_copy_trusted (memory, &letter, name + i, 1); i++)
    *hash = gprof_hash_bytes (&letter, 1, *hash);
  return letter == '\0';
}

static bool
read_check (const GprofMemory *memory, const GprofMapping *mapping, const struct link_map *link,
            uint64_t *check)
{
  if (mapping->build_id_offset == 0)
    return hash_headers (memory, mapping->base, check) && add_name_to_hash (memory, link, check);
  return gprof_memory_copy_trusted (memory, check, mapping->base + mapping->build_id_offset, sizeof *check);
}

static void
read_build_id (const GprofMemory *memory, Headers *headers, const ElfW (Phdr) * segment,
               GprofMapping *mapping)
{
  uintptr_t start = headers->link.l_addr + segment->p_vaddr;
  size_t padding = segment->p_align == 8 ? 7 : 3;
  struct
  {
    ElfW (Nhdr) sizes;
    char name[4];
  } note;

  for (size_t offset = 0; offset + sizeof note <= segment->p_memsz &&
                          gprof_memory_copy (memory, &note, start + offset, sizeof note);)
    {
      size_t length = GPROF_MIN (note.sizes.n_descsz, sizeof headers->entry.build_id);
      uintptr_t content = start + offset + sizeof note;

      if (note.sizes.n_type == NT_GNU_BUILD_ID && memcmp (note.name, "GNU", 4) == 0 &&
          length >= sizeof mapping->check &&
          gprof_memory_copy (memory, headers->entry.build_id, content, length))
        {
          headers->entry.build_id_length = length;
          mapping->build_id_offset =
              content + length - mapping->base <= GPROF_PAGE ? content - mapping->base : 0;
          return;
        }
      offset = (offset + sizeof note.sizes + note.sizes.n_namesz + padding) & ~padding;
      offset = (offset + note.sizes.n_descsz + padding) & ~padding;
    }
}

static bool
is_marked_nodelete (const GprofMemory *memory, uintptr_t dynamic)
{
  ElfW (Dyn) entry;

  for (unsigned i = 0; i < MAX_DYNAMIC_ENTRIES &&
                       gprof_memory_copy_trusted (memory, &entry, dynamic + i * sizeof entry, sizeof entry) &&
                       entry.d_tag != DT_NULL;
       i++)
    if (entry.d_tag == DT_FLAGS_1)
      return (entry.d_un.d_val & DF_1_NODELETE) != 0;
  return false;
}

static void
read_segments (const GprofMemory *memory, Headers *headers, GprofMapping *mapping)
{
  for (unsigned i = 0; i < headers->n_segments; i++)
    {
      const ElfW (Phdr) *segment = &headers->segments[i];
      uintptr_t start = headers->link.l_addr + segment->p_vaddr, end = start + segment->p_memsz;

      if (segment->p_type == PT_NOTE && headers->entry.build_id_length == 0)
        read_build_id (memory, headers, segment, mapping);
      if (segment->p_type == PT_DYNAMIC)
        mapping->is_permanent |= is_marked_nodelete (memory, start);
      if (segment->p_type != PT_LOAD)
        continue;

      headers->entry.size = GPROF_MIN (end - mapping->base, UINT32_MAX);
      if ((segment->p_flags & PF_X) != 0 && end - mapping->base <= UINT32_MAX)
        {
          mapping->code_start = mapping->code_start ?: start;
          mapping->code_size = end - mapping->code_start;
        }
      if ((segment->p_flags & PF_R) != 0 && mapping->eh_frame_hdr - start < end - start)
        {
          mapping->unwind_start = start;
          mapping->unwind_end = end;
        }
      for (unsigned j = 0; j < GPROF_LENGTH (permanent_addresses); j++)
        mapping->is_permanent |= permanent_addresses[j] - start < end - start;
    }
}

static void
read_name (const GprofMemory *memory, uintptr_t address, char *name)
{
  size_t length = 0;

  while (length < PATH_MAX - 1 && gprof_memory_copy_trusted (memory, &name[length], address + length, 1) &&
         name[length] != '\0')
    length++;
  name[length] = '\0';
}

static char *
put_hex (char *out, uintptr_t value)
{
  for (int shift = (63 - __builtin_clzll (value | 1)) & ~3; shift >= 0; shift -= 4)
    *out++ = "0123456789abcdef"[value >> shift & 15];
  return out;
}

bool
gprof_modules_read_path (uintptr_t base, const ElfW (Phdr) * segments, unsigned n_segments, char *path)
{
  char link[64] = "/proc/self/map_files/";
  char target[PATH_MAX];
  uintptr_t page_mask = getpagesize () - 1;
  unsigned first = 0;

  while (first + 1 < n_segments && segments[first].p_type != PT_LOAD)
    first++;

  char *out = put_hex (link + strlen (link), base);
  *out++ = '-';
  put_hex (out, (base + segments[first].p_filesz + page_mask) & ~page_mask);

  ssize_t length = readlink (link, target, sizeof target - 1);
  if (length > 0)
    *gprof_put_bytes ((uint8_t *) path, target, length) = '\0';
  return length > 0;
}

static void
prepend_current_folder (char *path)
{
  char whole[PATH_MAX];
  ssize_t length = syscall (SYS_getcwd, whole, sizeof whole);

  if (length <= 0 || length + strlen (path) >= sizeof whole)
    return;
  whole[length - 1] = '/';
  memcpy (whole + length, path, strlen (path) + 1);
  memcpy (path, whole, strlen (whole) + 1);
}

/* The loader keeps the name that dlopen was given. The process may have changed folder since, and a name such
 * as /proc/self/fd/3 means another file to everybody else. */
static void
make_lasting (const Headers *headers, uintptr_t base, char *path)
{
  if (path[0] == '/' && strncmp (path, "/proc/", 6) != 0 && strncmp (path, "/dev/fd/", 8) != 0)
    return;
  if (!gprof_modules_read_path (base, headers->segments, headers->n_segments, path) && path[0] != '/')
    prepend_current_folder (path);
}

static uint32_t
enter_module (const GprofMemory *memory, Headers *headers, uintptr_t base)
{
  GprofModuleEntry *entry = &headers->entry;
  uint32_t count = gprof_load (&gprof_ring->header.n_modules);
  char path[PATH_MAX] = "";

  if (entry->build_id_length == 0)
    read_name (memory, (uintptr_t) headers->link.l_name, path);
  entry->identity = gprof_hash_bytes (path, strlen (path), entry->fingerprint);
  entry->identity = gprof_hash_bytes (entry->build_id, entry->build_id_length, entry->identity);

  for (uint32_t i = 1; i < count; i++)
    if (gprof_ring->modules[i].identity == entry->identity)
      return i;
  if (count >= GPROF_MAX_MODULES)
    return 0;

  read_name (memory, (uintptr_t) headers->link.l_name, path);
  if (strncmp (path, "linux-vdso.so", 13) == 0)
    memcpy (path, "[vdso]", sizeof "[vdso]");
  else if (base != program_base)
    make_lasting (headers, base, path);
  entry->path = gprof_strings_add (base == program_base ? program_path : path, PATH_MAX, GPROF_STRING_PATH);

  gprof_ring->modules[count] = *entry;
  gprof_release (&gprof_ring->header.n_modules, count + 1);
  return count;
}

static bool
read_headers (const GprofMemory *memory, uintptr_t base, Headers *headers)
{
  ElfW (Ehdr) elf;

  if (!gprof_memory_copy (memory, &elf, base, sizeof elf) || memcmp (elf.e_ident, ELFMAG, SELFMAG) != 0 ||
      elf.e_phnum == 0)
    return false;
  headers->n_segments = GPROF_MIN (elf.e_phnum, MAX_SEGMENTS);
  return gprof_memory_copy (memory, headers->segments, base + elf.e_phoff,
                            headers->n_segments * sizeof (ElfW (Phdr))) &&
         hash_headers (memory, base, &headers->entry.fingerprint);
}

/* Runs on the unwind stack. Leaves the mapping empty when the address is in no module that we can describe.
 */
static void
identify (void *data)
{
  Identification *job = data;
  struct dl_find_object object;
  Headers headers = { 0 };
  GprofMapping mapping = { 0 };

  *job->mapping = mapping;
  if (_dl_find_object ((void *) job->address, &object) != 0 ||
      !gprof_memory_copy_trusted (job->memory, &headers.link, (uintptr_t) object.dlfo_link_map,
                                  sizeof headers.link))
    return;

  /* For a program with gaps between its segments, glibc gives only the segment around the address. */
  mapping.base = object.dlfo_link_map == _r_debug.r_map ? program_base : (uintptr_t) object.dlfo_map_start;
  if (!read_headers (job->memory, mapping.base, &headers))
    return;

  mapping.eh_frame_hdr = (uintptr_t) object.dlfo_eh_frame;
  read_segments (job->memory, &headers, &mapping);
  mapping.module = enter_module (job->memory, &headers, mapping.base);
  job->is_table_full = mapping.module == 0;
  if (mapping.module != 0 && read_check (job->memory, &mapping, object.dlfo_link_map, &mapping.check))
    *job->mapping = mapping;
}

static bool
holds (const GprofMapping *mapping, uintptr_t address)
{
  return address - mapping->code_start < mapping->code_size;
}

typedef struct
{
  uintptr_t start;
  const struct link_map *link;
} Loaded;

/* Returns the module that the loader has at ADDRESS, or zeros. */
static __attribute__ ((noinline)) Loaded
ask_loader (uintptr_t address)
{
  struct dl_find_object object;

  if (_dl_find_object ((void *) address, &object) != 0)
    return (Loaded){ 0 };
  return (Loaded){ (uintptr_t) object.dlfo_map_start, object.dlfo_link_map };
}

static bool
is_current (GprofMappingCache *cache, const GprofMemory *memory, GprofMapping *mapping, uintptr_t address)
{
  uint64_t check;

  if (mapping->is_permanent || mapping->checked_in_walk == cache->walk)
    return true;

  Loaded loaded = ask_loader (address);
  if (loaded.start != mapping->base || !read_check (memory, mapping, loaded.link, &check) ||
      check != mapping->check)
    {
      mapping->code_size = 0;
      return false;
    }
  mapping->checked_in_walk = cache->walk;
  return true;
}

static uint8_t *
get_hint (GprofMappingCache *cache, uintptr_t address)
{
  return &cache->hints[(address >> 16) % GPROF_LENGTH (cache->hints)];
}

const GprofMapping *
gprof_modules_find_recent (GprofMappingCache *cache, const GprofMemory *memory, uintptr_t address)
{
  GprofMapping *mapping = &cache->entries[*get_hint (cache, address)];

  return holds (mapping, address) && is_current (cache, memory, mapping, address) ? mapping : NULL;
}

GprofLookup
gprof_modules_find (GprofMappingCache *cache, const GprofMemory *memory, uintptr_t address, bool in_handler,
                    const GprofMapping **mapping)
{
  uint8_t *hint = get_hint (cache, address);

  for (unsigned i = 0, index = *hint; i <= GPROF_LENGTH (cache->entries); index = i++)
    if (holds (&cache->entries[index], address) &&
        is_current (cache, memory, &cache->entries[index], address))
      {
        *hint = index;
        *mapping = &cache->entries[index];
        return GPROF_LOOKUP_FOUND;
      }

  if (ask_loader (address).start == 0)
    return GPROF_LOOKUP_NO_MODULE;

  GprofMapping *fresh = &cache->entries[cache->next_victim];
  Identification job = { memory, address, fresh };
  if (!gprof_unwind_stack_run (identify, &job, in_handler))
    return GPROF_LOOKUP_BUSY;
  if (job.is_table_full)
    return GPROF_LOOKUP_FULL;
  if (!holds (fresh, address))
    return fresh->module != 0 ? GPROF_LOOKUP_NOT_CODE : GPROF_LOOKUP_NO_MODULE;

  fresh->checked_in_walk = cache->walk;
  cache->next_victim = (cache->next_victim + 1) % GPROF_LENGTH (cache->entries);
  *mapping = fresh;
  return GPROF_LOOKUP_FOUND;
}
