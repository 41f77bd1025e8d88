#pragma once

/* Follows GTK 3 and 4 without linking either. Both are for the main thread. */

/* Starts marking frames, if GTK has appeared since the last call. */
void gprof_gtk_look (void);

/* Sets the profiler's metadata about GTK, if it is there. */
void gprof_gtk_describe (void);
