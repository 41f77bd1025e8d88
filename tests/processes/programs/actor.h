#pragma once

#include <stdbool.h>

/* A command's text after "=", and the words of the block in square brackets that follows it, ending in NULL.
 */
typedef struct
{
  const char *name;
  const char *argument;
  long number;
  char **block;
} Command;

bool is (const Command *command, const char *name);
void require (bool holds, const char *what);

/* The commands that only this build of the actor knows. */
bool obey_more (const Command *command);
