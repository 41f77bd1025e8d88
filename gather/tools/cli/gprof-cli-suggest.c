/* Suggests the word that a user probably meant. */

#include "gprof-cli.h"

#define MAX_LENGTH 256

/* How many letters must be added, dropped, changed or swapped to turn one word into the other. */
static guint
edit_distance (const char *a, const char *b)
{
  gsize a_length = strnlen (a, MAX_LENGTH), b_length = strnlen (b, MAX_LENGTH);
  guint rows[3][MAX_LENGTH + 1] = { 0 };

  for (gsize i = 0; i <= a_length; i++)
    for (gsize j = 0; j <= b_length; j++)
      {
        guint *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

        if (i == 0 || j == 0)
          {
            row[j] = i + j;
            continue;
          }
        row[j] = MIN (above[j], row[j - 1]) + 1;
        row[j] = MIN (row[j], above[j - 1] + (g_ascii_tolower (a[i - 1]) != g_ascii_tolower (b[j - 1])));
        if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
          row[j] = MIN (row[j], two_above[j - 2] + 1);
      }
  return rows[a_length % 3][b_length];
}

void
gprof_cli_add_suggestion (GError **error, const char *typed, const char *const *names)
{
  g_autofree char *part = g_ascii_strdown (typed, -1);
  guint max_distance = CLAMP (strlen (typed) / 3, 1, 3);
  guint best_distance = max_distance + 1;
  const char *best = NULL;

  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autofree char *name = g_ascii_strdown (names[i], -1);
      guint distance = edit_distance (typed, names[i]);

      if (strlen (part) >= 3 && strstr (name, part) != NULL)
        distance = MIN (distance, max_distance);
      if (distance < best_distance)
        {
          best = names[i];
          best_distance = distance;
        }
    }

  if (best != NULL && !g_str_equal (best, typed) && error != NULL && *error != NULL)
    {
      g_autofree char *message = (*error)->message;

      /* Translators: an error message, then the name that is closest to a mistyped one. */
      (*error)->message = g_strdup_printf (_ ("%s. Did you mean “%s”?"), message, best);
    }
}
