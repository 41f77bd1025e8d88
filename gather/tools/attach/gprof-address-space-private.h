#pragma once

#include "gather/profile/gprof-builder-private.h"
#include "gather/symbols/gprof-elf-private.h"
#include "libgprof/probes/gprof-lock-hooks.h"

/* A program or library in another process. It lasts until the next reload. */
typedef struct
{
  guint64 start;
  guint64 end;
  guint64 inode;
  char *path; /* as that process sees it */
  gboolean has_code;

  gboolean is_opened;
  GprofElf *file;    /* or NULL */
  guint8 head[1024]; /* has the build id, and so tells it from another in its place */
  guint checked_round;
  guint32 library;
} GprofModule;

/* The code that another process has loaded, until it ends or calls exec. */
typedef struct _GprofAddressSpace GprofAddressSpace;

/* Returns NULL if the process has ended, or is closed to us. */
GprofAddressSpace *gprof_address_space_new (pid_t pid);
void gprof_address_space_free (GprofAddressSpace *self);

/* Returns FALSE once it is gone. In each round, a module that is used is checked once. */
gboolean gprof_address_space_begin_round (GprofAddressSpace *self);
/* Reads the list of modules again, at most once in a round, and returns whether it has changed. */
gboolean gprof_address_space_reload (GprofAddressSpace *self);
/* Changes with the list, and is never the same for two address spaces. */
guint gprof_address_space_get_version (GprofAddressSpace *self);
GPtrArray *gprof_address_space_get_modules (GprofAddressSpace *self);

gboolean gprof_address_space_read (GprofAddressSpace *self, gpointer out, guint64 address, gsize size);

/* Whether ADDRESS is in code that is still as it was listed. *MODULE is NULL for code without a file. */
gboolean gprof_address_space_find_code (GprofAddressSpace *self, guint64 address, GprofModule **module);
/* The first module with a file whose name is in NAMES, a list for gprof_name_is_listed(); or NULL. */
GprofModule *gprof_address_space_find_module (GprofAddressSpace *self, const char *names);
/* Where LIBRARY's variable is, or 0. If the program has a copy of it, the library uses that too. */
guint64 gprof_address_space_find_variable (GprofAddressSpace *self, GprofModule *library, const char *name);

/* These are empty for a MODULE that is NULL, or lacks the symbol. */
GprofCode gprof_module_get_range (const GprofModule *module);
GprofCode gprof_module_find_symbol (GprofModule *module, const char *name);

/* From an address of the linker's to one in the process. */
static inline guint64
gprof_module_get_bias (const GprofModule *module)
{
  return module->start - module->file->base;
}

/* MODULE may be NULL. Its file is kept for when the frames get their names. */
guint32 gprof_module_add_frame (GprofModule *module, GprofBuilder *builder, guint64 address);
