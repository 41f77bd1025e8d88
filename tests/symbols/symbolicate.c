/* Symbolicates addresses of one library, for the tests in Python:
 *
 *   symbolicate [--debuginfod] [--host] [--cancel-in STAGE] [--meta KEY=TEXT]… [--size N]
 *               [--pass DEBUG-DIR]… PATH BUILD-ID <HEX-ADDRESSES
 *
 * Each --pass works on the result of the one before. Each address becomes a sample below a label, and the
 * callback of a Stall. What comes out is a line of tab-separated words for each fact. */

#include <stdio.h>

#include "gather/profile/gprof-builder-private.h"
#include "gather/symbols/gprof-symbolicate-private.h"

static gboolean use_debuginfod;
static gboolean is_host;
static char *cancel_stage;
static char **metadata;
static char **passes;
static gint64 library_size;

static GprofProfile *
build_profile (const char *path, const char *build_id)
{
  static const GprofField fields[] = { { "source", NULL, GPROF_FIELD_STRING },
                                       { "callback", NULL, GPROF_FIELD_STRING } };
  static const GprofValue values[] = { { .text = "a source" }, { .text = "" } };
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  guint32 library = gprof_builder_add_library (
      builder, &(GprofLibrary){ basename (path), path, build_id, "x86_64", library_size });
  guint32 process = gprof_builder_add_process (builder, &(GprofProcess){ .name = "test" });
  guint32 thread = gprof_builder_add_thread (builder, &(GprofThread){ .process = process });
  guint32 schema = gprof_builder_add_schema (builder, &(GprofSchema){ "Stall", 2, fields });
  guint32 root = gprof_builder_add_stack (
      builder, GPROF_NONE, gprof_builder_add_named_frame (builder, GPROF_FUNCTION_LABEL, "root"));
  char line[64];

  for (gint64 time = 1; fgets (line, sizeof line, stdin) != NULL; time++)
    {
      guint32 frame = gprof_builder_add_address_frame (builder, library, g_ascii_strtoull (line, NULL, 16));
      GprofSample sample = { time, 1, gprof_builder_add_stack (builder, root, frame), GPROF_NONE };
      GprofMarker stall = { "Stall", "Main loop", time, time, .schema = schema, .values = values };

      stall.stack = gprof_builder_add_stack (builder, GPROF_NONE, frame);
      gprof_builder_add_sample (builder, thread, &sample);
      gprof_builder_add_marker (builder, thread, &stall);
    }

  for (char **pair = metadata; pair != NULL && *pair != NULL; pair++)
    {
      g_auto (GStrv) parts = g_strsplit (*pair, "=", 2);

      gprof_builder_add_note (builder, &(GprofNote){ GPROF_NOTE_METADATA, process, parts[0], parts[1] });
    }
  return gprof_builder_finish (builder, &(GprofProfileInfo){ .interval = 1 });
}

static void
print_profile (GprofProfile *profile)
{
  const GprofStacks *stacks = gprof_profile_get_stacks (profile);
  const GprofSamples *samples = gprof_profile_get_thread (profile, 0)->samples;

  printf ("level\t%d\n", gprof_profile_get_library (profile, 0)->symbols);
  for (guint32 i = 0; i < samples->length; i++)
    {
      const GprofMarker *stall = gprof_profile_get_marker (profile, 0, i);

      printf ("sample\t%s\t%s\n", stall->values[0].text, stall->values[1].text);
      for (guint32 stack = samples->stacks[i]; stacks->parents[stack] != GPROF_NONE;
           stack = stacks->parents[stack])
        {
          const GprofFrame *frame = gprof_profile_get_frame (profile, stacks->frames[stack]);
          const GprofFunction *function = gprof_profile_get_function (profile, frame->function);

          printf ("frame\t%s\t%s\t%u\t%u\t%u\t%u\n", function->name, function->file ?: "", frame->line,
                  function->line, frame->function, frame->inline_depth);
        }
    }
  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    if (gprof_profile_get_note (profile, i)->kind == GPROF_NOTE_WARNING)
      printf ("note\t%s\n", gprof_profile_get_note (profile, i)->text);
}

static void
on_progress (const char *stage, double fraction, gpointer cancellable)
{
  printf ("progress\t%s\n", stage);
  if (g_strcmp0 (stage, cancel_stage) == 0)
    g_cancellable_cancel (cancellable);
}

static void
on_warning (const char *message, gpointer data)
{
  printf ("warning\t%s\n", message);
}

static void
on_memory (gsize bytes)
{
  printf ("memory\t%zu\n", bytes);
}

static guint
count_descriptors (void)
{
  g_autoptr (GDir) dir = g_dir_open ("/proc/self/fd", 0, NULL);
  guint count = 0;

  while (g_dir_read_name (dir) != NULL)
    count++;
  return count;
}

int
main (int argc, char **argv)
{
  gboolean leaves_request = FALSE;
  const GOptionEntry entries[] = {
    { "debuginfod", .arg = G_OPTION_ARG_NONE, .arg_data = &use_debuginfod },
    { "leaves-request", .arg = G_OPTION_ARG_NONE, .arg_data = &leaves_request },
    { "host", .arg = G_OPTION_ARG_NONE, .arg_data = &is_host },
    { "cancel-in", .arg = G_OPTION_ARG_STRING, .arg_data = &cancel_stage },
    { "meta", .arg = G_OPTION_ARG_STRING_ARRAY, .arg_data = &metadata },
    { "pass", .arg = G_OPTION_ARG_FILENAME_ARRAY, .arg_data = &passes },
    { "size", .arg = G_OPTION_ARG_INT64, .arg_data = &library_size },
    { NULL },
  };
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  const GprofMonitor monitor = { cancellable, on_progress, on_warning, cancellable };
  g_autoptr (GError) error = NULL;

  g_option_context_add_main_entries (context, entries, NULL);
  if (!g_option_context_parse (context, &argc, &argv, NULL) || argc != 3)
    return 2;

  g_autoptr (GprofProfile) profile = build_profile (argv[1], argv[2]);
  guint n_descriptors = count_descriptors ();
  for (guint i = 0; i < (passes != NULL ? g_strv_length (passes) : 1) && profile != NULL; i++)
    {
      const char *dirs[] = { passes != NULL && *passes[i] != '\0' ? passes[i] : NULL, NULL };
      g_autoptr (GprofProfile) before = profile;

      profile = gprof_symbolicate (before, &(GprofSymbolOptions){ dirs, use_debuginfod, on_memory, !is_host },
                                   &monitor, &error);
    }
  if (!leaves_request)
    g_assert_cmpuint (count_descriptors (), ==, n_descriptors);

  if (profile != NULL)
    print_profile (profile);
  if (error != NULL)
    printf ("error\t%s\n", error->message);
  return 0;
}
