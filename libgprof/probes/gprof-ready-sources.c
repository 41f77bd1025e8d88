/* Tells which sources are ready without calling their prepare or check functions, which may have effects. */

#include "gprof-ready-sources.h"

#include <poll.h>

/* GLib's private flags. */
#define FLAG_READY (1 << G_HOOK_FLAG_USER_SHIFT)
#define FLAG_BLOCKED (1 << (G_HOOK_FLAG_USER_SHIFT + 2))
/* Where a source's private part has the descriptors from g_source_add_unix_fd(). */
#define UNIX_FDS(source) (((GSList **) (source)->priv)[3])
#define MAX_POLLS 64

static gboolean knows_unix_fds;

void
gprof_ready_sources_set_up (void)
{
  g_autoptr (GSource) source = g_idle_source_new ();
  gboolean was_empty = UNIX_FDS (source) == NULL;
  gpointer tag = g_source_add_unix_fd (source, 0, G_IO_IN);

  knows_unix_fds = was_empty && UNIX_FDS (source) != NULL && UNIX_FDS (source)->data == tag;
}

static gboolean
has_input (GprofReadySearch *self, const GSList *fds)
{
  for (; fds != NULL && self->n_polls < MAX_POLLS; fds = fds->next)
    {
      const GPollFD *wanted = fds->data;
      struct pollfd fd = { wanted->fd, POLLIN };

      if ((wanted->events & G_IO_IN) == 0)
        continue;
      self->n_polls++;
      if (poll (&fd, 1, 0) > 0 && fd.revents & POLLIN)
        return TRUE;
    }
  return FALSE;
}

static gboolean
is_ready (GprofReadySearch *self, GSource *source, guint flags)
{
  /* An idle is always ready, and meant to wait, unless it delivers a result as GTask's does. */
  if (source->source_funcs == &g_idle_funcs)
    return source->priority <= G_PRIORITY_DEFAULT;
  return flags & FLAG_READY || has_input (self, source->poll_fds) ||
         (knows_unix_fds && has_input (self, UNIX_FDS (source)));
}

void
gprof_ready_search_consider (GprofReadySearch *self, GSource *source, gint64 now)
{
  guint flags = g_atomic_int_get (&source->flags);

  if (source->priority <= self->passed_priority || source->priority >= GPROF_PATIENT_PRIORITY ||
      (flags & (G_HOOK_FLAG_ACTIVE | G_HOOK_FLAG_IN_CALL | FLAG_BLOCKED)) != G_HOOK_FLAG_ACTIVE ||
      (self->found.source != NULL && source != self->waiter))
    return;

  /* This takes no lock. Zero only says “at once”. */
  gint64 due = source->source_funcs != &g_idle_funcs ? g_source_get_ready_time (source) : -1;
  if (due >= 0 && due <= now)
    self->found = (GprofReadySource){ (const GprofSource *) source, due > 0 ? (now - due) * GPROF_US : 0 };
  else if (is_ready (self, source, flags))
    self->found = (GprofReadySource){ (const GprofSource *) source };
}
