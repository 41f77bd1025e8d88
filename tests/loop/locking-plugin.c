#include <glib.h>

void lock (GMutex *mutex);
void lock_and_unlock (GMutex *mutex);

void
lock (GMutex *mutex)
{
  g_mutex_lock (mutex);
}

void
lock_and_unlock (GMutex *mutex)
{
  g_mutex_lock (mutex);
  g_mutex_unlock (mutex);
}
