/* Finds the function that a source's callback only passes on to. Each private fact is used only if a trial
 * has borne it out. */

#include "gprof-callbacks.h"

/* The private part of a closure comes before it. */
#define META_MARSHAL(closure) (((GClosureMarshal *) (closure))[-4])

static gboolean knows_meta_marshal;
/* What an idle or a timeout gives a closure that has no marshaller. */
static GClosureMarshal plain_marshal;
/* The callback of all gdk_threads_add_*() sources. Its data begins with the real one. */
static _Atomic GSourceFunc gdk_trampoline;

static gboolean
never_called (gpointer unused)
{
  return G_SOURCE_REMOVE;
}

void
gprof_callbacks_learn_closures (void)
{
  g_autoptr (GSource) source = g_idle_source_new ();
  GClosure *closure = g_cclosure_new (G_CALLBACK (never_called), NULL, NULL);
  gboolean was_unset = META_MARSHAL (closure) == NULL;

  g_source_set_closure (source, closure);
  plain_marshal = closure->marshal;
  g_closure_set_meta_marshal (closure, NULL, g_cclosure_marshal_generic);
  knows_meta_marshal = was_unset && META_MARSHAL (closure) == g_cclosure_marshal_generic;
}

void
gprof_callbacks_learn_gdk (guint (*add_timeout) (guint interval, GSourceFunc function, gpointer data))
{
  GSourceFunc callback;
  gpointer data;

  if (add_timeout == NULL)
    return;

  GSource *source = g_main_context_find_source_by_id (NULL, add_timeout (G_MAXINT, never_called, NULL));
  source->callback_funcs->get (source->callback_data, source, &callback, &data);
  if (data != NULL && *(GSourceFunc *) data == never_called)
    gdk_trampoline = callback;
  g_source_destroy (source);
}

GSourceFunc
gprof_callbacks_find_plain (gpointer data, GSource *source, GSourceFunc callback, gpointer user_data)
{
  return callback != NULL && callback == gdk_trampoline ? *(GSourceFunc *) user_data : callback;
}

/* Only a C closure takes one of GLib's marshallers. A binding's own at least says which language it is. */
GSourceFunc
gprof_callbacks_find_closure (gpointer data, GSource *source, GSourceFunc callback, gpointer user_data)
{
  GClosure *closure = data;
  GClosureMarshal marshal = closure->marshal;

  if (!knows_meta_marshal || META_MARSHAL (closure) != NULL || marshal == NULL)
    return callback;
  if (marshal == plain_marshal || marshal == g_cclosure_marshal_generic ||
      G_CALLBACK (marshal) == G_CALLBACK (source->source_funcs->closure_marshal))
    return G_SOURCE_FUNC (((GCClosure *) closure)->callback);
  return G_SOURCE_FUNC (marshal);
}
