#pragma once

#include <glib/gstdio.h>
#include <gprof.h>

/* Makes the test plugins findable, and gives each case an empty folder to work in. */
void helpers_init (int *argc, char ***argv);
void add_case (const char *path, GTestFunc func);

/* Turns this thread's default context until CONDITION holds. */
#define WAIT_UNTIL(condition)                                                                                \
  while (!(condition))                                                                                       \
    if (!g_main_context_iteration (g_main_context_get_thread_default (), FALSE))                             \
  g_usleep (200)

typedef struct
{
  gboolean is_done;
  /* How many gathers had ended before this one. */
  guint rank;
  GThread *thread;
  GError *error;
} Outcome;

/* A GAsyncReadyCallback that fills an Outcome. */
void keep_outcome (GObject *profiler, GAsyncResult *result, gpointer outcome);

/* These let PATH's suffix choose the exporter. OPTIONS is an a{sv} in GVariant's text format, or NULL. */
void begin_gather (Outcome *outcome, const char *path, const char *options, GCancellable *cancellable);
gboolean gather (const char *path, const char *options, GError **error);

/* Begins a gather that waits in its exporter until the file “gate” is deleted, and waits until it is there.
 */
void begin_gated_gather (Outcome *outcome, const char *path, GCancellable *cancellable);

void start_profiler (void);
char *read_text (const char *path);
guint count_entries (const char *folder);

#define assert_contains(text, part)                                                                          \
  G_STMT_START                                                                                               \
  {                                                                                                          \
    if (strstr (text, part) == NULL)                                                                         \
      g_error ("“%s” is not in “%s”", part, text);                                                           \
  }                                                                                                          \
  G_STMT_END
