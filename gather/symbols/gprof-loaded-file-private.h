#pragma once

#include <glib.h>

/* A library as a process has it loaded, for when its path leads to another file or to none. */
typedef struct
{
  int fd;        /* the file itself, or -1 */
  GBytes *image; /* or else an ELF file with what could be read from memory, or NULL */
} GprofLoadedFile;

#define GPROF_NO_LOADED_FILE ((GprofLoadedFile){ -1, NULL })

/* The caller owns what it returns. */
typedef GprofLoadedFile (*GprofLoadedFileFunc) (const char *build_id);
