/* Reads each build of a library once, for all the addresses that many profiles have in it. */

#include "gprof-symbol-cache-private.h"

#include "gather/profile/gprof-array-private.h"

typedef struct
{
  /* NULL once the library has been read. */
  GHashTable *addresses;
  GprofPlaces places;
  GprofLibraryReading reading;
} Build;

struct _GprofSymbolCache
{
  GHashTable *builds;
  GPtrArray *scopes;
  GStringChunk *strings;
};

static void
build_free (gpointer data)
{
  Build *self = data;

  g_clear_pointer (&self->addresses, g_hash_table_unref);
  g_free (self->places.items);
  g_free (self);
}

GprofSymbolCache *
gprof_symbol_cache_new (void)
{
  GprofSymbolCache *self = g_new (GprofSymbolCache, 1);

  *self = (GprofSymbolCache){ g_hash_table_new_full (g_str_hash, g_str_equal, g_free, build_free),
                              g_ptr_array_new_with_free_func (g_free), g_string_chunk_new (16 << 10) };
  return self;
}

void
gprof_symbol_cache_free (GprofSymbolCache *self)
{
  g_hash_table_unref (self->builds);
  g_ptr_array_unref (self->scopes);
  g_string_chunk_free (self->strings);
  g_free (self);
}

static Build *
find_build (GprofSymbolCache *self, const GprofLibrary *library)
{
  const char *key = *library->build_id != '\0' ? library->build_id : library->path;
  Build *build = g_hash_table_lookup (self->builds, key);

  if (build == NULL)
    {
      build = g_new (Build, 1);
      *build = (Build){ g_hash_table_new (NULL, NULL), { NULL, 0, self->scopes, self->strings } };
      g_hash_table_insert (self->builds, g_strdup (key), build);
    }
  return build;
}

void
gprof_symbol_cache_announce (GprofSymbolCache *self, GprofProfile *profile)
{
  for (guint32 i = 0; i < gprof_profile_get_n_frames (profile); i++)
    {
      const GprofFrame *frame = gprof_profile_get_frame (profile, i);
      guint32 library = gprof_profile_get_function (profile, frame->function)->library;

      if (library != GPROF_NONE && frame->address != GPROF_NO_ADDRESS)
        g_hash_table_add (find_build (self, gprof_profile_get_library (profile, library))->addresses,
                          GSIZE_TO_POINTER (frame->address));
    }
}

static int
compare_places (gconstpointer a, gconstpointer b)
{
  const GprofPlace *first = a, *second = b;

  return (first->address > second->address) - (first->address < second->address);
}

static void
list_places (Build *self)
{
  g_autoptr (GHashTable) addresses = g_steal_pointer (&self->addresses);
  GHashTableIter iter;

  self->places.items = g_new0 (GprofPlace, g_hash_table_size (addresses) + 1);
  g_hash_table_iter_init (&iter, addresses);
  for (gpointer address; g_hash_table_iter_next (&iter, &address, NULL);)
    self->places.items[self->places.length++].address = GPOINTER_TO_SIZE (address);
  qsort (self->places.items, self->places.length, sizeof (GprofPlace), compare_places);
}

GprofLibraryReading
gprof_symbol_cache_read (GprofSymbolCache *self, const GprofSymbolReader *reader,
                         const GprofFileSearch *search, const GprofLibrary *library, GprofPlaces *places,
                         GCancellable *cancellable)
{
  Build *build = find_build (self, library);

  if (build->addresses != NULL)
    {
      list_places (build);
      build->reading = reader->read (search, library, &build->places, gprof_check_memory, cancellable);
    }
  for (GprofPlace *place = places->items; place < places->items + places->length; place++)
    {
      guint32 index = gprof_places_find (&build->places, place->address);

      if (index < build->places.length && build->places.items[index].address == place->address)
        *place = build->places.items[index];
    }
  return build->reading;
}
