/* Tells the probe “waits” which D-Bus call a thread is in. GIO calls its own functions directly, so we hook
 * what it imports: a synchronous call makes a GMainLoop, sends its message, which locks it, and runs that
 * loop until the reply. So the thread's newest message is the call if it became locked between those two. */

#include <dlfcn.h>
#include <gio/gio.h>

#include "../recorder/gprof-probes.h"
#include "gprof-patch.h"
#include "gprof-probe-waits.h"

#define GIO "/libgio-2.0.so"

typedef struct
{
  GWeakRef newest;
  GMainLoop *loop; /* that was made while the message had not been sent */
  GprofAwaited call;
} Caller;

/* The part that records does not link with GIO. */
#define FOR_EACH_FUNCTION(DO)                                                                                \
  DO (get_type) DO (get_locked) DO (get_message_type) DO (get_destination) DO (get_interface) DO (get_member)
#define DECLARE(name) __typeof__ (g_dbus_message_##name) *(name);
#define FIND(name) has_all &= (gio.name = dlsym (library, "g_dbus_message_" #name)) != NULL;

static struct
{
  FOR_EACH_FUNCTION (DECLARE)
} gio;

static void (*real_constructed) (GObject *object);

static void
free_caller (gpointer data)
{
  Caller *self = data;

  gprof_waits_declare (NULL);
  g_weak_ref_clear (&self->newest);
  g_free (self);
}

static GPrivate this_caller = G_PRIVATE_INIT (free_caller);

static void
hook_constructed (GObject *message)
{
  Caller *self = g_private_get (&this_caller);

  real_constructed (message);
  if (self == NULL && gprof_probe_is_active (GPROF_PROBE_DBUS_CALLS))
    g_private_set (&this_caller, self = g_new0 (Caller, 1));
  if (self != NULL)
    {
      self->loop = NULL;
      g_weak_ref_set (&self->newest, gprof_probe_is_active (GPROF_PROBE_DBUS_CALLS) ? message : NULL);
    }
}

static GMainLoop *
hook_loop_new (GMainContext *context, gboolean is_running)
{
  GMainLoop *loop = g_main_loop_new (context, is_running);
  Caller *self = g_private_get (&this_caller);

  if (self != NULL)
    {
      g_autoptr (GDBusMessage) message = g_weak_ref_get (&self->newest);

      self->loop = message != NULL && !gio.get_locked (message) ? loop : NULL;
    }
  return loop;
}

static G_GNUC_NO_INLINE void
declare_call (GMainLoop *loop)
{
  Caller *self = g_private_get (&this_caller);
  g_autoptr (GDBusMessage) message =
      self != NULL && self->loop == loop ? g_weak_ref_get (&self->newest) : NULL;

  if (message == NULL || !gio.get_locked (message) ||
      gio.get_message_type (message) != G_DBUS_MESSAGE_TYPE_METHOD_CALL)
    return;

  const char *interface = gio.get_interface (message);
  GprofAwaited *call = &self->call;
  call->kind = GPROF_AWAITED_DBUS;
  g_strlcpy (call->name, gio.get_destination (message) ?: "", sizeof call->name);
  /* The member alone, where both would not fit. */
  if (interface == NULL || g_snprintf (call->method, sizeof call->method, "%s.%s", interface,
                                       gio.get_member (message) ?: "") >= (int) sizeof call->method)
    g_strlcpy (call->method, gio.get_member (message) ?: "", sizeof call->method);
  gprof_waits_declare (call);
}

/* A sanitizer's epilogue would undo the tail call. */
__attribute__ ((no_sanitize ("address", "thread", "undefined"))) static void
hook_loop_run (GMainLoop *loop)
{
  declare_call (loop);
  g_main_loop_run (loop);
}

static void
hook_loop_unref (GMainLoop *loop)
{
  Caller *self = g_private_get (&this_caller);

  if (self != NULL)
    {
      self->loop = NULL;
      gprof_waits_declare (NULL);
    }
  g_main_loop_unref (loop);
}

static gboolean
find_functions (void)
{
  void *library = dlopen ("libgio-2.0.so.0", RTLD_LAZY | RTLD_NOLOAD);
  gboolean has_all = TRUE;

  if (library == NULL)
    return FALSE;
  FOR_EACH_FUNCTION (FIND)
  return has_all;
}

static void
install (void *unused)
{
  static _Atomic bool has_begun;

  if (atomic_exchange (&has_begun, true))
    return;
  /* In this order, no call is declared without being withdrawn. */
  if (!find_functions () || !gprof_patch_import (GIO, "g_main_loop_unref", hook_loop_unref) ||
      !gprof_patch_import (GIO, "g_main_loop_run", hook_loop_run) ||
      !gprof_patch_import (GIO, "g_main_loop_new", hook_loop_new))
    {
      gprof_probe_report (GPROF_PROBE_DBUS_CALLS, GPROF_PROBE_STATE_UNAVAILABLE,
                          GPROF_MESSAGE ("GIO’s imports cannot be changed"));
      return;
    }

  GObjectClass *class = g_type_class_ref (gio.get_type ());
  real_constructed = class->constructed;
  g_atomic_pointer_set (&class->constructed, hook_constructed);
  gprof_probe_report (GPROF_PROBE_DBUS_CALLS, GPROF_PROBE_STATE_ON, NULL);
}

/* Not at the start, which may be inside a constructor, before the host has set GLib up. */
const GprofProbe gprof_probe_dbus_calls = { { [GPROF_HOOK_UPDATE] = install } };
