#pragma once

/* Windows that do the same work in every frame. GTK's demos fit their work to the frame rate, so they cannot
 * show what a profiler adds. */

#include <glib.h>

/* Restyles, lays out and draws a grid of buttons. */
void workload_show_buttons (void);
/* Scrolls a list, and each row that comes into view gets its text from a task on another thread. */
void workload_show_list (void);

/* Runs the main loop for COUNT frames. */
void workload_draw_frames (guint count);
/* Of all frames so far. */
double workload_get_late_percent (void);
