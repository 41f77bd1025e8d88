#include "scenario.h"

#include <sys/prctl.h>

const Scenario *scenarios;
const char *variant = "";

void
fail (const char *file, int line, const char *condition)
{
  fprintf (stderr, "%s:%d: not true: %s (errno: %s)\n", file, line, condition, strerror (errno));
  _exit (1);
}

const Scenario *
prepare_scenario (int argc, char **argv)
{
  const Scenario *scenario = scenarios;

  CHECK (argc > 1);
  variant = argc > 2 ? argv[2] : "";
  while (scenario != NULL && strcmp (scenario->name, argv[1]) != 0)
    scenario = scenario->next;
  CHECK (scenario != NULL);
  if (scenario->prelude != NULL)
    scenario->prelude ();
  return scenario;
}

void
say (const char *key, double value)
{
  printf ("%s %.3f\n", key, value);
}

bool
is_variant (const char *name)
{
  return strcmp (variant, name) == 0;
}

WORK_FUNCTION void
ordinary_work (double milliseconds)
{
  say (__func__, work_burn_ms (milliseconds));
}

pthread_t
start_thread (void *(*function) (void *data), void *data)
{
  pthread_t thread;

  CHECK (pthread_create (&thread, NULL, function, data) == 0);
  return thread;
}

void
name_thread (const char *name)
{
  prctl (PR_SET_NAME, name);
}

long
read_status (const char *key)
{
  FILE *file = fopen ("/proc/self/status", "re");
  char line[256];
  long value = -1;

  CHECK (file != NULL);
  while (fgets (line, sizeof line, file) != NULL)
    if (strncmp (line, key, strlen (key)) == 0)
      value = strtol (line + strlen (key), NULL, 10);
  fclose (file);
  CHECK (value >= 0);
  return value;
}
