/* Turns the ring's frames and modules into a profile's frames and libraries. */

#include "gprof-decoder-private.h"

#include <sys/syscall.h>

#include "libgprof/recorder/signal/gprof-arch.h"

/* The kernel's mark on the path of a file that has none any more. */
#define DELETED_SUFFIX " (deleted)"

const char *
gprof_name_system_call (guint number)
{
  static const char *const names[] = {
#include "gather/rings/gprof-system-calls.inc"
  };

  return number < G_N_ELEMENTS (names) ? names[number] : NULL;
}

void
gprof_decode_frames_begin (GprofDecoder *self)
{
  self->raw_frames = GPROF_INDEX_INIT_FALLIBLE (1, gprof_builder_get_failed (self->builder));
  self->frames = GPROF_ARRAY_INIT (guint32, gprof_builder_get_failed (self->builder));
  self->returns = gprof_new_indices (self->ring->header.n_returns);
  self->libraries = gprof_new_indices (self->ring->header.n_modules);
}

void
gprof_decode_frames_end (GprofDecoder *self)
{
  gprof_index_clear (&self->raw_frames);
  gprof_array_clear (&self->frames);
  g_free (self->returns);
  g_free (self->libraries);
}

char *
gprof_decode_build_id (const GprofModuleEntry *entry)
{
  GString *build_id = g_string_new (NULL);

  for (guint i = 0; i < MIN (entry->build_id_length, sizeof entry->build_id); i++)
    g_string_append_printf (build_id, "%02x", entry->build_id[i]);
  return g_string_free (build_id, FALSE);
}

static guint32
add_library (GprofDecoder *self, guint module)
{
  const GprofModuleEntry *entry = &self->ring->modules[module];
  const char *loaded_from = gprof_ring_copy_get_string (self->ring, entry->path);
  g_autofree char *name =
      *loaded_from != '\0' ? g_path_get_basename (loaded_from) : g_strdup ("[unknown library]");
  g_autofree char *path =
      g_strconcat (loaded_from, self->ring->module_is_replaced[module] ? DELETED_SUFFIX : "", NULL);
  g_autofree char *build_id = gprof_decode_build_id (entry);

  self->process->losses[GPROF_LOSS_NAMES_FULL].count += entry->path == 0;
  if (g_str_has_suffix (name, DELETED_SUFFIX))
    name[strlen (name) - strlen (DELETED_SUFFIX)] = '\0';
  return gprof_builder_add_library (self->builder,
                                    &(GprofLibrary){ name, path, build_id, GPROF_ARCH_NAME, entry->size });
}

guint32
gprof_decode_engine_frame (GprofBuilder *builder, GprofRawFrame frame)
{
  return gprof_builder_add_named_frame (builder, GPROF_FUNCTION_SCRIPT,
                                        frame == GPROF_FRAME_COLLECTING ? GPROF_FUNCTION_NAME_COLLECTING
                                        : frame == GPROF_FRAME_WAITING_FOR_GIL ? GPROF_FUNCTION_NAME_GIL
                                        : frame == GPROF_FRAME_SCRIPT_UNNAMED  ? "[unnamed script function]"
                                                                               : "[script frames missing]");
}

guint32
gprof_decode_script_frame (GprofBuilder *builder, const char *name, const char *file,
                           const GprofScriptPlace *place)
{
  GprofFunction function = { name, file, MIN (place->first_line, G_MAXINT32), GPROF_NONE,
                             GPROF_FUNCTION_SCRIPT };

  if (name == NULL || file == NULL)
    return gprof_decode_engine_frame (builder, GPROF_FRAME_SCRIPT_UNNAMED);
  return gprof_builder_add_frame (builder, &(GprofFrame){ GPROF_NO_ADDRESS,
                                                          gprof_builder_add_function (builder, &function, 0),
                                                          GPROF_NONE, MIN (place->line, G_MAXINT32) });
}

/* NULL unless the table has SIZE bytes there. */
static const char *
find_script_entry (const GprofRingCopy *ring, GprofScriptRef reference, gsize size)
{
  gsize offset = (gsize) reference * GPROF_SCRIPT_ALIGNMENT;

  return reference != 0 && offset + size <= ring->header.scripts_used ? ring->scripts + offset : NULL;
}

static guint32
add_script_frame (GprofDecoder *self, GprofScriptRef reference)
{
  const char *entry = find_script_entry (self->ring, reference, sizeof (GprofScriptPlace));
  GprofScriptPlace place = { 0 };

  if (entry != NULL)
    memcpy (&place, entry, sizeof place);
  return gprof_decode_script_frame (self->builder, find_script_entry (self->ring, place.name, 1),
                                    find_script_entry (self->ring, place.file, 1), &place);
}

static guint32
add_frame (GprofDecoder *self, GprofRawFrame frame)
{
  guint16 code = frame;
  guint module = code - GPROF_FRAME_MODULE;
  guint64 value = frame >> 16;

  if (module > 0 && module < self->ring->header.n_modules)
    {
      if (self->libraries[module] == GPROF_NONE)
        self->libraries[module] = add_library (self, module);
      return gprof_builder_add_address_frame (self->builder, self->libraries[module], value);
    }
  if (code == GPROF_FRAME_ADDRESS)
    return gprof_builder_add_address_frame (self->builder, GPROF_NONE, value);
  if (code == GPROF_FRAME_SCRIPT)
    return add_script_frame (self, value);
  if (code == GPROF_FRAME_ENGINE)
    return gprof_decode_engine_frame (self->builder, frame);
  if (code == GPROF_FRAME_LABEL)
    {
      const char *name = gprof_ring_copy_get_string (self->ring, (GprofStringRef) value);

      return gprof_builder_add_named_frame (self->builder, GPROF_FUNCTION_LABEL,
                                            *name != '\0' ? name : "[unnamed]");
    }
  return gprof_builder_add_named_frame (self->builder, GPROF_FUNCTION_CUT,
                                        code == GPROF_FRAME_TRUNCATED ? "[truncated]" : "[incomplete]");
}

static guint32
find_frame (GprofDecoder *self, GprofRawFrame frame)
{
  if (frame < self->ring->header.n_returns)
    {
      if (self->returns[frame] == GPROF_NONE)
        self->returns[frame] = add_frame (self, self->ring->returns[frame]);
      return self->returns[frame];
    }

  guint32 number = gprof_index_add_row (&self->raw_frames, &frame, &self->frames, &(guint32){ GPROF_NONE });
  guint32 *known = &gprof_array_index (&self->frames, guint32, number);
  if (*known == GPROF_NONE)
    *known = add_frame (self, frame);
  return *known;
}

guint32
gprof_decode_push_frame (GprofDecoder *self, guint32 stack, GprofRawFrame frame)
{
  return gprof_builder_add_stack (self->builder, stack, find_frame (self, frame));
}
