/* Four mistakes that applications make. Nothing here knows of the profiler. */

#include "stutter-stalls.h"

#include <gio/gio.h>
#include <sys/socket.h>
#include <unistd.h>

#define PAUSE_MS 100

static GSourceFunc when_done;
static gpointer when_done_data;

static void
run_later (GSourceFunc callback, const char *name, gpointer data)
{
  g_source_set_name_by_id (g_timeout_add (PAUSE_MS, callback, data), name);
}

static GMutex cache_mutex;

static gpointer
rebuild_cache (gpointer has_begun)
{
  g_mutex_lock (&cache_mutex);
  g_async_queue_push (has_begun, &cache_mutex);
  g_usleep (350 * G_TIME_SPAN_MILLISECOND);
  g_mutex_unlock (&cache_mutex);
  return NULL;
}

static gboolean
look_up_in_cache (gpointer unused)
{
  g_autoptr (GAsyncQueue) has_begun = g_async_queue_new ();
  GThread *worker = g_thread_new ("cache", rebuild_cache, has_begun);

  g_async_queue_pop (has_begun);
  g_mutex_lock (&cache_mutex);
  g_mutex_unlock (&cache_mutex);
  g_thread_join (worker);

  run_later (when_done, "done", when_done_data);
  return G_SOURCE_REMOVE;
}

/* The service at the other end never answers, so the call waits for its timeout. */
static gboolean
ask_service (gpointer unused)
{
  int ends[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
    {
      g_autoptr (GSocket) socket = g_socket_new_from_fd (ends[0], NULL);
      g_autoptr (GSocketConnection) stream = g_socket_connection_factory_create_connection (socket);
      g_autoptr (GDBusConnection) service = g_dbus_connection_new_sync (
          G_IO_STREAM (stream), NULL, G_DBUS_CONNECTION_FLAGS_NONE, NULL, NULL, NULL);

      g_dbus_connection_call_sync (service, NULL, "/", "org.libgprof.Example", "Ask", NULL, NULL,
                                   G_DBUS_CALL_FLAGS_NONE, 300, NULL, NULL);
      close (ends[1]);
    }

  run_later (look_up_in_cache, "cache lookup", NULL);
  return G_SOURCE_REMOVE;
}

static gpointer
close_slowly (gpointer fd)
{
  g_usleep (250 * G_TIME_SPAN_MILLISECOND);
  close (GPOINTER_TO_INT (fd));
  return NULL;
}

static gboolean
load_settings (gpointer unused)
{
  int ends[2];
  char byte;

  if (pipe (ends) == 0)
    {
      g_thread_unref (g_thread_new ("slow disk", close_slowly, GINT_TO_POINTER (ends[1])));
      while (read (ends[0], &byte, 1) > 0)
        ;
      close (ends[0]);
    }

  run_later (ask_service, "service call", NULL);
  return G_SOURCE_REMOVE;
}

static G_GNUC_NO_INLINE void
blur_pixels (void)
{
  static volatile guint pixel;

  for (guint i = 0; i < 100000; i++)
    pixel = (pixel * 3 + i) / 4;
}

static gboolean
make_thumbnails (gpointer unused)
{
  for (gint64 end = g_get_monotonic_time () + 200 * G_TIME_SPAN_MILLISECOND; g_get_monotonic_time () < end;)
    blur_pixels ();

  run_later (load_settings, "settings loader", NULL);
  return G_SOURCE_REMOVE;
}

void
plant_stalls (GSourceFunc done, gpointer data)
{
  when_done = done;
  when_done_data = data;
  run_later (make_thumbnails, "thumbnailer", NULL);
}
