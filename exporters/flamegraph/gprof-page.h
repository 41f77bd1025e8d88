#pragma once

#include "gprof-names.h"
#include "gprof-writer.h"

/* A page that is being written. page/profile.js gives the types of its JSON. */
typedef struct
{
  GprofWriter *out;
  GprofExport *job;
  GprofProfile *profile;
  GprofReport *report;
  GprofNames names;
  guint32 *stack_nodes;
  gboolean is_comparison;
} Page;

/* Writes the members "verdict", "firstFinding", "groups" and "marks". */
void gprof_page_write_answer (Page *self);
/* Writes the members "heaps", "heapText" and "sites". */
void gprof_page_write_heap (Page *self);
void gprof_page_write_line (Page *self, const GprofStackLine *line);

static inline void
put_printable (Page *self, const char *key, const char *text)
{
  g_autofree char *printable = text != NULL ? gprof_escape_text (text, "") : NULL;

  put_text (self->out, key, printable);
}

static inline void
put_time (Page *self, const char *key, gint64 time)
{
  put_scaled (self->out, key, time, 3);
}
