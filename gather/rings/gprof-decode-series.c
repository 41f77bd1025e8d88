/* Turns the ring's counter readings and history into series. */

#include "gprof-decoder-private.h"

#include <math.h>

typedef struct
{
  gint64 time;
  double value;
} Reading;

static void
free_readings (gpointer readings)
{
  gprof_array_clear (readings);
  g_free (readings);
}

/* A counter's key is a digit for its unit, and its name. */
GHashTable *
gprof_decode_counters_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_readings);
}

gboolean
gprof_decode_counter (GprofDecoder *self, GprofChunkReader *record)
{
  guint unit = gprof_take_fixed (&record->body, 1);
  GprofValue value = { gprof_take_fixed (&record->body, sizeof value) };
  char key[GPROF_MAX_NAME + 8] = { '0' + unit };

  g_strlcpy (key + 1, gprof_decode_string (self, &record->body), sizeof key - 1);
  if (record->body.failed || unit > GPROF_UNIT_PERCENT || !isfinite (value.number))
    return FALSE;

  GprofArray *readings = g_hash_table_lookup (self->process->counters, key);
  if (readings == NULL)
    g_hash_table_insert (self->process->counters, g_strdup (key),
                         readings =
                             g_memdup2 (&GPROF_ARRAY_INIT (Reading, gprof_builder_get_failed (self->builder)),
                                        sizeof *readings));
  gprof_array_append (readings, &(Reading){ record->time, value.number }, 1);
  return TRUE;
}

static void
add_series (GprofDecoder *self, const char *name, GprofUnit unit, gboolean is_history, GprofArray *readings)
{
  g_auto (GprofArray) times = GPROF_ARRAY_INIT (gint64, readings->failed);
  g_auto (GprofArray) values = GPROF_ARRAY_INIT (double, readings->failed);

  gprof_array_sort (readings, offsetof (Reading, time));
  for (guint i = 0; i < readings->len; i++)
    {
      const Reading *reading = &gprof_array_index (readings, Reading, i);

      gprof_array_append (&times, &(gint64){ reading->time - self->origin }, 1);
      gprof_array_append (&values, &reading->value, 1);
    }
  gprof_array_clear (readings);
  if (times.len > 0 && !*times.failed)
    gprof_builder_add_series (self->builder,
                              &(GprofSeries){ *name != '\0' ? name : "[unnamed]", self->process->index, unit,
                                              is_history, times.len, times.data, values.data });
}

static void
add_history (GprofDecoder *self, guint column, const char *name, GprofUnit unit)
{
  g_auto (GprofArray) readings = GPROF_ARRAY_INIT (Reading, gprof_builder_get_failed (self->builder));

  for (guint i = 0; i < self->ring->history_length; i++)
    {
      Reading reading = { self->ring->history[i].time, self->ring->history[i].values[column] };

      if (isfinite (reading.value) && reading.time > 0 && reading.time <= self->until)
        gprof_array_append (&readings, &reading, 1);
    }
  add_series (self, name, MIN (unit, GPROF_UNIT_PERCENT), TRUE, &readings);
}

/* After a process's last ring, whose history is the one that counts. */
void
gprof_decode_series_end (GprofDecoder *self)
{
  g_autoptr (GList) keys =
      g_list_sort (g_hash_table_get_keys (self->process->counters), (GCompareFunc) strcmp);

  for (GList *link = keys; link != NULL; link = link->next)
    {
      const char *key = link->data;

      add_series (self, key + 1, key[0] - '0', FALSE, g_hash_table_lookup (self->process->counters, key));
    }

  add_history (self, GPROF_HISTORY_ANONYMOUS, GPROF_SERIES_NAME_ANONYMOUS, GPROF_UNIT_BYTES);
  add_history (self, GPROF_HISTORY_FILE, "File memory", GPROF_UNIT_BYTES);
  add_history (self, GPROF_HISTORY_SHARED, "Shared memory", GPROF_UNIT_BYTES);
  add_history (self, GPROF_HISTORY_DESCRIPTORS, "Descriptors", GPROF_UNIT_NUMBER);
  add_history (self, GPROF_HISTORY_THREADS, "Threads", GPROF_UNIT_NUMBER);
  for (guint i = 0; i < GPROF_HISTORY_COUNTERS; i++)
    {
      guint32 key = self->ring->history_counters[i];

      if (key != 0)
        add_history (self, GPROF_HISTORY_FIRST_COUNTER + i,
                     gprof_ring_copy_get_string (self->ring, (GprofStringRef) key), key >> 16);
    }
}
