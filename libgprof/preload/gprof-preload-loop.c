/* Waits until the program is seen running GLib's default main context, and only then loads libgprof itself,
 * on that thread. Any earlier, GIO and its threads and descriptors could upset a program that is about to
 * become a daemon or to load libraries of its own. The loop is seen in poll, which bindings cannot bypass as
 * they can GLib's functions. */

#undef _FORTIFY_SOURCE

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gprof-preload.h"
#include "libgprof/recorder/gprof-handoff.h"
#include "libgprof/recorder/gprof-probes.h"

#define LIBRARY "libgprof-1.so.0"

static _Atomic bool awaits_loop;
static char library_path[PATH_MAX];

static int
match_module (struct dl_phdr_info *module, size_t size, void *name)
{
  if (strstr (module->dlpi_name, *(const char **) name) == NULL)
    return 0;
  *(const char **) name = module->dlpi_name;
  return 1;
}

/* Also finds one that a binding has loaded privately, and never searches the disk. */
static void *
open_loaded (const char *name)
{
  return dl_iterate_phdr (match_module, &name) != 0 ? dlopen (name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* Calls a getter that takes at most one pointer, or returns NULL without it. */
static void *
get_pointer (void *library, const char *name, void *argument)
{
  void *(*function) (void *) = dlsym (library, name);

  return function != NULL ? function (argument) : NULL;
}

static bool
get_boolean (void *library, const char *name, void *argument)
{
  int (*function) (void *) = dlsym (library, name);

  return function != NULL && function (argument);
}

static void
check_for_handover (void *application, void *property, void *gio)
{
  if (get_boolean (gio, "g_application_get_is_registered", application) &&
      get_boolean (gio, "g_application_get_is_remote", application))
    gprof_recorder_note_handover (get_pointer (gio, "g_application_get_application_id", application));
}

/* A GApplication polls while it asks the bus for its name, and learns only afterwards that it is the second.
 */
static void
watch_application (void)
{
  static void *gio, *application;

  if (application != NULL || (gio = gio ?: open_loaded ("/libgio-2.0.so")) == NULL ||
      (application = get_pointer (gio, "g_application_get_default", NULL)) == NULL)
    return;

  unsigned long (*connect_data) (void *instance, const char *signal, void *handler, void *data, void *destroy,
                                 int flags) = dlsym (gio, "g_signal_connect_data");
  if (connect_data != NULL)
    connect_data (application, "notify::is-registered", check_for_handover, gio, NULL, 0);
}

/* Asking for the default context creates it, so everything else is ruled out first: a context always polls
 * its own eventfd, and GIO's synchronous calls make their private context the thread's default. */
static bool
runs_default_context (const struct pollfd *fds, nfds_t n_fds)
{
  static void *glib;
  struct stat file;
  bool has_eventfd = false;

  for (nfds_t i = 0; i < n_fds && !has_eventfd; i++)
    has_eventfd = fstat (fds[i].fd, &file) == 0 && (file.st_mode & S_IFMT) == 0;
  if (!has_eventfd || (glib = glib ?: open_loaded ("/libglib-2.0.so")) == NULL ||
      get_pointer (glib, "g_main_context_get_thread_default", NULL) != NULL)
    return false;
  return get_boolean (glib, "g_main_context_is_owner", get_pointer (glib, "g_main_context_default", NULL));
}

/* A failure, as under an older GLib, costs the main-loop watch and the bus, and nothing else. */
static void
attach (void)
{
  void *library = open_loaded ("/" LIBRARY) ?: dlopen (library_path, RTLD_NOW | RTLD_LOCAL);
  void (*attach_guest) (int join_bus) =
      library != NULL ? dlsym (library, "gprof_private_attach_guest") : NULL;

  gprof_recorder_restore_watcher ();
  if (attach_guest != NULL)
    attach_guest (secure_getenv (GPROF_RECORD_VARIABLE) == NULL);
}

/* Returns whether it has attached. The loop must then turn once, so that the watch sees it go to sleep. */
static __attribute__ ((noinline)) bool
try_to_attach (struct pollfd *fds, nfds_t n_fds, void *caller)
{
  struct dl_find_object object;

  if (_dl_find_object (caller, &object) != 0 ||
      strstr (object.dlfo_link_map->l_name, "/libglib-2.0.so") == NULL || gettid () != getpid ())
    return false;

  int saved_errno = errno;
  watch_application ();
  bool is_running = runs_default_context (fds, n_fds);
  if (is_running)
    {
      gprof_store (&awaits_loop, false);
      attach ();
    }
  dlerror ();
  errno = saved_errno;
  return is_running;
}

GPROF_STAND_IN int
poll (struct pollfd *fds, nfds_t n_fds, int timeout)
{
  if (gprof_load (&awaits_loop) && try_to_attach (fds, n_fds, __builtin_return_address (0)))
    timeout = 0;
  return GPROF_NEXT (poll) (fds, n_fds, timeout);
}

GPROF_STAND_IN int
ppoll (struct pollfd *fds, nfds_t n_fds, const struct timespec *timeout, const sigset_t *mask)
{
  static const struct timespec no_time;

  if (gprof_load (&awaits_loop) && try_to_attach (fds, n_fds, __builtin_return_address (0)))
    timeout = &no_time;
  return GPROF_NEXT (ppoll) (fds, n_fds, timeout, mask);
}

__attribute__ ((constructor)) static void
await_loop (void)
{
  Dl_info info;

  /* The stand-ins may be called from signal handlers, where dlsym may not. */
  poll (NULL, 0, 0);
  ppoll (NULL, 0, &(struct timespec){ 0 }, NULL);

  /* A process that a collector has left out gets nothing. */
  if (dladdr (library_path, &info) == 0 || strrchr (info.dli_fname, '/') == NULL ||
      (gprof_handoff_is_wanted () && !gprof_load (&gprof_recorder_is_recording)))
    return;
  snprintf (library_path, sizeof library_path, "%.*s/../" LIBRARY,
            (int) (strrchr (info.dli_fname, '/') - info.dli_fname), info.dli_fname);
  gprof_store (&awaits_loop, true);
  gprof_probes_call (GPROF_HOOK_ATTACH, NULL);
}
