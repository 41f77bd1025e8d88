/* Counts the calling thread's allocations by standing in for the allocator, and its mappings with a seccomp
 * filter, which also sees those that libc makes for itself. */

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "own-profile.h"

#define N_MARKERS 100000

static __thread volatile guint n_allocations;
static __thread volatile guint n_mappings;

void *__libc_malloc (size_t size);
void *__libc_calloc (size_t count, size_t size);
void *__libc_realloc (void *memory, size_t size);

void *
malloc (size_t size)
{
  n_allocations++;
  return __libc_malloc (size);
}

void *
calloc (size_t count, size_t size)
{
  n_allocations++;
  return __libc_calloc (count, size);
}

void *
realloc (void *memory, size_t size)
{
  n_allocations++;
  return __libc_realloc (memory, size);
}

static void
on_mapping (int number)
{
  n_mappings++;
}

/* For good, so the markers are written in a process that does little else. */
static void
trap_mappings (void)
{
  struct sock_filter filter[] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 3, 0),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, SYS_mremap, 2, 0),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, SYS_brk, 1, 0),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_TRAP),
  };

  signal (SIGSYS, on_mapping);
  g_assert_no_errno (prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  g_assert_no_errno (
      prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ G_N_ELEMENTS (filter), filter }));
}

static WORK_FUNCTION void
write_all_kinds (guint depth, guint number, guint payload)
{
  if (depth > 0)
    {
      write_all_kinds (depth - 1, number, payload);
      return;
    }

  GPROF_SCOPE_WITH_STACK ("test", "scope");
  GPROF_LABEL ("label");
  gprof_mark_with_stack ("test", "plain");
  gprof_mark_printf_full (GPROF_MARK_STACK, "test", "text", "%u is %f", number, number * 0.5);
  gprof_mark_values (GPROF_MARK_STACK, "test", "typed", payload,
                     (GprofValue[]){ { number }, { .text = "text" } });
  gprof_counter_set ("counter", GPROF_UNIT_NUMBER, number);
}

static gpointer
write_markers (gpointer payload)
{
  /* The allocation at the end needs an arena, which cannot be mapped by then. */
  g_free (g_strdup ("first"));
  gprof_mark ("test", "first");
  trap_mappings ();
  n_allocations = 0;
  for (guint i = 0; i < N_MARKERS; i++)
    write_all_kinds (i % 50, i, GPOINTER_TO_UINT (payload));
  g_assert_cmpuint (n_allocations, ==, 0);
  g_assert_cmpuint (n_mappings, ==, 0);

  /* And the counts can rise. */
  g_free (g_strdup ("counted"));
  g_assert_cmpuint (n_allocations, ==, 1);
  munmap (mmap (NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0);
  g_assert_cmpuint (n_mappings, ==, 1);
  return NULL;
}

static void
test_markers_allocate_nothing (void)
{
  if (g_test_subprocess ())
    {
      gpointer payload = GUINT_TO_POINTER (gprof_payload_declare ("Pair", "n:integer, s:string", NULL));

      start_recording (1 << 20);
      GThread *threads[] = { g_thread_new ("one", write_markers, payload),
                             g_thread_new ("two", write_markers, payload) };
      write_markers (payload);
      g_thread_join (threads[0]);
      g_thread_join (threads[1]);
      _Exit (0);
    }
  g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
  g_test_trap_assert_passed ();
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/allocations/markers-allocate-nothing", test_markers_allocate_nothing);
  return g_test_run ();
}
