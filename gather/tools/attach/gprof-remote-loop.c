/* Finds where another process's thread is in its main loop. GLib exports neither its record of the current
 * dispatch nor a context's members, so each is known by what it holds, and not by an exact place. */

#include "gprof-remote-loop-private.h"

#include "gprof-tracer-private.h"
#include "libgprof/recorder/signal/gprof-memory.h"

#define WORD sizeof (guint64)
/* glibc's first 32 thread-specific values are within this many words of the robust list. */
#define DESCRIPTOR_WORDS 80
#define MAX_NESTING 1000
#define MAX_DATA_SIZE (1 << 20)
/* A context begins with a mutex, a condition, its owner and how often that has acquired it. */
#define OWNER_WORD 3
#define OWNER_COUNT_WORD 4
/* After its lists come its array of descriptors, and later its poll function, the time and whether that is
 * fresh. */
#define FIRST_POLL_WORD 12
#define LAST_ARRAY_WORD 18

static const char *const loop_names[] = { "g_main_loop_run", "g_main_context_iteration",
                                          "g_main_context_dispatch" };
static const char *const kind_names[][2] = {
  { "g_timeout_funcs", "timeout" },           { "g_idle_funcs", "idle" },
  { "g_io_watch_funcs", "I/O watch" },        { "g_child_watch_funcs", "child watch" },
  { "g_unix_fd_source_funcs", "descriptor" }, { "g_unix_signal_funcs", "signal" },
};

static gboolean
is_acquired (const guint64 *context)
{
  return context[OWNER_WORD] != 0 && (guint32) context[OWNER_COUNT_WORD] - 1 < MAX_NESTING;
}

/* Whether ADDRESS has a record of a dispatch that is going on. */
static gboolean
read_dispatch (GprofLoopCopy *self, pid_t tid, guint64 address)
{
  guint64 context[OWNER_COUNT_WORD + 1];

  return gprof_remote_read (tid, &self->record, address, sizeof self->record) && self->record.depth > 0 &&
         self->record.depth < MAX_NESTING &&
         gprof_remote_read (tid, &self->source, (guint64) self->record.source, sizeof self->source) &&
         (self->source.flags & G_HOOK_FLAG_IN_CALL) != 0 && self->source.ref_count > 0 &&
         gprof_remote_read (tid, context, (guint64) self->source.context, sizeof context) &&
         is_acquired (context);
}

static gboolean
find_dispatch (GprofLoopCopy *self, pid_t tid, guint64 descriptor)
{
  guint64 words[DESCRIPTOR_WORDS];

  if (self->record_address != 0)
    return read_dispatch (self, tid, self->record_address);
  if (!gprof_remote_read (tid, words, descriptor, sizeof words))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (words) && self->record_address == 0; i++)
    if (words[i] > GPROF_PAGE && read_dispatch (self, tid, words[i]))
      self->record_address = words[i];
  return self->record_address != 0;
}

void
gprof_loop_copy_take (GprofLoopCopy *self, pid_t tid, guint64 descriptor)
{
  memset (&self->record, 0, sizeof *self - offsetof (GprofLoopCopy, record));
  if (!find_dispatch (self, tid, descriptor))
    self->record = (GprofDispatchRecord){ 0 };
  else
    {
      gprof_remote_read (tid, &self->callback, (guint64) self->source.callback_data, sizeof self->callback);
      gprof_remote_read (tid, self->name, (guint64) self->source.name, sizeof self->name - 1);
    }
  gprof_remote_read (tid, self->context,
                     self->context_address
                         ?: self->record.depth > 0 ? (guint64) self->source.context
                                                   : 0,
                     sizeof self->context);
}

void
gprof_remote_loop_find (GprofRemoteLoop *self, GprofAddressSpace *space)
{
  G_STATIC_ASSERT (G_N_ELEMENTS (loop_names) == G_N_ELEMENTS (self->loops) &&
                   G_N_ELEMENTS (kind_names) == G_N_ELEMENTS (self->kinds));
  self->space = space;
  self->glib = gprof_address_space_find_module (space, "libglib-2.0.so*");
  for (gsize i = 0; i < G_N_ELEMENTS (loop_names); i++)
    self->loops[i] = gprof_module_find_symbol (self->glib, loop_names[i]);
  for (gsize i = 0; i < G_N_ELEMENTS (kind_names); i++)
    self->kinds[i] = gprof_address_space_find_variable (space, self->glib, kind_names[i][0]);
}

static gboolean
has_array (const guint64 *context, const GprofBlockedCall *poll)
{
  for (guint i = FIRST_POLL_WORD; i <= LAST_ARRAY_WORD; i++)
    if (context[i] == poll->arguments[0])
      return context[i] != 0 && is_acquired (context);
  return FALSE;
}

/* GLib's own variables point to two contexts: the default one, and that of its worker thread. So one of them
 * that this thread dispatches or polls is the default. */
static void
find_default_context (GprofRemoteLoop *self, GprofLoopCopy *copy, const GprofBlockedCall *poll)
{
  GElf_Phdr segment;

  for (int i = 0; gelf_getphdr (self->glib->file->elf, i, &segment) != NULL; i++)
    {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0 || segment.p_memsz > MAX_DATA_SIZE)
        continue;

      /* Those that begin as zeros. */
      guint64 start = (segment.p_vaddr + segment.p_filesz) & -WORD;
      gsize count =
          segment.p_memsz >= segment.p_filesz ? (segment.p_vaddr + segment.p_memsz - start) / WORD : 0;
      g_autofree guint64 *words = g_new0 (guint64, count);
      guint64 context[GPROF_CONTEXT_WORDS];

      gprof_address_space_read (self->space, words, gprof_module_get_bias (self->glib) + start, count * WORD);
      for (gsize j = 0; j < count && self->context_address == 0; j++)
        if (copy->record.depth > 0 && words[j] == (guint64) copy->source.context)
          self->context_address = words[j];
        else if (poll != NULL && words[j] > GPROF_PAGE &&
                 gprof_address_space_read (self->space, context, words[j], sizeof context) &&
                 has_array (context, poll))
          {
            self->context_address = words[j];
            memcpy (copy->context, context, sizeof context);
          }
    }
}

static void
read_time (const GprofRemoteLoop *self, const guint64 *context, GprofLoopSpot *spot)
{
  GprofModule *module;

  for (guint i = FIRST_POLL_WORD; i + 2 < GPROF_CONTEXT_WORDS; i++)
    if (gprof_address_space_find_code (self->space, context[i], &module))
      {
        gboolean is_likely = context[i + 1] < G_MAXINT64 / GPROF_US && (guint32) context[i + 2] <= 1;

        spot->time = is_likely ? (gint64) context[i + 1] * GPROF_US : 0;
        spot->is_time_fresh = spot->time > 0 && (guint32) context[i + 2] == 1;
        return;
      }
}

/* The index of the innermost frame that runs a loop, or the stack's depth. */
static guint
find_loop_frame (const GprofRemoteLoop *self, const GprofRemoteStack *stack)
{
  for (guint depth = 0; depth < stack->depth; depth++)
    for (gsize i = 0; i < G_N_ELEMENTS (self->loops); i++)
      if (gprof_code_has (&self->loops[i], stack->frames[depth].address))
        return depth;
  return stack->depth;
}

/* The frame of GLib's that calls out of it, inside the loop's. It is NULL while GLib itself runs. */
static const GprofRemoteFrame *
find_call_out (const GprofRemoteLoop *self, const GprofRemoteStack *stack, guint loop)
{
  for (guint depth = loop; depth > 0 && depth < stack->depth; depth--)
    if (stack->frames[depth - 1].module != self->glib)
      return stack->frames[depth - 1].module != gprof_address_space_find_module (self->space, "libc.so*")
                 ? &stack->frames[depth]
                 : NULL;
  return NULL;
}

static void
name_source (const GprofRemoteLoop *self, const GprofLoopCopy *copy, GprofBuilder *builder,
             GprofLoopSpot *spot)
{
  GprofCode glib = gprof_module_get_range (self->glib);
  const char *kind = "";
  GprofModule *module;

  for (gsize i = 0; i < G_N_ELEMENTS (kind_names); i++)
    if (self->kinds[i] == (guint64) copy->source.source_funcs)
      kind = kind_names[i][1];
  g_strlcpy (spot->source, copy->source.name != NULL ? copy->name : kind, sizeof spot->source);
  spot->work = (guint64) copy->record.source ^ (guint64) copy->source.id << 32;
  /* The only such table in GLib itself is that of plain callbacks. */
  if (gprof_code_has (&glib, (guint64) copy->source.callback_funcs) &&
      gprof_address_space_find_code (self->space, copy->callback.function, &module))
    spot->callback = gprof_builder_add_stack (
        builder, GPROF_NONE, gprof_module_add_frame (module, builder, copy->callback.function));
}

GprofLoopSpot
gprof_remote_loop_locate (GprofRemoteLoop *self, GprofLoopCopy *copy, const GprofRemoteStack *stack,
                          const GprofBlockedCall *poll, GprofBuilder *builder)
{
  GprofLoopSpot spot = { GPROF_LOOP_OUTSIDE, .callback = GPROF_NONE };
  guint loop = find_loop_frame (self, stack);
  gboolean is_dispatching = copy->record.depth > 0;

  /* The stack has the last word, as an exception or a longjmp leaves the record behind. */
  if (self->glib == NULL || (loop == stack->depth && stack->is_whole && poll == NULL))
    return spot;

  self->record_address = copy->record_address;
  if (self->context_address == 0 && (is_dispatching || poll != NULL))
    find_default_context (self, copy, poll);
  if (poll != NULL && self->context_address != 0 && has_array (copy->context, poll))
    return (GprofLoopSpot){ GPROF_LOOP_IDLE, .callback = GPROF_NONE };
  if (loop == stack->depth && (stack->is_whole || !is_dispatching))
    return spot;

  const GprofRemoteFrame *call_out = find_call_out (self, stack, loop);
  if (is_dispatching && (guint64) copy->source.context == self->context_address)
    name_source (self, copy, builder, &spot);
  /* Another context's loop, unless it is inside a dispatch of ours. */
  else if (copy->record.depth == 1 || (!is_dispatching && call_out == NULL && poll != NULL))
    return spot;
  else if (call_out != NULL)
    spot.work = call_out->sp ^ call_out->address << 32;

  spot.place = GPROF_LOOP_IN_TURN;
  if (self->context_address != 0 && is_acquired (copy->context))
    read_time (self, copy->context, &spot);
  return spot;
}
