#pragma once

#include <glib/gi18n.h>
#include <gprof.h>

#define GPROF_CLI_EXIT_FAILURE 1
#define GPROF_CLI_EXIT_USAGE 2

/* A subcommand. Its texts are marked with N_(). */
typedef struct _GprofCommand GprofCommand;
struct _GprofCommand
{
  const char *name;
  const char *arguments;
  const char *summary;
  /* Whole command lines, one to a line. */
  const char *examples;
  /* ARGV begins with the subcommand's name. Returns the exit status. */
  int (*run) (const GprofCommand *self, int argc, char **argv);
};

/* Takes the options out of ARGV, leaving the operands from index 1, and checks that there are between
 * MIN_OPERANDS and MAX_OPERANDS. GROUPS ends with NULL. On FALSE it has said what is wrong. */
gboolean gprof_cli_parse (const GprofCommand *command, const GOptionEntry *const *groups, int min_operands,
                          int max_operands, int *argc, char ***argv);

/* Prints a line on stderr after the command's name, with control characters made visible. */
void gprof_cli_say (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Prints ERROR and returns the exit status that fits it. */
int gprof_cli_fail (const GError *error);

/* A copy of TEXT that is valid UTF-8 and cannot drive a terminal. */
char *gprof_cli_escape (const char *text);

/* Ends ERROR's message with the one of NAMES that the user may have meant by TYPED, if any is close. */
void gprof_cli_add_suggestion (GError **error, const char *typed, const char *const *names);

/* A GAsyncReadyCallback that puts a reference to RESULT in the GAsyncResult * at SLOT. */
void gprof_cli_keep_result (GObject *source, GAsyncResult *result, gpointer slot);
