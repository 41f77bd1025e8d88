/* Waits for files, peers and children, each in a callback, in the current folder. */

#include <arpa/inet.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"

#define DELAY 150000

static GMainLoop *loop;
static GDBusConnection *bus;
static char buffer[1 << 17];
static pthread_t helper;
static gboolean has_helper;
static int locked_file, locked_socket;

static gpointer
write_later (gpointer fd)
{
  g_usleep (DELAY);
  g_assert_cmpint (write (GPOINTER_TO_INT (fd), "", 1), ==, 1);
  return NULL;
}

static gpointer
read_later (gpointer fd)
{
  static char sink[sizeof buffer];

  g_usleep (DELAY);
  for (gssize left = sizeof sink; left > 0;)
    left -= read (GPOINTER_TO_INT (fd), sink, left);
  return NULL;
}

static gpointer
open_later (gpointer path)
{
  g_usleep (DELAY);
  return GINT_TO_POINTER (open (path, O_WRONLY));
}

static gpointer
unlock_later (gpointer fd)
{
  g_usleep (DELAY);
  flock (GPOINTER_TO_INT (fd), LOCK_UN);
  return NULL;
}

/* Runs STATEMENT, which waits until another thread has called FUNCTION. */
#define WITH(function, data, statement)                                                                      \
  G_STMT_START                                                                                               \
  {                                                                                                          \
    g_assert_cmpint (pthread_create (&helper, NULL, function, data), ==, 0);                                 \
    has_helper = TRUE;                                                                                       \
    statement;                                                                                               \
  }                                                                                                          \
  G_STMT_END

static WORK_FUNCTION void
wait_in_read (void)
{
  int fd = open ("secret to read", O_RDWR);

  WITH (write_later, GINT_TO_POINTER (fd), g_assert_cmpint (read (fd, buffer, 1), ==, 1));
}

static WORK_FUNCTION void
wait_in_write (void)
{
  int fd = open ("secret to write", O_RDWR);

  WITH (read_later, GINT_TO_POINTER (fd),
        g_assert_cmpint (write (fd, buffer, sizeof buffer), ==, sizeof buffer));
}

static WORK_FUNCTION void
wait_in_open (void)
{
  static char name[] = "secret to open";

  WITH (open_later, name, g_assert_cmpint (open (name, O_RDONLY), >=, 0));
}

/* Stands in for a slow disk: the kernel holds this thread's system call NUMBER on FD until it is let go. */
static int
hold_calls (int number, int fd)
{
  struct sock_filter steps[] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, args)),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, fd, 0, 1),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };

  g_assert_cmpint (prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), ==, 0);
  int listener = syscall (SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                          &(struct sock_fprog){ G_N_ELEMENTS (steps), steps });
  g_assert_cmpint (listener, >=, 0);
  return listener;
}

static gpointer
let_go_later (gpointer data)
{
  int listener = GPOINTER_TO_INT (data);
  struct seccomp_notif call = { 0 };

  g_assert_cmpint (ioctl (listener, SECCOMP_IOCTL_NOTIF_RECV, &call), ==, 0);
  g_usleep (DELAY);

  /* The call succeeds without reaching the real disk, where it could wait a second time. */
  struct seccomp_notif_resp answer = { call.id };
  g_assert_cmpint (ioctl (listener, SECCOMP_IOCTL_NOTIF_SEND, &answer), ==, 0);
  close (listener);
  return NULL;
}

static WORK_FUNCTION void
wait_in_stat (void)
{
  int folder = open (".", O_RDONLY);
  struct stat status;

  WITH (let_go_later, GINT_TO_POINTER (hold_calls (SYS_newfstatat, folder)),
        g_assert_cmpint (fstatat (folder, "secret to stat", &status, 0), ==, 0));
}

static WORK_FUNCTION void
wait_in_fsync (void)
{
  int fd = open ("secret to sync", O_RDWR);

  WITH (let_go_later, GINT_TO_POINTER (hold_calls (SYS_fsync, fd)), g_assert_cmpint (fsync (fd), ==, 0));
}

/* Only another process can see whether ours holds a lock. */
static void
assert_locked (int fd)
{
  struct flock lock = { F_WRLCK };
  pid_t child = fork ();
  int status;

  if (child == 0)
    _exit (fcntl (fd, F_GETLK, &lock) != 0 || lock.l_pid != getppid ());
  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  g_assert_cmpint (status, ==, 0);
}

static WORK_FUNCTION void
wait_in_flock (void)
{
  int fd = open ("secret to lock", O_RDWR), rival = open ("secret to lock", O_RDWR);

  /* Closing any descriptor of the file would release this lock, so the rival's is only unlocked. */
  g_assert_cmpint (fcntl (fd, F_SETLK, &(struct flock){ F_WRLCK }), ==, 0);
  g_assert_cmpint (flock (rival, LOCK_EX), ==, 0);
  WITH (unlock_later, GINT_TO_POINTER (rival), g_assert_cmpint (flock (fd, LOCK_EX), ==, 0));
  locked_file = fd;
}

static int
connect_to_self (gpointer address, socklen_t size, int *server)
{
  int family = ((struct sockaddr *) address)->sa_family;
  int listener = socket (family, SOCK_STREAM, 0), client = socket (family, SOCK_STREAM, 0);

  g_assert_cmpint (bind (listener, address, size), ==, 0);
  g_assert_cmpint (listen (listener, 1), ==, 0);
  g_assert_cmpint (getsockname (listener, address, &size), ==, 0);
  g_assert_cmpint (connect (client, address, size), ==, 0);
  *server = accept (listener, NULL, NULL);
  return client;
}

static WORK_FUNCTION void
wait_for_tcp (void)
{
  struct sockaddr_in address = { AF_INET, 0, { htonl (INADDR_LOOPBACK) } };
  int server;
  g_autoptr (GSocket) client =
      g_socket_new_from_fd (connect_to_self (&address, sizeof address, &server), NULL);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();

  g_print ("port %u\n", ntohs (address.sin_port));
  WITH (write_later, GINT_TO_POINTER (server),
        g_assert_cmpint (g_socket_receive (client, buffer, 1, cancellable, NULL), ==, 1));
}

static WORK_FUNCTION void
wait_for_unix (void)
{
  struct sockaddr_un address = { AF_UNIX, "secret socket" };
  int server, client = connect_to_self (&address, sizeof address, &server);

  g_assert_cmpint (fcntl (client, F_SETLK, &(struct flock){ F_WRLCK }), ==, 0);
  WITH (write_later, GINT_TO_POINTER (server), g_assert_cmpint (recv (client, buffer, 1, 0), ==, 1));
  locked_socket = client;
}

static WORK_FUNCTION void
wait_for_child (void)
{
  g_assert_true (g_spawn_command_line_sync ("sleep 0.15", NULL, NULL, NULL, NULL));
}

static WORK_FUNCTION void
wait_for_output (void)
{
  g_autoptr (GSubprocess) bystander =
      g_subprocess_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL, "sleep", "0.3", NULL);
  g_autofree char *output = NULL;

  g_assert_true (g_spawn_command_line_sync ("sleep 0.16", &output, NULL, NULL, NULL));
}

static GDBusMessage *
new_call (const char *method)
{
  return g_dbus_message_new_method_call ("org.example.Secret", "/", "org.example.Slow", method);
}

static WORK_FUNCTION void
wait_for_reply (void)
{
  g_autoptr (GVariant) reply = NULL;

  reply = g_dbus_connection_call_sync (bus, "org.example.Secret", "/", "org.example.Slow", "Think", NULL,
                                       NULL, 0, -1, NULL, NULL);
  g_assert_nonnull (reply);
}

/* The thread's newest message is not the one that it waits for. */
static WORK_FUNCTION void
wait_for_older_call (void)
{
  g_autoptr (GDBusMessage) call = new_call ("Think"), bystander = new_call ("Bystander"), reply = NULL;

  g_assert_true (g_dbus_connection_send_message (bus, bystander, 0, NULL, NULL));
  reply = g_dbus_connection_send_message_with_reply_sync (bus, call, 0, -1, NULL, NULL, NULL);
  g_assert_nonnull (reply);
}

static WORK_FUNCTION void
wait_for_nothing (void)
{
  g_usleep (DELAY);
}

static gboolean
take_step (gpointer unused)
{
  static void (*const steps[]) (
      void) = { wait_in_read,        wait_in_write,  wait_in_open,    wait_in_flock,  wait_for_tcp,
                wait_for_unix,       wait_for_child, wait_for_output, wait_for_reply, wait_for_nothing,
                wait_for_older_call, wait_in_stat,   wait_in_fsync };
  static guint n_steps;

  /* A join that blocked would be one more wait. */
  if (has_helper && pthread_tryjoin_np (helper, NULL) != 0)
    return G_SOURCE_CONTINUE;
  has_helper = FALSE;

  steps[n_steps++]();
  if (n_steps == G_N_ELEMENTS (steps))
    g_main_loop_quit (loop);
  g_timeout_add_full (G_PRIORITY_LOW, 20, take_step, NULL, NULL);
  return G_SOURCE_REMOVE;
}

static gpointer
reply_later (gpointer data)
{
  g_autoptr (GDBusMessage) reply = data;

  g_usleep (DELAY);
  g_dbus_connection_send_message (bus, reply, 0, NULL, NULL);
  return NULL;
}

static GDBusMessage *
serve (GDBusConnection *connection, GDBusMessage *message, gboolean is_incoming, gpointer unused)
{
  if (!is_incoming || g_strcmp0 (g_dbus_message_get_member (message), "Think") != 0)
    return message;
  g_thread_unref (g_thread_new ("service", reply_later, g_dbus_message_new_method_reply (message)));
  g_object_unref (message);
  return NULL;
}

static void
begin (GDBusConnection *connection, const char *name, gpointer unused)
{
  bus = connection;
  g_dbus_connection_add_filter (bus, serve, NULL, NULL);
  g_timeout_add (20, take_step, NULL);
}

static void
play_targets (void)
{
  /* A real disk may be slow, and so may a child, so both stay out of the loop. */
  g_assert_cmpint (mkfifo ("secret to read", 0600), ==, 0);
  g_assert_cmpint (mkfifo ("secret to write", 0600), ==, 0);
  g_assert_cmpint (mkfifo ("secret to open", 0600), ==, 0);
  g_assert_cmpint (mkdir ("secret to stat", 0700), ==, 0);
  g_assert_cmpint (close (creat ("secret to lock", 0600)), ==, 0);
  g_assert_cmpint (close (creat ("secret to sync", 0600)), ==, 0);

  loop = g_main_loop_new (NULL, FALSE);
  g_bus_own_name (G_BUS_TYPE_SESSION, "org.example.Secret", 0, NULL, begin, NULL, NULL, NULL);
  g_main_loop_run (loop);
  assert_locked (locked_file);
  assert_locked (locked_socket);
}

int
main (int argc, char **argv)
{
  return play_scene ((Scene[]){ { "targets", play_targets }, { NULL } }, argv[1]);
}
