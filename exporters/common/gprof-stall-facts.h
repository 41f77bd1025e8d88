#pragma once

#include <gprof.h>

/* What a ranking knows of a file and of each stall in it. They are worked out here alone, so that one made
 * from files and one made from exported rows agree. Times are nanoseconds. Ids are hashes that copying,
 * converting, symbolicating and redacting a file do not change. */

/* Begins the version of a program that does not state one, before 12 digits of its build id. */
#define GPROF_BUILD_PREFIX "build "

typedef struct
{
  guint64 id;
  /* The first process's metadata “application-version”, else its build, else empty. Free it. */
  char *version;
  /* The metadata “installation-id”, or empty. */
  const char *installation;
  /* The metadata “recorded-since-last-file”, or 0 if the file has none or is a selection. */
  gint64 recorded;
  /* When it begins, since the Unix epoch. */
  gint64 date;
} GprofFileFacts;

typedef struct
{
  /* Of its process, its thread and its start on the monotonic clock: the same in each file that holds it. */
  guint64 id;
  gboolean is_finished;
  gint64 length;
  /* How much of that lies inside the file, and so has samples. */
  gint64 covered;
} GprofStallFacts;

GprofFileFacts gprof_file_facts_get (GprofProfile *profile);
GprofStallFacts gprof_stall_facts_get (GprofProfile *profile, const GprofStall *stall);

/* Where most of STALL's time went, in a line. STACK gets a line for each frame that tells something,
 * innermost first: its name and, after a tab, its place. Free both. */
char *gprof_stall_facts_explain (GprofReport *report, const GprofStall *stall, char **stack);
