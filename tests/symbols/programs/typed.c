/* A library of types, whose every function spends some time in itself. With -DPLUGIN=Name, a plugin too. */

#include <gio/gio.h>

#include "tests/support/work.h"

static double burn_ms = 30;

/* Each has a length of its own, so that no two are equal. */
#define BURN() work_burn_ms (burn_ms + __LINE__ / 1000.0)
#define BUSY(name)                                                                                           \
  static WORK_FUNCTION void name (void) { BURN (); }

typedef void (*Method) (void);

typedef struct
{
  GObjectClass parent;
  Method grow, rang, left, right, inside;
} BaseClass;

typedef struct
{
  GTypeInterface parent;
  Method own, inherited;
} FaceInterface;

#ifdef PLUGIN

BUSY (plugin_grow)

static void
plugin_class_init (BaseClass *class)
{
  class->grow = plugin_grow;
}

GType
register_plugin (GTypeModule *module)
{
  const GTypeInfo info = { sizeof (BaseClass), .class_init = (gpointer) plugin_class_init,
                           .instance_size = sizeof (GObject) };

  return g_type_module_register_type (module, G_TYPE_OBJECT, G_STRINGIFY (PLUGIN), &info, 0);
}

#else

static GType
add_type (GType parent, const char *name, gpointer class_init, gpointer init)
{
  return g_type_register_static_simple (parent, name, sizeof (BaseClass), class_init, sizeof (GObject), init,
                                        0);
}

BUSY (base_grow)
BUSY (base_rang)
BUSY (base_knocked)
BUSY (base_init)
BUSY (child_finalize)
BUSY (child_grow)
BUSY (child_rang)
BUSY (child_knocked)
BUSY (child_get_n_items)
BUSY (child_face_own)
BUSY (face_inherited)
BUSY (impostor_grow)
BUSY (late_grow)
BUSY (shared_by_types)
BUSY (shared_by_slots)
BUSY (pointed_into)

static WORK_FUNCTION void
base_class_init (BaseClass *class)
{
  GType type = G_TYPE_FROM_CLASS (class);

  BURN ();
  class->grow = base_grow;
  class->rang = base_rang;
  class->left = class->right = shared_by_slots;
  class->inside = (Method) ((char *) pointed_into + 4);
  g_signal_new ("rang", type, G_SIGNAL_RUN_LAST, offsetof (BaseClass, rang), NULL, NULL, NULL, G_TYPE_NONE,
                0);
  g_signal_new_class_handler ("knocked-twice", type, G_SIGNAL_RUN_LAST, base_knocked, NULL, NULL, NULL,
                              G_TYPE_NONE, 0);
}

static void
child_class_init (BaseClass *class)
{
  class->parent.finalize = (gpointer) child_finalize;
  class->grow = child_grow;
  class->rang = child_rang;
  class->left = shared_by_types;
  g_signal_override_class_handler ("knocked-twice", G_TYPE_FROM_CLASS (class), child_knocked);
}

static void
impostor_class_init (BaseClass *class)
{
  class->grow = impostor_grow;
  class->left = shared_by_types;
}

static void
late_class_init (BaseClass *class)
{
  class->grow = late_grow;
}

static void
face_default_init (FaceInterface *face)
{
  face->inherited = face_inherited;
}

static void
child_face_init (FaceInterface *face)
{
  face->own = child_face_own;
}

static void
child_model_init (GListModelInterface *model)
{
  model->get_n_items = (gpointer) child_get_n_items;
}

static WORK_FUNCTION gboolean
source_dispatch (GSource *source, GSourceFunc callback, gpointer data)
{
  BURN ();
  return G_SOURCE_REMOVE;
}

static void
use_object (GType type)
{
  g_autoptr (GObject) object = g_object_new (type, NULL);
  BaseClass *class = (BaseClass *) G_OBJECT_GET_CLASS (object);

  class->grow ();
  class->left ();
  g_signal_emit_by_name (object, "rang");
  g_signal_emit_by_name (object, "knocked-twice");
}

void
use_types (void)
{
  static GSourceFuncs funcs = { .dispatch = source_dispatch };

  /* Every function needs a sample, and timers can skip 30 ms. */
  burn_ms = 80;

  GType base = add_type (G_TYPE_OBJECT, "Base", base_class_init, base_init);
  GType child = add_type (base, "Child", child_class_init, NULL);
  GType face = g_type_register_static_simple (G_TYPE_INTERFACE, "Face", sizeof (FaceInterface),
                                              (gpointer) face_default_init, 0, NULL, 0);
  g_autoptr (GSource) source = g_source_new (&funcs, sizeof (GSource));

  g_type_add_interface_static (child, face, &(GInterfaceInfo){ (gpointer) child_face_init });
  g_type_add_interface_static (child, G_TYPE_LIST_MODEL, &(GInterfaceInfo){ (gpointer) child_model_init });
  use_object (base);
  use_object (child);
  /* It inherits everything, and so takes no name away. */
  g_type_class_ref (add_type (child, "Grandchild", NULL, NULL));
  /* A well-known name, with another size. */
  ((BaseClass *) g_type_class_ref (add_type (G_TYPE_OBJECT, "GtkLayoutManager", impostor_class_init, NULL)))
      ->grow ();
  child_get_n_items ();
  child_face_own ();
  face_inherited ();
  pointed_into ();

  g_source_set_ready_time (source, 0);
  g_source_attach (source, NULL);
  while (!g_source_is_destroyed (source))
    g_main_context_iteration (NULL, TRUE);
}

/* Returns the one method of a class that it makes only now. */
Method
make_late_class (void)
{
  return ((BaseClass *) g_type_class_ref (add_type (G_TYPE_OBJECT, "Late", late_class_init, NULL)))->grow;
}

void
make_plain_class (const char *name)
{
  g_type_class_ref (add_type (G_TYPE_OBJECT, name, NULL, NULL));
}

#endif
