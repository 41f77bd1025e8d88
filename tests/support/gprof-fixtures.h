#pragma once

#include <gio/gio.h>

#include "gather/profile/gprof-builder-private.h"

/* Uses every feature of the model. It lasts 200 ms at an interval of 1 ms. Milliseconds by leaf:
 *
 *   demo-app, pid 100
 *     100 demo-app  running 100: blend_pixel 50 (inlined into on_draw), on_draw 20, measure 12 (under the
 *                     label "layout", with walk thrice on the stack), libgtk-4.so.1+0x1a2b30 8,
 *                     0x7f00dead0000 3 (under [incomplete]), walk 2 (under [truncated]), no stack 5
 *                   [waiting for a CPU] 4, [blocked in read] 16.5, [idle] 59.5; paused from 180 to 200
 *     101 worker    running 45: hash_block 30, init 10 (hash.c), init 5 (draw.c); ends at 60
 *     101 pool      running 7 with no stack: it blocks signals, and has a reused tid
 *   demo-helper, pid 200, from 20 to 70, killed by signal 11
 *     200 demo-helper  running 40: parse_file 40
 *   sandboxed, pid 200 again, from 100 to 120, exits with 3
 *     200 sandboxed    running 6: parse_file 6 */
GprofProfile *gprof_fixture_full (void);

/* No process, and so nothing else. */
GprofProfile *gprof_fixture_empty (void);

/* One thread with a sample of 1 ms and a marker for each of gprof_fixture_hostile_texts, which are also in
 * every other place that takes text. Payloads hold NaN, infinities and the extreme integers, and schemas
 * have names and keys that viewers reserve. */
GprofProfile *gprof_fixture_hostile (void);
extern const char *const gprof_fixture_hostile_texts[]; /* ends with NULL */

/* N_SAMPLES running samples of 1 ms, dealt to N_THREADS threads, over about N_STACKS distinct stacks. The
 * same arguments give the same profile. */
GprofProfile *gprof_fixture_generate (guint32 n_samples, guint32 n_threads, guint32 n_stacks);

/* One thread blocks for an hour. Then "even" and a label named "(idle)" take turns for 10,000 samples of 1
 * ms, whose times jitter. */
GprofProfile *gprof_fixture_long (void);

/* Two runs before and one after. Mean milliseconds under main: parse 100 and 130, draw 50 and 50, cache 20
 * and none, index none and 10. */
GprofProfile *gprof_fixture_comparison (void);

/* A million generated samples. */
GprofProfile *gprof_fixture_million (void);

/* OPTIONS is an a{sv} in GVariant's text format, such as "{'layout': <'raw'>}", or NULL. Both abort on
 * failure. The bytes are followed by a NUL that their size does not count. */
GBytes *gprof_fixture_export (GprofProfile *profile, const char *exporter, const char *options);
void gprof_fixture_export_to_stream (GprofProfile *profile, const char *exporter, const char *options,
                                     GOutputStream *stream);

/* Takes anything, and keeps nothing. */
GOutputStream *gprof_fixture_open_null_stream (void);
