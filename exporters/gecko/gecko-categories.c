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
} frame_categories[N_FRAME_CATEGORIES] = {
  { "Other", "grey" },          { "Idle", "transparent" },
  { "Blocked", "red" },         { "Waiting for a CPU", "lightred" },
  { "Labels", "magenta" },      { "Application", "yellow" },
  { "Libraries", "lightblue" }, { "GTK", "purple" },
  { "GLib", "blue" },           { "Graphics", "green" },
  { "System", "orange" },
};

typedef struct
{
  Category category;
  guint32 subcategory;
} Place;

struct _GeckoCategories
{
  GeckoStrings names; /* the frames', then the markers' own */
  GeckoStrings subcategories[N_FRAME_CATEGORIES];
  Place *libraries;
  Place scripts;
};

static Category
classify_library (const GprofLibrary *library)
{
  return gprof_library_is_in_family (library, GPROF_FAMILY_GTK)        ? CATEGORY_GTK
         : gprof_library_is_in_family (library, GPROF_FAMILY_GLIB)     ? CATEGORY_GLIB
         : gprof_library_is_in_family (library, GPROF_FAMILY_GRAPHICS) ? CATEGORY_GRAPHICS
         : gprof_library_is_in_family (library, GPROF_FAMILY_SYSTEM)   ? CATEGORY_SYSTEM
         : strstr (library->name, ".so") != NULL                       ? CATEGORY_LIBRARIES
                                                                       : CATEGORY_APPLICATION;
}

GeckoCategories *
gecko_categories_new (GprofProfile *profile)
{
  GeckoCategories *self = g_new (GeckoCategories, 1);

  self->names = gecko_strings_new ();
  for (Category category = 0; category < N_FRAME_CATEGORIES; category++)
    {
      gecko_strings_add (&self->names, frame_categories[category].name);
      self->subcategories[category] = gecko_strings_new ();
      gecko_strings_add (&self->subcategories[category], "Other");
    }

  self->libraries = g_new (Place, gprof_profile_get_n_libraries (profile));
  for (guint32 i = 0; i < gprof_profile_get_n_libraries (profile); i++)
    {
      const GprofLibrary *library = gprof_profile_get_library (profile, i);
      Category category = classify_library (library);

      self->libraries[i] =
          (Place){ category, gecko_strings_add (&self->subcategories[category], library->name) };
    }

  for (guint32 i = 0; i < gprof_profile_get_n_functions (profile); i++)
    if (gprof_profile_get_function (profile, i)->kind == GPROF_FUNCTION_SCRIPT)
      self->scripts = (Place){ CATEGORY_APPLICATION,
                               gecko_strings_add (&self->subcategories[CATEGORY_APPLICATION], "Scripts") };

  for (guint32 thread = 0; thread < gprof_profile_get_n_threads (profile); thread++)
    for (guint32 i = 0; i < gprof_profile_get_thread (profile, thread)->n_markers; i++)
      gecko_strings_add (&self->names, gprof_profile_get_marker (profile, thread, i)->category);
  return self;
}

void
gecko_categories_free (GeckoCategories *self)
{
  gecko_strings_clear (&self->names);
  for (Category category = 0; category < N_FRAME_CATEGORIES; category++)
    gecko_strings_clear (&self->subcategories[category]);
  g_free (self->libraries);
  g_free (self);
}

static Place
place_frame (Gecko *self, guint32 frame)
{
  const GprofFunction *function =
      gprof_profile_get_function (self->profile, gprof_profile_get_frame (self->profile, frame)->function);

  if (function->kind == GPROF_FUNCTION_WAIT)
    return (Place){ function->wait == GPROF_WAIT_CPU    ? CATEGORY_RUNNABLE
                    : function->wait == GPROF_WAIT_IDLE ? CATEGORY_IDLE
                                                        : CATEGORY_BLOCKED };
  if (function->kind == GPROF_FUNCTION_LABEL)
    return (Place){ CATEGORY_LABEL };
  if (function->kind == GPROF_FUNCTION_SCRIPT)
    return self->categories->scripts;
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
                i < N_FRAME_CATEGORIES ? frame_categories[i].color : colors[i % G_N_ELEMENTS (colors)]);
      gecko_put_strings (self->out, "subcategories",
                         &self->categories->subcategories[i < N_FRAME_CATEGORIES ? i : CATEGORY_OTHER]);
      end_object (self->out);
    }
}
