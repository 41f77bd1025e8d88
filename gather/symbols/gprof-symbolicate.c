/* Gives a profile's frames their names, lines and inlined calls. */

#include "gprof-symbolicate-private.h"

#include <gmodule.h>

#include "gather/profile/gprof-copy-private.h"
#include "gprof-symbol-advice-private.h"
#include "gprof-symbol-cache-private.h"
#include "libgprof/gprof-paths-private.h"

/* What becomes of one of the source's frames. */
typedef struct
{
  const GprofPlace *place; /* NULL to keep the frame as it is */
  /* Its frames in the builder, outermost first, as a range of Symbolicator.new_frames; made on demand. */
  guint32 first;
  guint32 count;
} Replacement;

/* A frame that has an address in a library. */
typedef struct
{
  guint64 address;
  guint32 library;
  guint32 frame;
} Site;

typedef struct
{
  GprofProfile *source;
  GprofSymbolOptions options;
  const GprofSymbolReader *reader; /* NULL if it cannot be loaded */
  GError *reader_error;
  GprofFileSearch *search;
  const GprofMonitor *monitor;
  GprofBuilder *builder;

  Replacement *replacements; /* by frame */
  GprofSymbolLevel *levels;  /* by library */
  guint32 *n_unnamed;        /* by library */
  gboolean *is_gone;         /* by library: only what was in memory could be read */
  GprofPlace *places;
  GPtrArray *scopes;
  GStringChunk *strings;
  GArray *new_frames;
  GArray *marker_values;
} Symbolicator;

static const GprofFunction *
get_frame_function (GprofProfile *profile, guint32 frame)
{
  return gprof_profile_get_function (profile, gprof_profile_get_frame (profile, frame)->function);
}

static int
compare_sites (gconstpointer a, gconstpointer b)
{
  const Site *first = a, *second = b;

  if (first->library != second->library)
    return first->library < second->library ? -1 : 1;
  return (first->address > second->address) - (first->address < second->address);
}

static GArray *
list_sites (GprofProfile *profile)
{
  GArray *sites = g_array_new (FALSE, FALSE, sizeof (Site));

  for (guint32 i = 0; i < gprof_profile_get_n_frames (profile); i++)
    {
      const GprofFunction *function = get_frame_function (profile, i);
      Site site = { gprof_profile_get_frame (profile, i)->address, function->library, i };

      if (function->kind == GPROF_FUNCTION_NATIVE && site.library != GPROF_NONE &&
          site.address != GPROF_NO_ADDRESS)
        g_array_append_val (sites, site);
    }
  g_array_sort (sites, compare_sites);
  return sites;
}

/* How well the source already explains SITE. */
static GprofDetail
get_known_detail (GprofProfile *profile, const Site *site)
{
  const GprofFrame *frame = gprof_profile_get_frame (profile, site->frame);
  const GprofFunction *function = gprof_profile_get_function (profile, frame->function);
  const char *offset = g_strrstr (function->name, "+0x");

  if (function->file != NULL || frame->inline_depth > 0)
    return GPROF_DETAIL_SOURCE;
  if (function->is_learned)
    return GPROF_DETAIL_LEARNED;
  if (offset == NULL || frame->symbol != GPROF_NONE)
    return GPROF_DETAIL_NAME;
  return g_ascii_strtoull (offset + 1, NULL, 16) != site->address ? GPROF_DETAIL_FUNCTION_START
                                                                  : GPROF_DETAIL_ADDRESS;
}

static void
report_memory (Symbolicator *self, gsize bytes)
{
  if (self->options.memory_changed != NULL)
    self->options.memory_changed (bytes);
}

/* Only one library's files are open at a time, and none afterwards. */
static GprofSymbolLevel
read_library (Symbolicator *self, guint32 index, GprofPlaces *places)
{
  const GprofLibrary *library = gprof_profile_get_library (self->source, index);

  if (self->reader == NULL || *gprof_builder_get_failed (self->builder))
    return GPROF_SYMBOLS_NONE;
  /* Nothing could show that today's file is still the one that gave these names. */
  if (*library->build_id == '\0' && library->symbols != GPROF_SYMBOLS_NONE)
    return GPROF_SYMBOLS_NONE;

  GCancellable *cancellable = gprof_monitor_get_cancellable (self->monitor);
  GprofLibraryReading reading =
      self->options.cache != NULL
          ? gprof_symbol_cache_read (self->options.cache, self->reader, self->search, library, places,
                                     cancellable)
          : self->reader->read (self->search, library, places, gprof_check_memory, cancellable);
  *gprof_builder_get_failed (self->builder) |= reading.lacks_memory;
  report_memory (self, reading.n_bytes_read);
  self->is_gone[index] = reading.is_gone;
  return reading.level;
}

/* Only the unwind table proves that a learned address is a function's start, and says where that ends. */
static void
apply_learned_names (Symbolicator *self, guint32 library, GprofPlaces *places)
{
  for (GprofPlace *place = places->items; place < places->items + places->length; place++)
    {
      GprofScope scope = { .discriminator = place->start, .is_learned = TRUE };

      if (place->detail == GPROF_DETAIL_FUNCTION_START &&
          gprof_learned_names_lookup (self->options.learned,
                                      gprof_profile_get_library (self->source, library), place->start,
                                      &scope.name, &scope.type_name))
        {
          place->scope = gprof_places_add_scope (places, &scope);
          place->detail = GPROF_DETAIL_LEARNED;
        }
    }
}

/* Resolves the LENGTH sites of one library into as many STORAGE places, or fewer. */
static void
resolve_library (Symbolicator *self, const Site *sites, guint length, GprofPlace *storage)
{
  guint32 library = sites[0].library;
  GprofPlaces places = { storage, 0, self->scopes, self->strings };

  for (guint i = 0; i < length; i++)
    if (i == 0 || sites[i].address != sites[i - 1].address)
      places.items[places.length++].address = sites[i].address;
  self->levels[library] = read_library (self, library, &places);
  if (self->options.learned != NULL)
    apply_learned_names (self, library, &places);

  /* An address's frames are replaced together, inlined ones included, and only by something as good. */
  const GprofPlace *place = places.items;
  for (guint first = 0, end = 0; first < length; first = end, place++)
    {
      GprofDetail known = GPROF_DETAIL_ADDRESS;

      for (; end < length && sites[end].address == place->address; end++)
        {
          GprofDetail detail = get_known_detail (self->source, &sites[end]);

          known = MAX (known, detail);
        }
      for (guint i = first; i < end && place->scope != NULL && place->detail >= known; i++)
        self->replacements[sites[i].frame].place = place;
      self->n_unnamed[library] += MAX (known, place->detail) < GPROF_DETAIL_NAME;
    }
}

static gboolean
resolve_all (Symbolicator *self, GError **error)
{
  GCancellable *cancellable = gprof_monitor_get_cancellable (self->monitor);
  g_autoptr (GArray) sites = list_sites (self->source);
  const Site *all = (const Site *) sites->data;

  self->places = g_new0 (GprofPlace, sites->len);
  for (guint first = 0, end = 0; first < sites->len && !g_cancellable_is_cancelled (cancellable); first = end)
    {
      while (end < sites->len && all[end].library == all[first].library)
        end++;
      gprof_monitor_progress (self->monitor, "symbolicate", (double) first / sites->len);
      resolve_library (self, all + first, end - first, self->places + first);
    }
  report_memory (self, 0);
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}

/* Adds the frames of SCOPE's callers, then its own. FRAME has the address, the symbol and SCOPE's line.
 * Returns the depth of the next. */
static guint32
add_scope_frames (Symbolicator *self, const GprofScope *scope, guint32 library, GprofFrame frame)
{
  const GprofFunction function = { scope->name,
                                   scope->file,
                                   scope->line,
                                   library,
                                   GPROF_FUNCTION_NATIVE,
                                   .is_learned = scope->is_learned,
                                   .type_name = scope->type_name };

  if (scope->caller != NULL)
    {
      GprofFrame call = frame;

      call.line = scope->call_line;
      frame.inline_depth = add_scope_frames (self, scope->caller, library, call);
    }
  frame.function = gprof_builder_add_function (self->builder, &function, scope->discriminator);

  guint32 index = gprof_builder_add_frame (self->builder, &frame);
  g_array_append_val (self->new_frames, index);
  return frame.inline_depth + 1;
}

static void
make_frames (Symbolicator *self, Replacement *replacement, guint32 library)
{
  const GprofPlace *place = replacement->place;
  GprofFrame frame = { .address = place->address, .symbol = GPROF_NONE, .line = place->line };
  GprofSymbol symbol = place->symbol;

  symbol.library = library;
  if (symbol.name != NULL)
    frame.symbol = gprof_builder_add_symbol (self->builder, &symbol);
  replacement->first = self->new_frames->len;
  replacement->count = add_scope_frames (self, place->scope, library, frame);
}

static guint32
edit_frame (GprofCopier *copier, guint32 parent, guint32 frame, gpointer data)
{
  Symbolicator *self = data;
  Replacement *replacement = &self->replacements[frame];
  const GprofPlace *place = replacement->place;

  if (place == NULL)
    return gprof_builder_add_stack (self->builder, parent, gprof_copier_map_frame (copier, frame));
  /* The real call before it has brought the inlined ones along. */
  if (gprof_profile_get_frame (self->source, frame)->inline_depth > 0 && parent != GPROF_NONE)
    return parent;

  if (replacement->count == 0)
    make_frames (self, replacement,
                 gprof_copier_map_library (copier, get_frame_function (self->source, frame)->library));

  /* A lone function start is a pointer to a callback, which has not called anything. */
  guint32 count = parent == GPROF_NONE && place->address == place->symbol.address ? 1 : replacement->count;
  for (guint32 i = 0; i < count; i++)
    parent = gprof_builder_add_stack (self->builder, parent,
                                      g_array_index (self->new_frames, guint32, replacement->first + i));
  return parent;
}

static void
edit_library (GprofLibrary *library, guint32 index, gpointer data)
{
  Symbolicator *self = data;

  library->symbols = MAX (library->symbols, self->levels[index]);
}

/* The index of the field in which a main-loop marker names its callback, or GPROF_NONE. */
static guint32
find_callback_field (GprofProfile *profile, const GprofMarker *marker)
{
  if (!gprof_marker_has_kind (marker, GPROF_MARKER_KIND_STALL) &&
      !gprof_marker_has_kind (marker, GPROF_MARKER_KIND_DISPATCH) &&
      !gprof_marker_has_kind (marker, GPROF_MARKER_KIND_DISPATCHES) &&
      !gprof_marker_has_kind (marker, GPROF_MARKER_KIND_STARVATION))
    return GPROF_NONE;

  const GprofValue *value =
      gprof_profile_lookup_value (profile, marker, GPROF_KEY_CALLBACK, GPROF_FIELD_STRING);
  return value != NULL ? (guint32) (value - marker->values) : GPROF_NONE;
}

static gboolean
edit_marker (GprofMarker *marker, guint32 thread, gpointer data)
{
  Symbolicator *self = data;
  const GprofStacks *stacks = gprof_profile_get_stacks (self->source);
  guint32 stack = marker->stack;
  guint32 field = stack != GPROF_NONE ? find_callback_field (self->source, marker) : GPROF_NONE;

  if (field == GPROF_NONE)
    return TRUE;

  while (stacks->parents[stack] != GPROF_NONE &&
         gprof_profile_get_frame (self->source, stacks->frames[stack])->inline_depth > 0)
    stack = stacks->parents[stack];

  const GprofPlace *place = self->replacements[stacks->frames[stack]].place;
  const char *old_name = get_frame_function (self->source, stacks->frames[stack])->name;
  const char *text = marker->values[field].text;
  if (*text != '\0' && text != old_name)
    return TRUE;

  g_array_set_size (self->marker_values, 0);
  g_array_append_vals (self->marker_values, marker->values,
                       gprof_profile_get_schema (self->source, marker->schema)->n_fields);
  g_array_index (self->marker_values, GprofValue, field).text =
      place != NULL ? gprof_scope_get_outermost (place->scope)->name : old_name;
  marker->values = (const GprofValue *) self->marker_values->data;
  return TRUE;
}

static gboolean
edit_note (GprofNote *note, gpointer data)
{
  return note->kind != GPROF_NOTE_WARNING || !g_str_equal (note->key, GPROF_MISSING_SYMBOLS_KEY);
}

static GprofProfile *
build_profile (Symbolicator *self)
{
  static const GprofCopyEdits edits = {
    .library = edit_library,
    .marker = edit_marker,
    .note = edit_note,
    .frame = edit_frame,
  };
  g_autoptr (GprofCopier) copier = gprof_copier_new (self->builder, self->source, &edits, self);

  /* In order, so that libraries keep their indices. */
  for (guint32 i = 0; i < gprof_profile_get_n_libraries (self->source); i++)
    gprof_copier_map_library (copier, i);
  gprof_copier_copy_all (copier);

  g_autofree char *advice =
      self->reader == NULL
          ? g_strdup_printf ("The symbol reader could not be loaded (%s). “gprofctl convert --symbolicate” "
                             "can name the functions later.",
                             self->reader_error->message)
          : gprof_advise_on_symbols (gprof_builder_peek (self->builder), self->n_unnamed, self->is_gone);
  if (advice != NULL)
    gprof_builder_add_note (
        self->builder, &(GprofNote){ GPROF_NOTE_WARNING, GPROF_NONE, GPROF_MISSING_SYMBOLS_KEY, advice });
  gprof_monitor_progress (self->monitor, "symbolicate", 1);
  return gprof_builder_finish (self->builder, gprof_profile_get_info (self->source));
}

/* It stays loaded, as libdw and libcurl cannot safely be unloaded. */
static const GprofSymbolReader *
load_reader (GError **error)
{
  g_autofree char *path = gprof_private_build_library_path (GPROF_SYMBOL_READER_FILE);
  GModule *module = g_module_open_full (path, G_MODULE_BIND_LOCAL, error);
  gpointer reader;

  if (module == NULL)
    return NULL;
  if (g_module_symbol (module, GPROF_SYMBOL_READER_NAME, &reader))
    g_module_make_resident (module);
  else
    g_set_error_literal (error, G_MODULE_ERROR, G_MODULE_ERROR_FAILED, g_module_error ());
  g_module_close (module);
  return reader;
}

static void
symbolicator_clear (Symbolicator *self)
{
  g_clear_pointer (&self->search, self->reader->search_free);
  g_clear_error (&self->reader_error);
  gprof_builder_free (self->builder);
  g_free (self->replacements);
  g_free (self->levels);
  g_free (self->n_unnamed);
  g_free (self->is_gone);
  g_free (self->places);
  g_ptr_array_unref (self->scopes);
  g_string_chunk_free (self->strings);
  g_array_unref (self->new_frames);
  g_array_unref (self->marker_values);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Symbolicator, symbolicator_clear)

GprofProfile *
gprof_symbolicate (GprofProfile *profile, const GprofSymbolOptions *options, const GprofMonitor *monitor,
                   GError **error)
{
  /* Generously, what the places, scopes and names take from GLib. */
  if (!gprof_check_memory ((gsize) 512 * gprof_profile_get_n_frames (profile), error))
    return NULL;

  g_auto (Symbolicator) self = {
    .source = profile,
    .options = options != NULL ? *options : (GprofSymbolOptions){ 0 },
    .monitor = monitor,
    .builder = gprof_builder_new (),
    .replacements = g_new0 (Replacement, gprof_profile_get_n_frames (profile)),
    .levels = g_new0 (GprofSymbolLevel, gprof_profile_get_n_libraries (profile)),
    .n_unnamed = g_new0 (guint32, gprof_profile_get_n_libraries (profile)),
    .is_gone = g_new0 (gboolean, gprof_profile_get_n_libraries (profile)),
    .scopes = g_ptr_array_new_with_free_func (g_free),
    .strings = g_string_chunk_new (16 << 10),
    .new_frames = g_array_new (FALSE, FALSE, sizeof (guint32)),
    .marker_values = g_array_new (FALSE, FALSE, sizeof (GprofValue)),
  };

  gprof_private_init_i18n ();
  self.reader = load_reader (&self.reader_error);
  if (self.reader != NULL)
    self.search = self.reader->search_new (&self.options, monitor);
  return resolve_all (&self, error) ? build_profile (&self) ?: gprof_fail_for_memory (error) : NULL;
}
