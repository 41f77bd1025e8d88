/* Reads GLib's sources without calling GLib. */

#include "gprof-sources.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "gprof-learned.h"
#include "gprof-origins.h"
#include "gprof-probes.h"
#include "signal/gprof-strings.h"

static const void *plain_callback_funcs;
static const GprofSourceKind *kinds;

void
gprof_sources_set_up (const GprofGlibFacts *facts)
{
  plain_callback_funcs = facts->plain_callback_funcs;
  kinds = facts->kinds;
  gprof_dispatcher_code.check_return = facts->code.check_return;
  gprof_dispatcher_code.prepare_return = facts->code.prepare_return;
  gprof_dispatcher_code.start = facts->code.start;
  gprof_release (&gprof_dispatcher_code.size, facts->code.size);
}

static const GprofSourceKind *
find_kind (const void *funcs)
{
  /* A kind has no name of its own, and that of one source need not fit the others. */
  static const GprofSourceKind other = { NULL, "", "GSource.dispatch" };

  for (const GprofSourceKind *kind = kinds; kind != NULL && kind->name != NULL; kind++)
    if (kind->funcs == funcs)
      return kind;
  return &other;
}

const char *
gprof_sources_name_kind (const void *funcs)
{
  return find_kind (funcs)->name;
}

void
gprof_sources_learn_kind (const void *funcs, const void *dispatch)
{
  if (gprof_probe_is_active (GPROF_PROBE_TYPES))
    gprof_learned_suggest (dispatch, find_kind (funcs)->dispatch_name);
}

static void
put_name (char name[GPROF_SOURCE_NAME_SIZE], const char *text)
{
  gprof_put_text ((uint8_t *) name, text, GPROF_MAX_NAME);
}

void
gprof_sources_copy_name (const GprofSource *source, char name[GPROF_SOURCE_NAME_SIZE])
{
  put_name (name, source->name ?: find_kind (source->source_funcs)->name);
}

bool
gprof_sources_has_name (const GprofSource *source, const char name[GPROF_SOURCE_NAME_SIZE])
{
  /* A name is cut no earlier than this. */
  return strncmp (source->name ?: find_kind (source->source_funcs)->name, name, GPROF_MAX_NAME - 3) == 0;
}

bool
gprof_sources_fetch (int memory, const void *address, void *out, size_t size)
{
  return address != NULL && syscall (SYS_pread64, memory, out, size, address) == (long) size;
}

bool
gprof_sources_fetch_name (int memory, const GprofSource *address, GprofSource *source, GprofCulpritName *name)
{
  char text[GPROF_SOURCE_NAME_SIZE] = "";
  GprofPlainCallback callback = { 0 };
  GprofSourceFuncs funcs = { 0 };
  GprofSource later;

  if (!gprof_sources_fetch (memory, address, source, sizeof *source))
    return false;

  /* This may be cut short by the end of a mapping. */
  gprof_sources_fetch (memory, source->name, text, sizeof text - 1);
  if (source->callback_funcs == plain_callback_funcs)
    gprof_sources_fetch (memory, source->callback_data, &callback, sizeof callback);
  gprof_sources_fetch (memory, source->source_funcs, &funcs, sizeof funcs);
  /* Both can be replaced during a dispatch. */
  if (!gprof_sources_fetch (memory, address, &later, sizeof later) || later.name != source->name ||
      later.callback_data != source->callback_data)
    return false;

  if (later.source_funcs == source->source_funcs && later.ref_count > 0)
    gprof_sources_learn_kind (source->source_funcs, funcs.dispatch);
  name->callback = callback.function;
  gprof_origins_find (address, source->source_funcs, &name->origin);
  put_name (name->source, source->name != NULL ? text : find_kind (source->source_funcs)->name);
  return true;
}
