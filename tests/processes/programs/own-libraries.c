/* Stands in for the libraries that an AppImage brings, and for a plugin that needs them. */

#include <poll.h>
#include <stddef.h>
#include <sys/eventfd.h>

const char *own_zlib_version (void);
int own_glib_iterate (void);

#if defined(ZLIB)
const char *
own_zlib_version (void)
{
  return "its own libraries";
}

#elif defined(GLIB)
/* Enough to be taken for GLib running its default context, and too little for libgprof to load. */
void *g_main_context_default (void);
int g_main_context_is_owner (void *context);

void *
g_main_context_default (void)
{
  static int context;

  return &context;
}

int
g_main_context_is_owner (void *context)
{
  return 1;
}

int
own_glib_iterate (void)
{
  return poll (&(struct pollfd){ eventfd (1, 0), POLLIN }, 1, -1) == 1;
}

#else
const char *describe_plugin (void);

const char *
describe_plugin (void)
{
  return own_glib_iterate () ? own_zlib_version () : "poll failed";
}
#endif
