#pragma once

/* Finds the module that holds an address, and enters it in the ring when it is first seen. A module is known
 * by its build id and not by its address, so rules and frames stay right when another takes its place. */

#include <link.h>

#include "gprof-memory.h"

/* Where a module is loaded at the moment. */
typedef struct
{
  uintptr_t code_start;
  uintptr_t code_size;
  uintptr_t base;
  uint64_t checked_in_walk;
  uint32_t module;
  bool is_permanent;
  uint16_t build_id_offset; /* zero unless it is in the first page */
  uint64_t check;           /* the build id's first bytes, or else a hash of the headers and the name */
  uintptr_t eh_frame_hdr;
  uintptr_t unwind_start; /* the segment that holds it */
  uintptr_t unwind_end;
} GprofMapping;

/* Has one user at a time, who raises WALK to have each mapping checked again. */
typedef struct
{
  uint64_t walk;
  uint8_t next_victim;
  uint8_t hints[256];
  GprofMapping entries[48];
} GprofMappingCache;

typedef enum
{
  GPROF_LOOKUP_FOUND,
  GPROF_LOOKUP_NO_MODULE, /* generated code, or junk */
  GPROF_LOOKUP_NOT_CODE,
  GPROF_LOOKUP_BUSY,
  GPROF_LOOKUP_FULL, /* the ring's table has no room for its module */
} GprofLookup;

/* Not for signal time: notes the program's path and which modules can never be unloaded. */
void gprof_modules_init (const char *program_path, uintptr_t program_base, const uintptr_t permanent[4]);

/* Asks the kernel for the path of the module at BASE. PATH has PATH_MAX bytes, and is left alone on failure.
 */
bool gprof_modules_read_path (uintptr_t base, const ElfW (Phdr) * segments, unsigned n_segments, char *path);

GprofLookup gprof_modules_find (GprofMappingCache *cache, const GprofMemory *memory, uintptr_t address,
                                bool in_handler, const GprofMapping **mapping);
/* Tries only the mapping that was last found near ADDRESS. NULL says nothing about the address. */
const GprofMapping *gprof_modules_find_recent (GprofMappingCache *cache, const GprofMemory *memory,
                                               uintptr_t address);
