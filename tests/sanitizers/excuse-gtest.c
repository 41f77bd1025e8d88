/* Keeps LeakSanitizer to the test cases themselves. Between cases, G_TEST_OPTION_ISOLATE_DIRS leaks the names
 * of the previous folders on purpose, and a stripped GLib has no function name that a suppression could use.
 * These definitions are linked ahead of GLib's. */

#include <glib-object.h>
#include <sanitizer/lsan_interface.h>
#include <unistd.h>

static pid_t test_pid;

static void
begin_case (gpointer fixture, gconstpointer data)
{
  __lsan_enable ();
}

static void
end_case (gpointer fixture, gconstpointer data)
{
  __lsan_disable ();
}

void
g_test_add_data_func (const char *path, gconstpointer data, GTestDataFunc func)
{
  if (test_pid == 0)
    __lsan_disable ();
  test_pid = getpid ();
  /* GTest passes the data in place of an empty fixture. */
  g_test_add_vtable (path, 0, data, begin_case, (GTestFixtureFunc) G_CALLBACK (func), end_case);
}

void
g_test_add_func (const char *path, GTestFunc func)
{
  g_test_add_data_func (path, NULL, (GTestDataFunc) G_CALLBACK (func));
}

/* A forked child has lost the other threads' stacks, and with them the pointers to what they held. */
int
__lsan_is_turned_off (void)
{
  return test_pid != 0 && getpid () != test_pid;
}
