#pragma once

/* Finds the function that a source's callback only passes on to. */

#include <glib-object.h>

/* Once, before any closure is looked into. */
void gprof_callbacks_learn_closures (void);
/* Takes GTK 3's gdk_threads_add_timeout(), or NULL. */
void gprof_callbacks_learn_gdk (guint (*add_timeout) (guint interval, GSourceFunc function, gpointer data));

/* These take what a GSourceCallbackFuncs is given, and what it returns. */
GSourceFunc gprof_callbacks_find_plain (gpointer data, GSource *source, GSourceFunc callback,
                                        gpointer user_data);
GSourceFunc gprof_callbacks_find_closure (gpointer data, GSource *source, GSourceFunc callback,
                                          gpointer user_data);
