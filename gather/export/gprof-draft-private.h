#pragma once

#include <gio/gio.h>

/* A local file that gets its name only once it is whole. g_file_replace() will not do: it writes a new file
 * in place, truncates an old one when it cannot make a temporary file, and leaves that behind on exit. */
typedef struct _GprofDraft GprofDraft;

/* Whether PATH is a device, a pipe or one of the process's descriptors, which are written in place. */
gboolean gprof_path_is_stream (const char *path);

/* Follows symbolic links. A new file has mode 0600, and one that replaces another has that one's mode. */
GprofDraft *gprof_draft_new (const char *path, GError **error);
int gprof_draft_get_fd (GprofDraft *self);
gboolean gprof_draft_publish (GprofDraft *self, GError **error);

/* Leaves no trace of a draft that was not published. */
void gprof_draft_free (GprofDraft *self);

/* A random hidden file name. */
char *gprof_draft_invent_name (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofDraft, gprof_draft_free)
