/* The thread that keeps the profiler on the session bus. */

#include "gprof-bus-private.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "gather/capture/gprof-announce-private.h"
#include "gather/capture/gprof-thread-private.h"
#include "gprof-bus-object-private.h"
#include "gprof-session-bus-private.h"
#include "libgprof/gprof-profiler-private.h"
#include "libgprof/recorder/signal/gprof-handler.h"

#define NAME_FLAG_DO_NOT_QUEUE 4

typedef struct
{
  char *address;
  gboolean is_tick_blocked;
} Plan;

typedef struct
{
  gconstpointer owner;
  GDBusConnection *connection;
} Change;

/* NULL until the thread runs. */
static GMainContext *_Atomic context;
static _Atomic gboolean is_state_queued;

static gboolean
is_usable (void)
{
  return context != NULL && gprof_thread_check_not_forked (NULL);
}

static void
run_on_bus_thread (GSourceFunc func, gpointer data)
{
  g_autoptr (GSource) source = g_idle_source_new ();

  g_source_set_priority (source, G_PRIORITY_DEFAULT);
  g_source_set_callback (source, func, data, NULL);
  g_source_attach (source, context);
}

/* The first connection starts GDBus's own thread, which inherits our mask and then also works for the host.
 * It must take none of the host's signals, but it should be sampled. */
static GDBusConnection *
connect_with_ticks (const Plan *plan, GError **error)
{
  sigset_t tick;

  sigemptyset (&tick);
  sigaddset (&tick, GPROF_SIGNAL);
  pthread_sigmask (plan->is_tick_blocked ? SIG_BLOCK : SIG_UNBLOCK, &tick, NULL);
  GDBusConnection *connection = gprof_connect_to_bus (plan->address, error);
  pthread_sigmask (SIG_BLOCK, &tick, NULL);
  return connection;
}

static gboolean
take_name (gpointer data)
{
  const Plan *plan = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GDBusConnection) connection = connect_with_ticks (plan, &error);
  g_autofree char *name = g_strdup_printf (GPROF_BUS_NAME_PREFIX "%d", getpid ());
  g_autoptr (GVariant) reply = NULL;

  if (connection != NULL)
    {
      gprof_bus_object_export (connection);
      reply = gprof_ask_bus (connection, "RequestName", g_variant_new ("(su)", name, NAME_FLAG_DO_NOT_QUEUE),
                             "(u)", &error);
    }
  /* A sandbox refuses the name, and leaves the application's own. */
  if (reply == NULL)
    g_debug ("Not on the bus as %s: %s", name, error->message);
  return G_SOURCE_REMOVE;
}

static gpointer
serve (gpointer own_context)
{
  g_main_context_push_thread_default (own_context);
  for (;;)
    g_main_context_iteration (own_context, TRUE);
  return NULL;
}

static gboolean
start_thread (void)
{
  if (context != NULL || !gprof_thread_check_not_forked (NULL))
    return is_usable ();

  /* This starts the thread from which GLib may start all of its pool, which must not inherit our mask. */
  g_type_ensure (G_TYPE_TASK);

  g_autoptr (GMainContext) own_context = g_main_context_new ();
  if (gprof_thread_spawn ("gprof-bus", serve, own_context, NULL))
    context = g_steal_pointer (&own_context);
  return context != NULL;
}

void
gprof_bus_join (void)
{
  static Plan plan;
  sigset_t mask;

  if (plan.address != NULL)
    return;

  pthread_sigmask (SIG_SETMASK, NULL, &mask);
  plan = (Plan){ gprof_find_session_bus (NULL), sigismember (&mask, GPROF_SIGNAL) };
  if (plan.address != NULL && start_thread ())
    run_on_bus_thread (take_name, &plan);
}

static gboolean
apply_change (gpointer data)
{
  static GHashTable *connections;
  g_autofree Change *change = data;

  if (connections == NULL)
    connections = g_hash_table_new_full (NULL, NULL, NULL, g_object_unref);

  GDBusConnection *previous = g_hash_table_lookup (connections, change->owner);
  if (change->connection != NULL)
    gprof_bus_object_export (change->connection);
  if (previous != NULL)
    gprof_bus_object_unexport (previous);

  if (change->connection != NULL)
    g_hash_table_insert (connections, (gpointer) change->owner, change->connection);
  else
    g_hash_table_remove (connections, change->owner);
  return G_SOURCE_REMOVE;
}

void
gprof_bus_set_application_connection (gconstpointer owner, GDBusConnection *connection)
{
  /* GApplication may have found a bus where we would not look. */
  if (connection != NULL ? !start_thread () : !is_usable ())
    return;

  Change *change = g_new (Change, 1);
  *change = (Change){ owner, connection != NULL ? g_object_ref (connection) : NULL };
  run_on_bus_thread (apply_change, change);
}

static gboolean
emit_state (gpointer unused)
{
  is_state_queued = FALSE;
  gprof_bus_object_emit_state ();
  return G_SOURCE_REMOVE;
}

static void
announce_state (GprofProfiler *profiler)
{
  if (is_usable () && !atomic_exchange (&is_state_queued, TRUE))
    run_on_bus_thread (emit_state, NULL);
}

static void
announce_capture (const char *path, const char *reason)
{
  if (is_usable ())
    gprof_bus_object_emit_captured (path, reason);
}

__attribute__ ((constructor)) static void
listen_to_profiler (void)
{
  gprof_profiler_add_listener (announce_state);
  gprof_announce_add_listener (announce_capture);
}
