/* Reads sizes and times as people type them. */

#include "gprof-units.h"

#include <string.h>

#define MAX_QUANTITY 4e18

typedef struct
{
  const char *name;
  double factor;
} Unit;

static bool
is_digit (char character)
{
  return character >= '0' && character <= '9';
}

/* A space, or the no-break spaces that typeset text puts before a unit. */
static const char *
skip_spaces (const char *text)
{
  for (;;)
    if (*text == ' ' || *text == '\t')
      text++;
    else if (strncmp (text, "\u00a0", 2) == 0)
      text += 2;
    else if (strncmp (text, "\u202f", 3) == 0)
      text += 3;
    else
      return text;
}

static const char *
parse_number (const char **text, double *number)
{
  const char *next = skip_spaces (*text);
  double scale = 1;

  if (!is_digit (next[*next == '.']))
    return GPROF_MESSAGE ("it must begin with a number that is not negative");

  for (*number = 0; is_digit (*next); next++)
    *number = *number * 10 + (*next - '0');
  if (*next == '.')
    for (next++; is_digit (*next); next++, scale *= 10)
      *number = *number * 10 + (*next - '0');
  if (*next == ',')
    return GPROF_MESSAGE (
        "a comma is ambiguous; write decimals with a point, and thousands without a separator");

  *number /= scale;
  *text = skip_spaces (next);
  return NULL;
}

/* Not strcasecmp, which in a Turkish locale tells “MIB” from “mib”. */
static const Unit *
find_unit (const Unit *units, const char *text)
{
  for (; units->name != NULL; units++)
    {
      size_t i = 0;

      while (units->name[i] != '\0' &&
             units->name[i] == (text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]))
        i++;
      if (units->name[i] == '\0' && *skip_spaces (text + i) == '\0')
        return units;
    }
  return NULL;
}

static const char *
parse_quantity (const char *text, const Unit *units, const char *unit_advice, int64_t *result)
{
  double number;
  const char *fault = parse_number (&text, &number);

  if (fault != NULL)
    return fault;

  const Unit *unit = find_unit (units, text);
  if (unit == NULL && !(number == 0 && *text == '\0'))
    return unit_advice;

  number *= unit != NULL ? unit->factor : 0;
  if (!(number < MAX_QUANTITY))
    return GPROF_MESSAGE ("it is too large");
  *result = (int64_t) (number + 0.5); /* NOLINT(bugprone-incorrect-roundings): never negative */
  return NULL;
}

const char *
gprof_units_parse_size (const char *text, uint64_t *bytes)
{
  static const Unit units[] = {
    { "", 1 },          { "b", 1 },        { "k", 1 << 10 },   { "kb", 1 << 10 },
    { "kib", 1 << 10 }, { "m", 1 << 20 },  { "mb", 1 << 20 },  { "mib", 1 << 20 },
    { "g", 1 << 30 },   { "gb", 1 << 30 }, { "gib", 1 << 30 }, { NULL },
  };

  return parse_quantity (text, units, GPROF_MESSAGE ("its unit must be B, K, M or G, as in 16M"),
                         (int64_t *) bytes);
}

const char *
gprof_units_parse_duration (const char *text, int64_t *nanoseconds)
{
  /* Both the micro sign and the Greek mu are typed. */
  static const Unit units[] = {
    { "ns", 1 },  { "us", 1e3 },  { "\u00b5s", 1e3 }, { "\u03bcs", 1e3 }, { "ms", 1e6 },
    { "s", 1e9 }, { "sec", 1e9 }, { "min", 60e9 },    { "h", 3600e9 },    { NULL },
  };

  return parse_quantity (text, units, GPROF_MESSAGE ("it needs a unit of ns, us, ms, s, min or h, as in 1ms"),
                         nanoseconds);
}
