/* Parses a gate's limit, such as frames.p95>16ms. */

#include "gprof-limit-private.h"

#include <glib/gi18n-lib.h>

#include "gather/report/gprof-groups-private.h"
#include "gprof-error.h"
#include "libgprof/gprof-parse-private.h"
#include "libgprof/gprof-paths-private.h"

#define HAS(figure) (1 << GPROF_FIGURE_##figure)
#define OF_MARKERS (HAS (COUNT) | HAS (TOTAL) | HAS (P50) | HAS (P95) | HAS (WORST))

static const char *const figure_ids[] = { "count", "late", "live", "self", "total", "p50", "p95", "worst" };

static const struct
{
  const char *id;
  gboolean takes_name;
  /* None when the subject is one figure by itself. */
  guint figures;
  GprofFigure only_figure;
} subjects[] = {
  [GPROF_SUBJECT_STALLS] = { "stalls", FALSE, OF_MARKERS },
  [GPROF_SUBJECT_FRAMES] = { "frames", FALSE, OF_MARKERS | HAS (LATE) },
  [GPROF_SUBJECT_STARTUP] = { "startup", FALSE, 0, GPROF_FIGURE_WORST },
  [GPROF_SUBJECT_CPU] = { "cpu", FALSE, 0, GPROF_FIGURE_TOTAL },
  [GPROF_SUBJECT_MARKER] = { "marker", TRUE, OF_MARKERS },
  [GPROF_SUBJECT_FUNCTION] = { "function", TRUE, HAS (SELF) | HAS (TOTAL) },
  [GPROF_SUBJECT_STARVATION] = { "starvation", FALSE, OF_MARKERS },
  [GPROF_SUBJECT_GROUP] = { "group", TRUE, OF_MARKERS },
  [GPROF_SUBJECT_HEAP] = { "heap", FALSE, HAS (LIVE) },
  [GPROF_SUBJECT_OBJECTS] = { "objects", TRUE, HAS (LIVE) },
};

const char *
gprof_subject_get_id (GprofSubject subject)
{
  return subject == GPROF_SUBJECT_WAIT   ? "wait"
         : subject == GPROF_SUBJECT_SITE ? "site"
                                         : subjects[subject].id;
}

const char *
gprof_figure_get_id (GprofFigure figure)
{
  return figure_ids[figure];
}

static gboolean
refuse (GprofLimit *self, const char *fault, GError **error)
{
  g_set_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION, _ ("Cannot read the limit “%s”: %s"),
               self->text, fault);
  return FALSE;
}

/* TEXT is what follows the subject's word. A name may hold dots, so the figure is after the last. */
static gboolean
parse_figure (GprofLimit *self, const char *text, GError **error)
{
  const char *dot = strrchr (text, '.');
  gboolean takes_name = subjects[self->subject].takes_name;
  g_autoptr (GString) forms = g_string_new (NULL);

  if (subjects[self->subject].figures == 0)
    {
      self->figure = subjects[self->subject].only_figure;
      return *text == '\0' ||
             refuse (self, _ ("startup and cpu are compared directly, as in startup>800ms"), error);
    }

  for (guint figure = 0; figure < G_N_ELEMENTS (figure_ids); figure++)
    if (subjects[self->subject].figures & 1 << figure)
      {
        if (dot != NULL && g_str_equal (dot + 1, figure_ids[figure]) &&
            (takes_name ? text[0] == ':' && dot > text + 1 : dot == text))
          {
            self->figure = figure;
            self->name = takes_name ? g_strndup (text + 1, dot - text - 1) : NULL;
            return TRUE;
          }
        g_string_append_printf (forms, "%s%s%s.%s", forms->len > 0 ? ", " : "", subjects[self->subject].id,
                                takes_name ? ":NAME" : "", figure_ids[figure]);
      }

  g_autofree char *fault = g_strdup_printf (_ ("it must begin with one of %s"), forms->str);
  return refuse (self, fault, error);
}

static gboolean
parse_subject (GprofLimit *self, const char *text, GError **error)
{
  gsize length = strcspn (text, ".:");

  for (guint i = 0; i < G_N_ELEMENTS (subjects); i++)
    if (strlen (subjects[i].id) == length && strncmp (text, subjects[i].id, length) == 0)
      {
        self->subject = i;
        return parse_figure (self, text + length, error) &&
               (i != GPROF_SUBJECT_GROUP || gprof_signature_is_valid (self->name) ||
                refuse (
                    self,
                    _ ("that is no signature of this release; `gprofctl report --rows 0` shows each group's"),
                    error));
      }
  return refuse (self,
                 _ ("it must begin with stalls, starvation, frames, startup, cpu, heap, marker:NAME, "
                    "function:NAME, objects:TYPE or group:SIGNATURE"),
                 error);
}

static gboolean
parse_value (GprofLimit *self, const char *text, GError **error)
{
  GprofQuantity quantity = gprof_figure_get_quantity (self->subject, self->figure);
  guint64 bytes = 0;

  if (quantity == GPROF_QUANTITY_COUNT)
    {
      if (!g_ascii_string_to_signed (text, 10, 0, G_MAXINT64, &self->value, NULL))
        return refuse (self, _ ("a count is compared with a whole number, as in stalls.count>0"), error);
    }
  else if (quantity == GPROF_QUANTITY_BYTES ? !gprof_private_parse_size (text, &bytes, error)
                                            : !gprof_private_parse_duration (text, &self->value, error))
    {
      g_prefix_error (error, "%s: ", self->text);
      return FALSE;
    }
  else if (quantity == GPROF_QUANTITY_BYTES)
    self->value = MIN (bytes, G_MAXINT64);

  return self->fails_above || self->fails_at || self->value > 0 ||
         refuse (self, _ ("nothing is below zero, so it could never fail"), error);
}

GprofLimit *
gprof_limit_parse (const char *text, GError **error)
{
  g_autoptr (GprofLimit) self = g_new0 (GprofLimit, 1);

  gprof_private_init_i18n ();
  self->text = g_strstrip (g_utf8_make_valid (text, -1));

  /* The last sign, because a C++ name may hold others. */
  g_autofree char *subject = g_strdup (self->text);
  char *sign = NULL;
  for (char *next = subject; (next = strpbrk (next, "<>")) != NULL; next++)
    sign = next;
  if (sign == NULL)
    {
      refuse (self, _ ("it needs >, >=, < or <=; in a shell, put it in quotes, as in 'stalls.count>0'"),
              error);
      return NULL;
    }

  self->fails_above = *sign == '>';
  self->fails_at = sign[1] == '=';
  *sign = '\0';
  if (!parse_subject (self, g_strchomp (subject), error) ||
      !parse_value (self, g_strchug (sign + 1 + self->fails_at), error))
    return NULL;
  return g_steal_pointer (&self);
}

void
gprof_limit_free (GprofLimit *self)
{
  g_free (self->text);
  g_free (self->name);
  g_free (self);
}
