/* A frame's category is the family of its library, or the kind of wait; its subcategory is the library. */

#include "gecko.h"

typedef enum
{
  CATEGORY_OTHER,
  CATEGORY_IDLE,
  CATEGORY_BLOCKED,
  CATEGORY_RUNNABLE,
  CATEGORY_LABEL,
  CATEGORY_APPLICATION,
  CATEGORY_LIBRARIES,
  CATEGORY_GTK,
  CATEGORY_GLIB,
  CATEGORY_GRAPHICS,
  CATEGORY_SYSTEM,
  N_FRAME_CATEGORIES,
} Category;

static const struct
{
  const char *name;
  const char *color;
  const char *prefixes[16];
} families[N_FRAME_CATEGORIES] = {
  { "Other", "grey" },
  { "Idle", "transparent" },
  { "Blocked", "red" },
  { "Waiting for a CPU", "lightred" },
  { "Labels", "magenta" },
  { "Application", "yellow" },
  { "Libraries", "lightblue" },
  { "GTK", "purple", { "libgtk", "libgdk", "libadwaita", "libhandy" } },
  { "GLib", "blue", { "libglib-", "libgobject-", "libgio-", "libgmodule-" } },
  { "Graphics",
    "green",
    { "libcairo", "libpango", "libharfbuzz", "libfreetype", "libfontconfig", "libpixman", "libgraphene",
      "libepoxy", "libGL", "libEGL", "libvulkan", "libgallium", "libX", "libxcb", "libwayland" } },
  { "System",
    "orange",
    { "libc.so", "libm.so", "libpthread", "libstdc++", "libgcc_s", "ld-linux", "linux-vdso", "[vdso]" } },
};

typedef struct
{
  Category category;
  guint32 subcategory;
} Place;

struct _GeckoCategories
{
  GeckoStrings names; /* the families, then the markers' own */
  GeckoStrings subcategories[N_FRAME_CATEGORIES];
  Place *libraries;
  guint8 *waits; /* for each frame, its category if a wait ends in it */
};

static Category
classify_library (const char *name)
{
  for (Category category = 0; category < N_FRAME_CATEGORIES; category++)
    for (const char *const *prefix = families[category].prefixes; *prefix != NULL; prefix++)
      if (g_str_has_prefix (name, *prefix))
        return category;
  return strstr (name, ".so") != NULL ? CATEGORY_LIBRARIES : CATEGORY_APPLICATION;
}

static void
look_at_thread (GeckoCategories *self, GprofProfile *profile, guint32 index)
{
  static const guint8 by_state[] = {
    [GPROF_SAMPLE_RUNNABLE] = CATEGORY_RUNNABLE,
    [GPROF_SAMPLE_BLOCKED] = CATEGORY_BLOCKED,
    [GPROF_SAMPLE_IDLE] = CATEGORY_IDLE,
  };
  const GprofThread *thread = gprof_profile_get_thread (profile, index);
  const GprofSamples *samples = thread->samples;
  const guint32 *leaves = gprof_profile_get_stacks (profile)->frames;

  for (guint32 i = 0; i < samples->length; i++)
    if (samples->states[i] != GPROF_SAMPLE_RUNNING && samples->stacks[i] != GPROF_NONE)
      self->waits[leaves[samples->stacks[i]]] = by_state[samples->states[i]];
  for (guint32 i = 0; i < thread->n_markers; i++)
    gecko_strings_add (&self->names, gprof_profile_get_marker (profile, index, i)->category);
}

GeckoCategories *
gecko_categories_new (GprofProfile *profile)
{
  GeckoCategories *self = g_new (GeckoCategories, 1);

  self->names = gecko_strings_new ();
  for (Category category = 0; category < N_FRAME_CATEGORIES; category++)
    {
      gecko_strings_add (&self->names, families[category].name);
      self->subcategories[category] = gecko_strings_new ();
      gecko_strings_add (&self->subcategories[category], "Other");
    }

  self->libraries = g_new (Place, gprof_profile_get_n_libraries (profile));
  for (guint32 i = 0; i < gprof_profile_get_n_libraries (profile); i++)
    {
      const char *name = gprof_profile_get_library (profile, i)->name;
      Category category = classify_library (name);

      self->libraries[i] = (Place){ category, gecko_strings_add (&self->subcategories[category], name) };
    }

  self->waits = g_new0 (guint8, gprof_profile_get_n_frames (profile));
  for (guint32 i = 0; i < gprof_profile_get_n_threads (profile); i++)
    look_at_thread (self, profile, i);
  return self;
}

void
gecko_categories_free (GeckoCategories *self)
{
  gecko_strings_clear (&self->names);
  for (Category category = 0; category < N_FRAME_CATEGORIES; category++)
    gecko_strings_clear (&self->subcategories[category]);
  g_free (self->libraries);
  g_free (self->waits);
  g_free (self);
}

static Place
place_frame (Gecko *self, guint32 frame)
{
  const GprofFunction *function =
      gprof_profile_get_function (self->profile, gprof_profile_get_frame (self->profile, frame)->function);

  if (function->kind == GPROF_FUNCTION_WAIT)
    return (Place){ self->categories->waits[frame] };
  if (function->kind == GPROF_FUNCTION_LABEL)
    return (Place){ CATEGORY_LABEL };
  return function->library != GPROF_NONE ? self->categories->libraries[function->library]
                                         : (Place){ CATEGORY_OTHER };
}

guint32
gecko_frame_category (Gecko *self, guint32 frame)
{
  return place_frame (self, frame).category;
}

guint32
gecko_frame_subcategory (Gecko *self, guint32 frame)
{
  return place_frame (self, frame).subcategory;
}

guint32
gecko_marker_category (Gecko *self, const GprofMarker *marker)
{
  return gecko_strings_add (&self->categories->names, marker->category);
}

void
gecko_put_categories (Gecko *self)
{
  static const char *const colors[] = {
    "blue", "green", "orange", "purple", "brown", "lightblue", "magenta"
  };
  GPtrArray *names = self->categories->names.texts;

  PUT_ARRAY (self->out, "categories", i, names->len)
    {
      put_json (self->out, NULL, "{");
      put_text (self->out, "name", names->pdata[i]);
      put_text (self->out, "color",
                i < N_FRAME_CATEGORIES ? families[i].color : colors[i % G_N_ELEMENTS (colors)]);
      gecko_put_strings (self->out, "subcategories",
                         &self->categories->subcategories[i < N_FRAME_CATEGORIES ? i : CATEGORY_OTHER]);
      end_object (self->out);
    }
}
