#pragma once

#include <glib.h>

/* A stream socket between two programs of one build. Each function sends its argument, or receives into it,
 * so that one piece of code describes both ends. Not GSocket, which makes its process ignore SIGPIPE. */
typedef struct
{
  int fd;
  gboolean is_receiving;
  /* From then on nothing is sent, and zeroes are received. */
  gboolean has_failed;
} GprofChannel;

void gprof_channel_pass (GprofChannel *self, gpointer data, gsize size);
#define gprof_channel_pass_value(self, value) gprof_channel_pass (self, &(value), sizeof (value))

/* POINTER is the address of a pointer. The receiver gets a new block, with a NUL after it. */
void gprof_channel_pass_block (GprofChannel *self, gpointer pointer, gsize size);
/* The same for a string. NULL arrives as an empty one. */
void gprof_channel_pass_text (GprofChannel *self, char **text);
