/* The public functions for markers, intervals, counters and labels. */

#include "gprof-markers-private.h"

#include <errno.h>
#include <stdio.h>

G_STATIC_ASSERT (sizeof (GprofValue) == sizeof (GprofRawValue));
G_STATIC_ASSERT (GPROF_UNIT_BYTES == GPROF_RAW_UNIT_BYTES && GPROF_UNIT_PERCENT == GPROF_RAW_UNIT_PERCENT);

const GprofPayload gprof_message_payload = { GPROF_SCHEMA_MESSAGE, "s" };

GPROF_AVAILABLE_IN_1_0 int gprof_recording_flag;
int gprof_recording_flag;

__attribute__ ((constructor (101))) static void
connect_flag (void)
{
  gprof_recorder_mirror (&gprof_recording_flag);
}

guint64
gprof_markers_write (GprofMarkFlags flags, const char *category, const char *name,
                     const GprofPayload *payload, const GprofValue *values, GprofRegisters caller)
{
  GprofEvent event = {
    .shape = (flags & GPROF_MARK_BEGIN) != 0 ? GPROF_SHAPE_BEGIN : GPROF_SHAPE_INSTANT,
    .category = category,
    .name = name,
    .schema = payload != NULL ? payload->schema : NULL,
    .letters = payload != NULL ? payload->letters : NULL,
    .values = (const GprofRawValue *) values,
    .caller = (flags & GPROF_MARK_STACK) != 0 ? &caller : NULL,
  };

  return gprof_markers_are_on () ? gprof_events_write (&event) : 0;
}

/**
 * gprof_is_recording:
 *
 * Tells whether markers are being kept, so that work which only feeds them can be skipped.
 *
 * Returns: whether the profiler is recording
 * Since: 1.0
 */
gboolean
gprof_is_recording (void)
{
  return gprof_markers_are_on ();
}

/**
 * gprof_mark:
 * @category: (nullable): what groups the marker in a viewer
 * @name: (nullable): its name
 *
 * Marks this moment on the calling thread.
 *
 * Like every marker function, it can be called from any thread, copies its strings at once, and after the
 * thread's first marker neither allocates nor takes a lock. Names are cut after 256 bytes, and other text
 * after 1,024.
 *
 * Since: 1.0
 */
void
gprof_mark (const char *category, const char *name)
{
  if (gprof_markers_are_on ())
    gprof_events_write_plain (category, name, GPROF_SHAPE_INSTANT);
}

/**
 * gprof_mark_with_stack:
 * @category: (nullable): what groups the marker in a viewer
 * @name: (nullable): its name
 *
 * Marks this moment, with the caller's stack.
 *
 * Since: 1.0
 */
void
gprof_mark_with_stack (const char *category, const char *name)
{
  gprof_markers_write (GPROF_MARK_STACK, category, name, NULL, NULL, GPROF_CALLER ());
}

/**
 * gprof_mark_text:
 * @flags: whether it has a stack, and whether it begins an interval
 * @category: (nullable): what groups the marker in a viewer
 * @name: (nullable): its name
 * @text: (nullable): what is particular to this one; redaction leaves it out
 *
 * Writes a marker with text.
 *
 * Returns: the interval that it begins, or 0
 * Since: 1.0
 */
guint64
gprof_mark_text (GprofMarkFlags flags, const char *category, const char *name, const char *text)
{
  return gprof_markers_write (flags, category, name, text != NULL ? &gprof_message_payload : NULL,
                              &(GprofValue){ .text = text }, GPROF_CALLER ());
}

static G_GNUC_PRINTF (4, 0) guint64
    write_formatted (GprofMarkFlags flags, const char *category, const char *name, const char *format,
                     va_list arguments, GprofRegisters caller)
{
  /* One byte more than is kept, so that the cut is seen and marked. */
  char text[GPROF_MAX_TEXT + 2] = "";
  int saved_errno = errno;

  if (!gprof_markers_are_on ())
    return 0;
  if (format != NULL)
    vsnprintf (text, sizeof text, format, arguments);
  errno = saved_errno;
  return gprof_markers_write (flags, category, name, &gprof_message_payload, &(GprofValue){ .text = text },
                              caller);
}

/**
 * gprof_mark_printf: (skip)
 * @category: (nullable): what groups the marker in a viewer
 * @name: (nullable): its name
 * @format: the format of its text
 * @...: the format's arguments
 *
 * Marks this moment, with formatted text. Bindings use [func@Gprof.mark_text].
 *
 * Since: 1.0
 */
void
gprof_mark_printf (const char *category, const char *name, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  write_formatted (GPROF_MARK_DEFAULT, category, name, format, arguments, GPROF_CALLER ());
  va_end (arguments);
}

/**
 * gprof_mark_printf_full: (skip)
 * @flags: whether it has a stack, and whether it begins an interval
 * @category: (nullable): what groups the marker in a viewer
 * @name: (nullable): its name
 * @format: the format of its text
 * @...: the format's arguments
 *
 * Writes a marker with formatted text. Bindings use [func@Gprof.mark_text].
 *
 * Returns: the interval that it begins, or 0
 * Since: 1.0
 */
guint64
gprof_mark_printf_full (GprofMarkFlags flags, const char *category, const char *name, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  guint64 interval = write_formatted (flags, category, name, format, arguments, GPROF_CALLER ());
  va_end (arguments);
  return interval;
}

/**
 * gprof_interval_begin:
 * @category: (nullable): what groups the marker in a viewer
 * @name: (nullable): its name
 *
 * Begins an interval, which is shown on the calling thread. Intervals may overlap. In C,
 * [func@Gprof.SCOPE] begins one that ends with the enclosing block.
 *
 * Returns: what to pass to [func@Gprof.interval_end]; 0 when the profiler is not recording
 * Since: 1.0
 */
guint64
gprof_interval_begin (const char *category, const char *name)
{
  return gprof_markers_are_on () ? gprof_events_write_plain (category, name, GPROF_SHAPE_BEGIN) : 0;
}

/**
 * gprof_interval_end:
 * @interval: what began it, or 0 to do nothing
 *
 * Ends an interval, on any thread. If its beginning is no longer in the ring, it is shown as an orphan.
 *
 * Since: 1.0
 */
void
gprof_interval_end (guint64 interval)
{
  if (interval != 0)
    gprof_events_end (interval);
}

/**
 * gprof_counter_set:
 * @name: (nullable): the counter's name
 * @unit: what it measures
 * @value: its value now; one that is not finite is counted as lost
 *
 * Records a reading of a counter, which is drawn as a graph. The first 16 counters also have a history that
 * outlasts the ring.
 *
 * Since: 1.0
 */
void
gprof_counter_set (const char *name, GprofUnit unit, double value)
{
  if (gprof_markers_are_on ())
    gprof_events_set_counter (name, unit <= GPROF_UNIT_PERCENT ? unit : GPROF_UNIT_NUMBER, value);
}

/**
 * gprof_label_push:
 * @name: (nullable): the label
 *
 * Puts a frame called @name into the calling thread's stacks, just inside the calling function, until it is
 * popped. A thread can have 32 at once. In C, [func@Gprof.LABEL] pushes one that is popped with the
 * enclosing block.
 *
 * Returns: what to pass to [func@Gprof.label_pop]; 0 when nothing was pushed
 * Since: 1.0
 */
guint
gprof_label_push (const char *name)
{
  return gprof_markers_are_on () ? gprof_events_push_label (name, (uintptr_t) __builtin_dwarf_cfa ()) : 0;
}

/**
 * gprof_label_pop:
 * @label: what pushing it returned on this thread, or 0 to do nothing
 *
 * Pops a label, and any that were pushed after it.
 *
 * Since: 1.0
 */
void
gprof_label_pop (guint label)
{
  gprof_events_pop_label (label);
}
