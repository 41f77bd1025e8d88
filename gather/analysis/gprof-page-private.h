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
  GPtrArray *cells;
  GArray *row_styles;
  const char *columns;
  locale_t c_locale;
  locale_t previous_locale;
} GprofPage;

GprofPage *gprof_page_new (const GprofLayout *layout);
/* Frees the page and returns its text. */
char *gprof_page_finish (GprofPage *self);

void gprof_page_add (GprofPage *self, GprofStyle style, const char *format, ...) G_GNUC_PRINTF (3, 4);
void gprof_page_end_line (GprofPage *self);
/* Starts a section. DETAIL may be NULL. */
void gprof_page_add_heading (GprofPage *self, const char *title, const char *detail);
/* Breaks TEXT into lines between words. */
void gprof_page_add_paragraph (GprofPage *self, GprofStyle style, guint indent, const char *text);

/* COLUMNS has a letter for each: r aligns right, l left, f is left and faint, and t is left and never cut. */
void gprof_page_begin_table (GprofPage *self, const char *columns);
/* Takes a string for each column. */
void gprof_page_add_row (GprofPage *self, GprofStyle style, ...);
void gprof_page_end_table (GprofPage *self, guint indent);
/* How many of LENGTH rows to show, and a line that counts the others. */
guint gprof_page_limit (GprofPage *self, guint length);
void gprof_page_add_rest (GprofPage *self, guint n_left_out);

/* These return strings that last as long as the page. */
const char *gprof_page_format (GprofPage *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
const char *gprof_page_format_duration (GprofPage *self, double nanoseconds);
const char *gprof_page_format_milliseconds (GprofPage *self, double nanoseconds);
const char *gprof_page_format_amount (GprofPage *self, double amount, GprofUnit unit);
const char *gprof_page_format_share (GprofPage *self, double part, double whole);
