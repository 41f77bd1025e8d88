#pragma once

#include <gio/gio.h>

#include "gprof-elf-private.h"
#include "gprof-place-private.h"

/* Gives the places that FILE's debug information covers their scopes and lines. ALT is the file that dwz
 * shares with others, or NULL. Returns whether there was debug information to read. */
gboolean gprof_dwarf_resolve (GprofElf *file, GprofElf *alt, GprofPlaces *places, GCancellable *cancellable);
