/* Words a ring's settings, losses and warnings as notes. */

#include "gprof-ring-notes-private.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "libgprof/recorder/gprof-settings.h"

static const GprofNote loss_notes[GPROF_N_LOSSES] = {
#define LOSS(cause, note_kind, note_key, note_text) [cause] = { note_kind, GPROF_NONE, note_key, note_text }
  LOSS (GPROF_LOSS_RECYCLED, GPROF_NOTE_LOST_RECORDS, "recycled",
        N_ ("The ring wrapped, so its oldest records are gone. A larger buffer (--buffer-size, "
            "GPROF_BUFFER_SIZE) reaches further back.")),
  LOSS (GPROF_LOSS_TOO_LARGE, GPROF_NOTE_LOST_RECORDS, "too-large",
        N_ ("Records were larger than a chunk of the ring. A larger buffer (--buffer-size, "
            "GPROF_BUFFER_SIZE) of 4M or more holds any.")),
  LOSS (GPROF_LOSS_WRITERS_BUSY, GPROF_NOTE_LOST_RECORDS, "writers-busy",
        N_ ("Too many threads were writing at once. A larger buffer (--buffer-size, GPROF_BUFFER_SIZE) "
            "serves more, up to 64.")),
  LOSS (GPROF_LOSS_NOT_FINITE, GPROF_NOTE_LOST_DETAIL, "not-finite",
        N_ ("Counter readings were NaN or infinite, and were left out.")),
  LOSS (GPROF_LOSS_STACK_TOO_DEEP, GPROF_NOTE_LOST_DETAIL, "stack-too-deep",
        N_ ("Stacks of more than 4,096 frames keep their leaf end, under [truncated].")),
  LOSS (GPROF_LOSS_STACK_INCOMPLETE, GPROF_NOTE_LOST_DETAIL, "stack-incomplete",
        N_ ("Stacks met code without usable unwind data, and are under [incomplete].")),
  LOSS (GPROF_LOSS_UNWINDER_BUSY, GPROF_NOTE_LOST_DETAIL, "unwinder-busy",
        N_ ("Stacks met new code while another thread was learning some, and are under [incomplete].")),
  LOSS (GPROF_LOSS_MISSED_TICKS, GPROF_NOTE_LOST_DETAIL, "missed-ticks",
        N_ ("Ticks did not arrive, as when a thread blocks SIGURG. Their time is shown as unsampled.")),
  LOSS (GPROF_LOSS_TEXT_CUT, GPROF_NOTE_LOST_DETAIL, "text-cut",
        N_ ("Names over 256 bytes or texts over 1,024 were cut, and end in an ellipsis.")),
  LOSS (GPROF_LOSS_LABELS, GPROF_NOTE_LOST_DETAIL, "labels-dropped",
        N_ ("Labels were more than 32 deep, and the inner ones were left out.")),
  LOSS (GPROF_LOSS_NAMES_FULL, GPROF_NOTE_LOST_DETAIL, "names-full",
        N_ ("Different names filled their table, so labels, counters’ histories, libraries’ paths or the "
            "names of orphaned intervals are missing. Put what varies into a marker’s text.")),
  LOSS (GPROF_LOSS_MODULES_FULL, GPROF_NOTE_LOST_DETAIL, "modules-full",
        N_ ("More than 4,095 different libraries ran. Stacks end at the later ones, under [incomplete].")),
  LOSS (GPROF_LOSS_HISTORY_FULL, GPROF_NOTE_LOST_DETAIL, "history-full",
        N_ ("Only 16 counters have a history. Readings of the others last only as long as the ring has them, "
            "and their growth is not reported.")),
  LOSS (GPROF_LOSS_SCRIPT_FRAMES, GPROF_NOTE_LOST_DETAIL, "script-frames-missing",
        N_ ("Stacks had script frames that could not be read just then, or more than 1,024. They show "
            "[script frames missing].")),
  LOSS (GPROF_LOSS_SCRIPT_NAMES_FULL, GPROF_NOTE_LOST_DETAIL, "script-names-full",
        N_ ("Script functions and lines filled their table. Stacks show later ones as [unnamed script "
            "function].")),
  LOSS (GPROF_LOSS_OVERTAKEN, GPROF_NOTE_LOST_RECORDS, "overtaken",
        N_ ("Records were recycled while the ring was being copied. A larger buffer (--buffer-size, "
            "GPROF_BUFFER_SIZE) leaves more time.")),
  LOSS (GPROF_LOSS_DAMAGED, GPROF_NOTE_LOST_RECORDS, "damaged",
        N_ ("Records could not be read; something overwrote the ring.")),
  LOSS (GPROF_LOSS_TORN, GPROF_NOTE_LOST_DETAIL, "torn",
        N_ ("The process was killed, stopped or starved while it changed the metadata, the history or a "
            "thread’s unfinished wait or stall. That part is left out.")),
  LOSS (GPROF_LOSS_NO_MEMORY, GPROF_NOTE_LOST_RECORDS, "no-memory",
        N_ ("There was no memory for a copy of the ring. A smaller buffer (--buffer-size, GPROF_BUFFER_SIZE) "
            "needs less.")),
  LOSS (GPROF_LOSS_LEARNED_FULL, GPROF_NOTE_LOST_DETAIL, "types-full",
        N_ ("The program has more types or methods than there is room for. Where they are stripped, the "
            "later ones are named by offsets.")),
};

static const char *const warnings[GPROF_N_WARNINGS][2] = {
  [GPROF_WARNING_NO_PROC] = { "no-proc",
                              N_ ("The process has no /proc of its own, so waits are not sampled, nor "
                                  "threads that neither the preload module nor a marker made known. In the "
                                  "mode stalls, nothing is.") },
  [GPROF_WARNING_NOT_DUMPABLE] = { "not-dumpable",
                                   N_ ("The process is not dumpable, so the kernel does not say where its "
                                       "threads wait, and waits have no stacks.") },
  [GPROF_WARNING_SIGNAL_TAKEN] = { "signal-conflict",
                                   N_ ("The program installed its own handler for SIGURG, which the profiler "
                                       "needs. Its CPU time from then on is unsampled.") },
  [GPROF_WARNING_NO_WATCHER] = { "no-watcher",
                                 N_ ("The profiler had no thread in this process, as in a "
                                     "child that only forked or after the main thread's end, "
                                     "so its waits were not sampled. In the mode stalls, nothing was.") },
  [GPROF_WARNING_SMALLER_RING] = { "smaller-ring", N_ ("The ring is smaller than was asked, to fit the limit "
                                                       "on file sizes (ulimit -f).") },
  [GPROF_WARNING_GTK_MARKS_FULL] = { "gtk-marks-full",
                                     N_ ("GTK wrote more marks in one turn of the main loop than there is "
                                         "room for. The later ones are lost.") },
  [GPROF_WARNING_NO_GTK_MARKS] = { "no-gtk-marks", N_ ("GPROF_GTK_MARKS gave nothing. It needs a GTK 4 with "
                                                       "Sysprof support that "
                                                       "is loaded but not initialised when the profiler "
                                                       "comes, a running main "
                                                       "loop, and no Sysprof listening.") },
  [GPROF_WARNING_THREADS_FULL] = { "threads-full",
                                   N_ ("More than 2,048 threads lived at once. The others have no samples or "
                                       "labels, and share the track [other threads].") },
  [GPROF_WARNING_FEW_TIMERS] = { "few-timers",
                                 N_ ("The limit on timers and pending signals (ulimit -i) is low, and most "
                                     "of it "
                                     "was left to the program. Some threads’ CPU time is unsampled.") },
  [GPROF_WARNING_UNKNOWN_INTERPRETER] = { "unknown-interpreter",
                                          N_ ("The profiler does not know this version or build of the "
                                              "interpreter, so stacks lack the script’s functions.") },
};

static void
say (GprofNoteFunc func, gpointer data, const char *key, const char *value)
{
  if (value != NULL)
    func (&(GprofNote){ GPROF_NOTE_METADATA, GPROF_NONE, key, value }, data);
}

void
gprof_describe_settings (const GprofRingHeader *header, GprofNoteFunc func, gpointer data)
{
  g_autofree char *size =
      g_strdup_printf ("%" G_GUINT64_FORMAT, (guint64) header->n_chunks * header->chunk_size);
  g_autofree char *interval = g_strdup_printf ("%" G_GINT64_FORMAT "us", header->interval / GPROF_US);
  g_autofree char *threshold = g_strdup_printf ("%" G_GINT64_FORMAT "us", header->stall_threshold / GPROF_US);

  say (func, data, "tick-source", gprof_tick_source_get_name (header->tick_source));
  say (func, data, "mode", gprof_mode_get_name (header->mode));
  say (func, data, "interval", interval);
  say (func, data, "buffer-size", size);
  say (func, data, "stall-threshold", header->has_loop ? threshold : NULL);
  for (guint i = 0; i < GPROF_N_WARNINGS; i++)
    if ((header->warnings >> i & 1) != 0)
      func (&(GprofNote){ GPROF_NOTE_WARNING, GPROF_NONE, warnings[i][0], warnings[i][1] }, data);
}

void
gprof_describe_losses (const GprofLossCount *losses, GprofNoteFunc func, gpointer data)
{
  for (GprofLoss cause = 0; cause < GPROF_N_LOSSES; cause++)
    {
      GprofNote note = loss_notes[cause];

      note.count = losses[cause].count;
      note.bytes = losses[cause].bytes;
      if (note.count > 0)
        func (&note, data);
    }
}

void
gprof_describe_memory (const GprofRingHeader *header, GprofNoteFunc func, gpointer data)
{
  static const char *const parts[GPROF_N_MEMORY_PARTS][2] = {
    [GPROF_MEMORY_CHUNKS] = { "ring/used", N_ ("The part of the ring that has been written") },
    [GPROF_MEMORY_TABLES] = { "ring/tables",
                              N_ ("The ring's tables of threads, modules and return addresses") },
    [GPROF_MEMORY_RULES] = { "rule-cache", N_ ("The cache of unwind rules") },
    [GPROF_MEMORY_THREADS] = { "threads", N_ ("The state of each thread, and the writers' scratch space") },
    [GPROF_MEMORY_STRINGS] = { "strings", N_ ("The names of markers, labels, modules and script functions") },
    [GPROF_MEMORY_HEAP_TABLES] = { "heap/tables",
                                   N_ ("The sampled blocks, the live objects and their stacks") },
    [GPROF_MEMORY_HEAP_INDEX] = { "heap/index", N_ ("The index of those by address and by stack") },
  };

  func (&(GprofNote){ GPROF_NOTE_MEMORY, GPROF_NONE, "ring/reserved",
                      N_ ("The ring's size; it takes memory only as it fills"), 0,
                      (guint64) header->n_chunks * header->chunk_size },
        data);
  for (guint i = 0; i < GPROF_N_MEMORY_PARTS; i++)
    if (header->memory[i] != 0 || (i != GPROF_MEMORY_HEAP_TABLES && i != GPROF_MEMORY_HEAP_INDEX))
      func (&(GprofNote){ GPROF_NOTE_MEMORY, GPROF_NONE, parts[i][0], parts[i][1], 0, header->memory[i] },
            data);
}

static char *
read_cpu_model (void)
{
  FILE *file = fopen ("/proc/cpuinfo", "re");
  char line[256], *model = NULL;

  while (file != NULL && model == NULL && fgets (line, sizeof line, file) != NULL)
    if (g_str_has_prefix (line, "model name") && strchr (line, ':') != NULL)
      model = g_strdup_printf ("%s (%u CPUs)", g_strstrip (strchr (line, ':') + 1), g_get_num_processors ());
  if (file != NULL)
    fclose (file);
  return model;
}

static char *
read_flatpak_runtime (void)
{
  g_autoptr (GKeyFile) info = g_key_file_new ();

  if (!g_key_file_load_from_file (info, "/.flatpak-info", G_KEY_FILE_NONE, NULL))
    return NULL;
  return g_key_file_get_string (info, "Application", "runtime", NULL);
}

void
gprof_describe_machine (GprofNoteFunc func, gpointer data)
{
  g_autofree char *os = g_get_os_info (G_OS_INFO_KEY_PRETTY_NAME);
  g_autofree char *cpu = read_cpu_model ();
  g_autofree char *runtime = read_flatpak_runtime ();
  struct utsname names = { 0 };

  uname (&names);
  g_autofree char *kernel = g_strjoin (" ", names.sysname, names.release, names.machine, NULL);
  say (func, data, "os", os);
  say (func, data, "kernel", kernel);
  say (func, data, "cpu", cpu);
  say (func, data, "host-name", names.nodename);
  say (func, data, "flatpak-runtime", runtime);
}

void
gprof_describe_own_recorder (GprofNoteFunc func, gpointer data)
{
  static const GprofRingHeader dormant;
  const GprofRingHeader *header = gprof_recorder_get_header ();

  if (header != NULL)
    {
      gprof_recorder_measure ();
      gprof_describe_settings (header, func, data);
      gprof_describe_losses (header->losses, func, data);
    }
  gprof_describe_memory (header ?: &dormant, func, data);
}
