/* The numbers that programs and plugins of 1.0 have compiled into them. */

#include <gprof.h>

/* A member of T, by its offset and size. */
#define AT(member, offset, size) (offsetof (T, member) == (offset) && sizeof (((T *) 0)->member) == (size))

/* These come in arrays, so they cannot even grow. */
G_STATIC_ASSERT (sizeof (GprofField) == 24 && sizeof (GprofValue) == 8 && sizeof (GprofExporterOption) == 40);

G_STATIC_ASSERT (GPROF_ERROR_FAILED == 0 && GPROF_ERROR_NOT_STARTED == 1 && GPROF_ERROR_UNAVAILABLE == 2 &&
                 GPROF_ERROR_INVALID_OPTION == 3 && GPROF_ERROR_UNKNOWN_EXPORTER == 4 &&
                 GPROF_ERROR_BAD_PLUGIN == 5 && GPROF_ERROR_BAD_PROFILE == 6 && GPROF_ERROR_LIMIT == 7);
G_STATIC_ASSERT (GPROF_FIELD_INTEGER == 0 && GPROF_FIELD_FLOAT == 1 && GPROF_FIELD_BYTES == 2 &&
                 GPROF_FIELD_DURATION == 3 && GPROF_FIELD_STRING == 4 && GPROF_FIELD_PATH == 5);
#define T GprofField
G_STATIC_ASSERT (AT (key, 0, 8) && AT (label, 8, 8) && AT (type, 16, 4));
#undef T

G_STATIC_ASSERT (GPROF_UNIT_NUMBER == 0 && GPROF_UNIT_BYTES == 1 && GPROF_UNIT_PERCENT == 2);
G_STATIC_ASSERT (GPROF_MARK_DEFAULT == 0 && GPROF_MARK_STACK == 1 && GPROF_MARK_BEGIN == 2);
G_STATIC_ASSERT (GPROF_STATE_DORMANT == 0 && GPROF_STATE_RECORDING == 1 && GPROF_STATE_PAUSED == 2 &&
                 GPROF_STATE_STOPPED == 3);
G_STATIC_ASSERT (GPROF_OPTION_BOOLEAN == 0 && GPROF_OPTION_INTEGER == 1 && GPROF_OPTION_STRING == 2);
#define T GprofExporterOption
G_STATIC_ASSERT (AT (name, 0, 8) && AT (type, 8, 4) && AT (default_value, 16, 8) && AT (choices, 24, 8) &&
                 AT (description, 32, 8));
#undef T

#define T GprofExporterInfo
G_STATIC_ASSERT (AT (size, 0, 8) && AT (name, 8, 8) && AT (title, 16, 8) && AT (suffix, 24, 8) &&
                 AT (gettext_domain, 32, 8) && AT (options, 40, 8) && AT (write, 48, 8));
#undef T

#define T GprofProfileInfo
G_STATIC_ASSERT (AT (interval, 0, 8) && AT (origin_real, 8, 8) && AT (origin_monotonic, 16, 8) &&
                 AT (clock_id, 24, 8) && AT (start, 32, 8) && AT (end, 40, 8));
#undef T

G_STATIC_ASSERT (GPROF_SYMBOLS_NONE == 0 && GPROF_SYMBOLS_EXPORTED == 1 && GPROF_SYMBOLS_NAMES == 2 &&
                 GPROF_SYMBOLS_LINES == 3);
#define T GprofLibrary
G_STATIC_ASSERT (AT (name, 0, 8) && AT (path, 8, 8) && AT (build_id, 16, 8) && AT (arch, 24, 8) &&
                 AT (size, 32, 8) && AT (symbols, 40, 4));
#undef T

#define T GprofSymbol
G_STATIC_ASSERT (AT (name, 0, 8) && AT (library, 8, 4) && AT (address, 16, 8) && AT (size, 24, 8));
#undef T

G_STATIC_ASSERT (GPROF_FUNCTION_NATIVE == 0 && GPROF_FUNCTION_LABEL == 1 && GPROF_FUNCTION_WAIT == 2 &&
                 GPROF_FUNCTION_CUT == 3);
#define T GprofFunction
G_STATIC_ASSERT (AT (name, 0, 8) && AT (file, 8, 8) && AT (line, 16, 4) && AT (library, 20, 4) &&
                 AT (kind, 24, 4));
#undef T

#define T GprofFrame
G_STATIC_ASSERT (AT (address, 0, 8) && AT (function, 8, 4) && AT (symbol, 12, 4) && AT (line, 16, 4) &&
                 AT (inline_depth, 20, 4));
#undef T

#define T GprofStacks
G_STATIC_ASSERT (AT (length, 0, 4) && AT (parents, 8, 8) && AT (frames, 16, 8));
#undef T

G_STATIC_ASSERT (GPROF_SAMPLE_RUNNING == 0 && GPROF_SAMPLE_RUNNABLE == 1 && GPROF_SAMPLE_BLOCKED == 2 &&
                 GPROF_SAMPLE_IDLE == 3);
#define T GprofSamples
G_STATIC_ASSERT (AT (length, 0, 4) && AT (times, 8, 8) && AT (durations, 16, 8) && AT (stacks, 24, 8) &&
                 AT (states, 32, 8) && AT (event_delays, 40, 8));
#undef T

#define T GprofThread
G_STATIC_ASSERT (AT (name, 0, 8) && AT (process, 8, 4) && AT (tid, 12, 4) && AT (is_main, 16, 4) &&
                 AT (start, 24, 8) && AT (end, 32, 8) && AT (has_ended, 40, 4) && AT (unsampled, 48, 8) &&
                 AT (n_markers, 56, 4) && AT (samples, 64, 8));
#undef T

#define T GprofSchema
G_STATIC_ASSERT (AT (name, 0, 8) && AT (n_fields, 8, 4) && AT (fields, 16, 8));
#undef T

G_STATIC_ASSERT (GPROF_MARKER_INSTANT == 0 && GPROF_MARKER_INTERVAL == 1 && GPROF_MARKER_UNFINISHED == 2 &&
                 GPROF_MARKER_ORPHAN == 3);
#define T GprofMarker
G_STATIC_ASSERT (AT (name, 0, 8) && AT (category, 8, 8) && AT (start, 16, 8) && AT (end, 24, 8) &&
                 AT (phase, 32, 4) && AT (stack, 36, 4) && AT (schema, 40, 4) && AT (values, 48, 8));
#undef T

#define T GprofSeries
G_STATIC_ASSERT (AT (name, 0, 8) && AT (process, 8, 4) && AT (unit, 12, 4) && AT (is_history, 16, 4) &&
                 AT (length, 20, 4) && AT (times, 24, 8) && AT (values, 32, 8));
#undef T

G_STATIC_ASSERT (GPROF_ENDING_NONE == 0 && GPROF_ENDING_UNKNOWN == 1 && GPROF_ENDING_EXIT == 2 &&
                 GPROF_ENDING_SIGNAL == 3);
#define T GprofProcess
G_STATIC_ASSERT (AT (id, 0, 8) && AT (name, 8, 8) && AT (command_line, 16, 8) && AT (pid, 24, 4) &&
                 AT (parent_pid, 28, 4) && AT (start, 32, 8) && AT (end, 40, 8) && AT (ending, 48, 4) &&
                 AT (ending_code, 52, 4) && AT (n_ticks, 56, 8) && AT (tick_cost_total, 64, 8) &&
                 AT (tick_cost_min, 72, 8) && AT (tick_cost_max, 80, 8));
#undef T

G_STATIC_ASSERT (GPROF_NOTE_METADATA == 0 && GPROF_NOTE_WARNING == 1 && GPROF_NOTE_MEMORY == 2 &&
                 GPROF_NOTE_LOST_RECORDS == 3 && GPROF_NOTE_LOST_DETAIL == 4);
#define T GprofNote
G_STATIC_ASSERT (AT (kind, 0, 4) && AT (process, 4, 4) && AT (key, 8, 8) && AT (text, 16, 8) &&
                 AT (count, 24, 8) && AT (bytes, 32, 8));
#undef T
