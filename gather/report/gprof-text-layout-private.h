#pragma once

#include <locale.h>

#include "gprof-report-private.h"

typedef enum
{
  GPROF_STYLE_PLAIN,
  GPROF_STYLE_STRONG,
  GPROF_STYLE_FAINT,
  GPROF_STYLE_BAD,
  GPROF_STYLE_GOOD,
} GprofStyle;

/* Text for people. Whatever is added is made safe for a terminal. Unless its layout is translated, the
 * thread is in the C locale for as long as the page exists, so that _() and printf give the same everywhere.
 */
typedef struct
{
  GprofLayout layout;
  GString *text;
  GStringChunk *scraps;
  GPtrArray *blocks;
  GPtrArray *cells;
  GArray *row_styles;
  const char *columns;
  locale_t c_locale;
  locale_t previous_locale;
} GprofText;

GprofText *gprof_text_new (const GprofLayout *layout);
/* Frees the page and returns its text. */
char *gprof_text_finish (GprofText *self);
/* For a page that is kept while its thread does other things. A new page has entered. */
void gprof_text_leave_locale (GprofText *self);
void gprof_text_enter_locale (GprofText *self);

void gprof_text_add (GprofText *self, GprofStyle style, const char *format, ...) G_GNUC_PRINTF (3, 4);
void gprof_text_end_line (GprofText *self);
/* Starts a section. DETAIL may be NULL. */
void gprof_text_add_heading (GprofText *self, const char *title, const char *detail);
/* Breaks TEXT into lines between words. */
void gprof_text_add_paragraph (GprofText *self, GprofStyle style, guint indent, const char *text);

/* COLUMNS has a letter for each: r aligns right, l left, f is left and faint, and t is left and never cut. */
void gprof_text_begin_table (GprofText *self, const char *columns);
/* Takes a string for each column. */
void gprof_text_add_row (GprofText *self, GprofStyle style, ...);
void gprof_text_end_table (GprofText *self, guint indent);
/* How many of LENGTH rows to show, and a line that counts the others. */
guint gprof_text_limit (GprofText *self, guint length);
void gprof_text_add_rest (GprofText *self, guint n_left_out);

/* Zeroed memory that lasts as long as the page. */
gpointer gprof_text_allocate (GprofText *self, gsize size);

/* These return strings that last as long as the page. */
const char *gprof_text_format (GprofText *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
const char *gprof_text_format_duration (GprofText *self, double nanoseconds);
const char *gprof_text_format_milliseconds (GprofText *self, double nanoseconds);
const char *gprof_text_format_amount (GprofText *self, double amount, GprofUnit unit);
const char *gprof_text_format_share (GprofText *self, double part, double whole);
