#pragma once

#include <glib.h>

/* Makes an ELF file of the exported names and the unwind table of the library at BASE. MEMORY is a process's
 * /proc/PID/mem. Returns NULL if there is no library. */
GBytes *gprof_memory_image_read (int memory, guint64 base);
