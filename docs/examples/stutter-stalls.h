#pragma once

#include <glib.h>

/* Stalls the main loop in four ways, one after another, and then calls DONE. */
void plant_stalls (GSourceFunc done, gpointer data);
