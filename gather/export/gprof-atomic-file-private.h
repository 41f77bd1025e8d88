#pragma once

#include <gio/gio.h>

/* A local file that gets its name only once it is whole. g_file_replace() will not do: it writes a new file
 * in place, truncates an old one when it cannot make a temporary file, and leaves that behind on exit. */
typedef struct _GprofAtomicFile GprofAtomicFile;

/* Whether PATH is a device, a pipe or one of the process's descriptors, which are written in place. */
gboolean gprof_path_is_stream (const char *path);

/* Follows symbolic links. A new file has mode 0600, and one that replaces another has that one's mode. */
GprofAtomicFile *gprof_atomic_file_new (const char *path, GError **error);
int gprof_atomic_file_get_fd (GprofAtomicFile *self);
gboolean gprof_atomic_file_publish (GprofAtomicFile *self, GError **error);

/* Leaves no trace of a draft that was not published. */
void gprof_atomic_file_free (GprofAtomicFile *self);

/* A random hidden file name. */
char *gprof_atomic_file_invent_name (void);

/* Sets ERROR to say that NAME cannot be written because of the errno CODE, and returns FALSE. */
gboolean gprof_set_write_error (GError **error, const char *name, int code);

/* The path by which this thread reaches FD. */
char *gprof_build_fd_path (int fd);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofAtomicFile, gprof_atomic_file_free)
