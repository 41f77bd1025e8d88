#pragma once

/* A scenario is something that programs do and profilers have broken. It checks its own behaviour, and prints
 * what its own clocks say. The same ones are built into a program that links libgprof and one that does not.
 */

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

#define LENGTH(array) (sizeof (array) / sizeof (array)[0])

typedef struct Scenario
{
  const char *name;
  void (*prelude) (void);
  void (*run) (void);
  const struct Scenario *next;
} Scenario;

extern const Scenario *scenarios;
/* The word after the scenario's name on the command line, or an empty string. */
extern const char *variant;

/* PRELUDE runs before a linked profiler starts. */
#define SCENARIO_AFTER(prelude, name)                                                                        \
  static WORK_FUNCTION void name (void);                                                                     \
  __attribute__ ((constructor)) static void register_##name (void)                                           \
  {                                                                                                          \
    static Scenario scenario = { #name, prelude, name };                                                     \
    scenario.next = scenarios;                                                                               \
    scenarios = &scenario;                                                                                   \
  }                                                                                                          \
  static void name (void)

#define SCENARIO(name) SCENARIO_AFTER (NULL, name)

#define CHECK(condition) ((condition) ? (void) 0 : fail (__FILE__, __LINE__, #condition))

_Noreturn void fail (const char *file, int line, const char *condition);

/* Finds the scenario that the command line names, and runs its prelude. */
const Scenario *prepare_scenario (int argc, char **argv);

void play_scenario (const Scenario *scenario);

/* Prints a figure for the test, which adds up those with the same key. */
void say (const char *key, double value);

bool is_variant (const char *name);

/* Spends CPU time in a function of this name, and says how much. */
void ordinary_work (double milliseconds);

pthread_t start_thread (void *(*function) (void *data), void *data);
void name_thread (const char *name);

/* A line's value in /proc/self/status. */
long read_status (const char *key);
