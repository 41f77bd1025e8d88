#pragma once

#include <elfutils/libdw.h>

#include "gprof-place-private.h"

/* Spells the functions and source files of one library's debug information. The strings belong to PLACES. */
typedef struct _GprofDwarfNames GprofDwarfNames;

GprofDwarfNames *gprof_dwarf_names_new (GprofPlaces *places);
void gprof_dwarf_names_free (GprofDwarfNames *self);

/* Fills in the name, file and line of the function that DIE is an instance of. The name may stay NULL. */
void gprof_dwarf_names_describe (GprofDwarfNames *self, Dwarf_Die *die, GprofScope *scope);

/* The whole path of FILE, which may be NULL, from CU's line table. */
const char *gprof_dwarf_names_get_path (GprofDwarfNames *self, Dwarf_CU *cu, const char *file);

/* The file that ATTRIBUTE, which may be NULL, numbers; as the line table spells it. */
const char *gprof_dwarf_get_file (Dwarf_Attribute *attribute);

/* ATTRIBUTE's number, or 0. */
static inline guint32
gprof_dwarf_get_number (Dwarf_Attribute *attribute)
{
  Dwarf_Word number;

  return dwarf_formudata (attribute, &number) == 0 ? number : 0;
}

gboolean gprof_dwarf_unit_is_c (Dwarf_Die *unit);

/* Walks stop here, so that a damaged file cannot overflow the stack. */
#define GPROF_DWARF_MAX_DEPTH 256

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofDwarfNames, gprof_dwarf_names_free)
