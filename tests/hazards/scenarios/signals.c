/* Programs with ideas of their own about signals. */

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/time.h>

#include "scenario.h"

static volatile sig_atomic_t n_own, n_strays;
static struct sigaction earlier;

static void
count_signal (int number, siginfo_t *info, void *context)
{
  if (number != SIGURG || info->si_code == SI_TKILL)
    n_own++;
  else
    n_strays++;
}

static void
handle (int number, void (*handler) (int number, siginfo_t *info, void *context))
{
  CHECK (sigaction (number, &(struct sigaction){ .sa_sigaction = handler, .sa_flags = SA_SIGINFO },
                    &earlier) == 0);
}

SCENARIO (use_sigprof)
{
  handle (SIGPROF, count_signal);
  setitimer (ITIMER_PROF, &(struct itimerval){ { 0, 5000 }, { 0, 5000 } }, NULL);
  ordinary_work (150);
  setitimer (ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
  CHECK (n_own > 0);
}

static void
count_and_check_mask (int number, siginfo_t *info, void *context)
{
  sigset_t mask;

  sigprocmask (SIG_BLOCK, NULL, &mask);
  CHECK (sigismember (&mask, SIGURG) && !sigismember (&mask, SIGTERM));
  count_signal (number, info, context);
}

static void
handle_urgent (void)
{
  handle (SIGURG, count_and_check_mask);
}

static void
work_and_raise (void)
{
  for (int i = 0; i < 20; i++)
    {
      ordinary_work (8);
      raise (SIGURG);
    }
  CHECK (n_own == 20);
}

static atomic_bool has_woken;

static void *
interrupt (void *thread)
{
  for (; !has_woken; usleep (1000))
    pthread_kill (*(pthread_t *) thread, SIGURG);
  return NULL;
}

SCENARIO_AFTER (handle_urgent, handle_our_signal_first)
{
  pthread_t self = pthread_self ();
  int ends[2];
  char byte;

  work_and_raise ();
  CHECK (n_strays == 0);

  /* The kernel marks this signal just as it does a perf tick. */
  CHECK (pipe (ends) == 0 && dup2 (ends[0], 100) == 100);
  fcntl (100, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, gettid () });
  fcntl (100, F_SETSIG, SIGURG);
  fcntl (100, F_SETFL, O_ASYNC);
  CHECK (write (ends[1], "", 1) == 1 && read (100, &byte, 1) == 1);
  CHECK (n_strays == 1);

  /* The handler was installed without SA_RESTART. */
  pthread_t other = start_thread (interrupt, &self);
  CHECK (read (100, &byte, 1) < 0 && errno == EINTR);
  has_woken = true;
  pthread_join (other, NULL);
}

static void
count_and_pass_on (int number, siginfo_t *info, void *context)
{
  count_signal (number, info, context);
  earlier.sa_sigaction (number, info, context);
}

SCENARIO (handle_our_signal_later)
{
  handle (SIGURG, is_variant ("pass-on") ? count_and_pass_on : count_signal);
  work_and_raise ();
}

static bool
is_handled (void)
{
  struct sigaction action;

  return sigaction (SIGURG, NULL, &action) == 0 && (action.sa_flags & SA_SIGINFO) != 0;
}

SCENARIO (reset_all_handlers)
{
  for (int number = 1; number < NSIG; number++)
    {
      sighandler_t saved = signal (number, SIG_DFL);

      if (is_variant ("restore"))
        signal (number, saved);
    }
  if (is_variant ("ignore"))
    signal (SIGURG, SIG_IGN);
  /* Over the last tick's details, which the kernel would not fill in again. */
  explicit_bzero (__builtin_alloca (16384), 16384);
  for (int i = 0; !is_handled (); i++)
    {
      CHECK (i < 2000);
      work_burn_ms (1);
    }
  ordinary_work (300);
}

static void
allocate_in_handler (int number, siginfo_t *info, void *context)
{
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static void *volatile memory;

  if (is_variant ("malloc"))
    memory = malloc (1);
  else
    pthread_mutex_lock (&mutex);
  n_own += memory != NULL;
}

static void
handle_unsafely (void)
{
  handle (SIGURG, allocate_in_handler);
}

SCENARIO_AFTER (handle_unsafely, be_unsafe_at_signal_time) { raise (SIGURG); }

static sigset_t
block_everything (void)
{
  sigset_t everything;

  sigfillset (&everything);
  pthread_sigmask (SIG_BLOCK, &everything, NULL);
  return everything;
}

/* Works, and takes every signal that comes. SIGTERM would kill the process if a thread of ours took it. */
static void
take_signals (const sigset_t *everything)
{
  int fd = is_variant ("signalfd") ? signalfd (-1, everything, SFD_NONBLOCK) : -1;
  struct signalfd_siginfo info;

  for (int i = 0; i < 400; i++)
    {
      work_burn_ms (0.3);
      kill (getpid (), SIGTERM);
      for (int number = 0; number != SIGTERM;)
        {
          number = fd < 0                              ? sigwaitinfo (everything, NULL)
                   : read (fd, &info, sizeof info) > 0 ? (int) info.ssi_signo
                                                       : 0;
          n_strays += number == SIGURG;
        }
    }
  say ("strays", n_strays);
}

SCENARIO (start_taking_signals)
{
  ordinary_work (20);

  sigset_t everything = block_everything ();
  take_signals (&everything);
}

SCENARIO (wait_then_take_signals)
{
  sigset_t everything = block_everything ();

  /* Long enough for the recorder's thread to begin a long sleep. */
  usleep (600000);
  take_signals (&everything);
}

static void *
take_signals_from_birth (void *everything)
{
  name_thread ("taker");
  take_signals (everything);
  return NULL;
}

SCENARIO (take_signals_on_a_thread)
{
  sigset_t everything = block_everything ();

  pthread_join (start_thread (take_signals_from_birth, &everything), NULL);
}

SCENARIO (wait_for_another_signal)
{
  sigset_t alarm;

  sigemptyset (&alarm);
  sigaddset (&alarm, SIGALRM);
  pthread_sigmask (SIG_BLOCK, &alarm, NULL);

  /* A wrongly disarmed thread is soon armed again: one long stretch of work would hide the loss. */
  for (int i = 0; i < 10; i++)
    {
      sigtimedwait (&alarm, NULL, &(struct timespec){ 0, 100000000 });
      ordinary_work (60);
    }
}

static WORK_FUNCTION void
work_unseen (void)
{
  say (__func__, work_burn_ms (150));
}

SCENARIO (block_signals_for_a_while)
{
  ordinary_work (50);

  sigset_t everything = block_everything ();
  work_unseen ();
  pthread_sigmask (SIG_UNBLOCK, &everything, NULL);
  ordinary_work (300);
}

SCENARIO (sleep_without_retrying)
{
  int epoll = epoll_create1 (0);
  struct epoll_event event;

  /* Timer ticks skip long stretches of a thread that sleeps this often, so it needs much work. */
  for (int i = 0; i < 500; i++)
    {
      ordinary_work (0.3);
      CHECK (usleep (200) == 0);
      ordinary_work (0.3);
      CHECK (poll (NULL, 0, 1) == 0);
      ordinary_work (0.3);
      CHECK (epoll_wait (epoll, &event, 1, 1) == 0);
    }
}

/* On ever deeper pages of the stack, since checking a new page is what sets errno in the handler. */
SCENARIO (rely_on_errno)
{
  for (int i = 0; i < 50; i++)
    {
      *(volatile char *) __builtin_alloca (8192) = 0;
      errno = EDOM;
      work_burn_ms (1);
      CHECK (*(volatile int *) &errno == EDOM);
    }
}
