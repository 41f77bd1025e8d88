/* A ring that is copied only for its recent past gives the same selection as one that is copied whole. */

#include "gather/profile/gprof-select-private.h"
#include "gather/rings/gprof-recording-private.h"
#include "libgprof/recorder/gprof-schemas.h"
#include "libgprof/recorder/signal/gprof-ring-writer.h"

#define SEED 20260102
#define N_CHUNKS 128
#define CHUNK_SIZE 512
#define N_THREADS 5
#define MAX_OPEN 8
#define HOUR (3600 * GPROF_SECOND)

typedef struct
{
  GprofRingWriter writer;
  GprofRing tables;
  guint8 data[N_CHUNKS * CHUNK_SIZE];
  GRand *random;
  gint64 now;
  guint32 n_serials;
  gint64 sampled_until[N_THREADS];
  guint64 open[MAX_OPEN];
} Scene;

static guint32
pick (Scene *self, guint32 count)
{
  return g_rand_int_range (self->random, 0, (gint32) count);
}

/* Low numbers are common, and high ones so rare that their latest is often long ago. */
static guint32
pick_unevenly (Scene *self, guint32 count)
{
  return pick (self, pick (self, pick (self, count) + 1) + 1);
}

static guint8 *
put_text (guint8 *out, const char *text)
{
  return gprof_put_bytes (out, text, strlen (text) + 1);
}

static guint8 *
put_span (guint8 *out, const char *category, const char *name, gint64 length)
{
  out = gprof_put_bytes (out, (guint8[5]){ GPROF_SHAPE_SPAN }, 5);
  return put_text (put_text (gprof_put_varint (out, length), category), name);
}

static void
start_thread (Scene *self, guint slot)
{
  guint32 serial = ++self->n_serials;

  self->tables.threads[slot].info = (GprofThreadInfo){ serial, (gint32) serial, self->now, 0, "worker" };
  self->sampled_until[slot] = self->now;
}

static void
write_any_record (Scene *self)
{
  guint slot = pick_unevenly (self, N_THREADS), choice = pick (self, 100);
  GprofThreadEntry *thread = &self->tables.threads[slot];
  GprofLane *lane = gprof_lane_acquire (&self->writer, pick_unevenly (self, 4), 0);
  GprofRecord record = { GPROF_RECORD_MARKER, thread->info.serial, thread->info.tid, self->now };
  gint64 length = pick (self, 3000) * GPROF_MS;
  guint64 *open = &self->open[pick_unevenly (self, MAX_OPEN)];

  g_assert (lane != NULL);
  guint8 *out = lane->body;

  if (choice < 50)
    {
      record.type = GPROF_RECORD_SAMPLE;
      record.depth = pick (self, 3);
      *out++ = pick_unevenly (self, GPROF_ACTIVITY_UNSAMPLED + 1);
      out = gprof_put_varint (out, (self->now - self->sampled_until[slot]) / GPROF_US);
      out = gprof_put_varint (gprof_put_varint (out, 0), pick (self, 2));
      self->sampled_until[slot] = self->now;
    }
  else if (choice < 75 && *open != 0)
    {
      record.type = GPROF_RECORD_END;
      out = gprof_put_bytes (out, open, sizeof *open);
      *open = 0;
    }
  else if (choice < 75)
    {
      *open = (guint64) self->now / GPROF_MS;
      record.depth = pick (self, 3);
      *out++ = GPROF_SHAPE_BEGIN;
      out = gprof_put_bytes (out, (guint64[]){ *open, 0 }, sizeof *open + sizeof (guint32));
      out = put_text (put_text (out, "test"), "interval");
    }
  else if (choice < 85)
    {
      record.type = GPROF_RECORD_COUNTER;
      *out++ = GPROF_UNIT_NUMBER;
      out = gprof_put_bytes (out, &(double){ choice }, sizeof (double));
      out = put_text (gprof_put_bytes (out, &(GprofStringRef){ 0 }, sizeof (GprofStringRef)), "counter");
    }
  else if (choice < 86)
    {
      out = gprof_put_bytes (out, (guint8[5]){ GPROF_SHAPE_INSTANT }, 5);
      out = put_text (put_text (out, GPROF_CATEGORY_PROFILER), GPROF_NAME_SUSPENDED);
      out = put_text (gprof_put_bytes (out, &(GprofStringRef){ 0 }, sizeof (GprofStringRef)),
                      GPROF_SCHEMA_SUSPEND);
      out = gprof_put_bytes (out, &(gint64){ HOUR }, sizeof (gint64));
    }
  else if (choice < 94)
    {
      record.depth = pick (self, 2);
      out = put_span (out, "test", "span", length);
    }
  else if (choice < 97)
    {
      /* A turn may have several accounts, and the watcher may not have seen that it is over. */
      if (thread->stall.start == 0 || pick (self, 2) == 0)
        thread->stall.start = self->now - length;
      record.depth = pick (self, 2);
      out = put_span (out, GPROF_CATEGORY_LOOP, choice == 96 ? GPROF_NAME_STALL : GPROF_NAME_STALL_SO_FAR,
                      self->now - thread->stall.start);
    }
  else if (choice < 99 || slot == 0)
    out = put_span (out, GPROF_CATEGORY_PROFILER, GPROF_NAME_STOPPED, GPROF_MS);
  else
    {
      record.type = GPROF_RECORD_THREAD;
      thread->info.end = self->now;
      thread->stall.start = 0;
      out = gprof_put_bytes (out, &thread->info, sizeof thread->info);
      start_thread (self, slot);
    }

  for (guint32 i = 0; i < record.depth; i++)
    gprof_lane_get_stack (lane)[i] = gprof_raw_frame (GPROF_FRAME_ADDRESS, 1 + pick (self, 2));
  record.body_size = out - lane->body;
  g_assert_true (gprof_lane_write (&self->writer, lane, &record));
  gprof_lane_release (lane);
}

static void
record_scene (Scene *self)
{
  GprofRingHeader *header = &self->tables.header;

  header->n_chunks = N_CHUNKS;
  header->chunk_size = CHUNK_SIZE;
  header->n_threads = N_THREADS;
  header->pid = 1;
  header->stall_threshold = 50 * GPROF_MS;
  header->start_time = self->now = 10 * GPROF_SECOND;
  for (guint i = 0; i < N_THREADS; i++)
    start_thread (self, i);
  gprof_ring_writer_open (&self->writer, &self->tables, self->data);
  /* About half of the rings wrap. */
  for (guint i = 500 + pick (self, 4000); i > 0; i--)
    {
      self->now += (1 + pick (self, 60)) * GPROF_MS;
      write_any_record (self);
    }
}

static void
print_stack (GString *text, GprofProfile *profile, guint32 stack)
{
  const GprofStacks *stacks = gprof_profile_get_stacks (profile);

  for (; stack != GPROF_NONE; stack = stacks->parents[stack])
    g_string_append_printf (text, " %s",
                            gprof_profile_get_function (
                                profile, gprof_profile_get_frame (profile, stacks->frames[stack])->function)
                                ->name);
  g_string_append_c (text, '\n');
}

static char *
print_profile (GprofProfile *profile)
{
  GString *text = g_string_new (NULL);

  for (guint32 t = 0; t < gprof_profile_get_n_threads (profile); t++)
    {
      const GprofThread *thread = gprof_profile_get_thread (profile, t);
      const GprofSamples *samples = thread->samples;

      g_string_append_printf (text, "thread %d %s %ld %ld\n", thread->tid, thread->name, thread->start,
                              thread->end);
      for (guint32 i = 0; i < samples->length; i++)
        {
          g_string_append_printf (text, "sample %ld %ld %d", samples->times[i], samples->durations[i],
                                  samples->states[i]);
          print_stack (text, profile, samples->stacks[i]);
        }
      for (guint32 i = 0; i < thread->n_markers; i++)
        {
          const GprofMarker *marker = gprof_profile_get_marker (profile, t, i);

          g_string_append_printf (text, "%s %ld %ld %d", marker->name, marker->start, marker->end,
                                  marker->phase);
          print_stack (text, profile, marker->stack);
        }
    }
  for (guint32 s = 0; s < gprof_profile_get_n_series (profile); s++)
    for (guint32 i = 0; i < gprof_profile_get_series (profile, s)->length; i++)
      g_string_append_printf (text, "reading %ld\n", gprof_profile_get_series (profile, s)->times[i]);
  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    g_string_append_printf (text, "%s %lu\n", gprof_profile_get_note (profile, i)->key,
                            gprof_profile_get_note (profile, i)->count);
  return g_string_free (text, FALSE);
}

/* Adds the count of the copied records to N_RECORDS. */
static GStrv
print_last (Scene *self, gint64 from, gint64 last, guint64 *n_records)
{
  GprofRingView view = { &self->tables, self->data, N_CHUNKS, CHUNK_SIZE };
  g_autoptr (GprofRingCopy) ring = gprof_ring_copy_new (&view, from, self->now);
  g_autoptr (GprofRecording) recording = gprof_recording_new ();

  for (guint32 i = 0; i < ring->n_chunks; i++)
    *n_records += ring->chunks[i].n_records;
  gprof_recording_add_ring (recording, ring);

  g_autoptr (GprofProfile) whole = gprof_recording_decode (recording, NULL, NULL);
  g_autoptr (GprofProfile) part = gprof_select (whole, &(GprofSelection){ .last = last }, NULL);
  g_autofree char *rows = print_profile (part);
  g_autofree char *text = g_strdup_printf (
      "%ld suspends\n%s",
      (gprof_profile_get_info (part)->origin_real - gprof_profile_get_info (whole)->origin_real) / HOUR,
      rows);

  g_assert_null (strstr (text, "damaged"));
  return g_strsplit (text, "\n", 0);
}

static void
test_selection_is_the_same (void)
{
  guint64 n_whole = 0, n_excerpted = 0;

  for (guint round = 0; round < 400; round++)
    {
      Scene *scene = g_aligned_alloc0 (1, sizeof *scene, _Alignof(Scene));
      g_autoptr (GRand) random = scene->random = g_rand_new_with_seed (SEED + round);

      record_scene (scene);
      gint64 last = (1 + pick_unevenly (scene, 100000)) * GPROF_MS;
      g_auto (GStrv) expected = print_last (scene, 0, last, &n_whole);
      g_auto (GStrv) found = print_last (scene, MAX (scene->now - last, 0), last, &n_excerpted);

      for (guint i = 0; found[i] != NULL || expected[i] != NULL; i++)
        g_assert_cmpstr (found[i], ==, expected[i]);
      g_aligned_free (scene);
    }
  /* An eighth of 100 s is asked for on average, of about 60 s. */
  g_assert_cmpuint (n_excerpted, <, n_whole / 2);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/excerpt/a-selection-is-the-same-as-from-the-whole-ring", test_selection_is_the_same);
  return g_test_run ();
}
