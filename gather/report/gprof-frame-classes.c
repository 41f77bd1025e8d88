/* Tells the application's frames from the toolkit's, and finds a stack's callback and cause. */

#include "gprof-frame-classes-private.h"

#include <glib/gi18n-lib.h>

#include "gather/profile/gprof-builder-private.h"
#include "gather/profile/gprof-kinds-private.h"
#include "gather/profile/gprof-select-private.h"

#define SOURCE_DISPATCH "GSource.dispatch"
#define MAX_BINDING_DEPTH 32

/* Lists for gprof_name_is_listed(). */
static const char toolkit_names[] = "g_* gtk_* gdk_* gsk_* _gtk_* _gdk_*";
static const char interpreters[] = "python* libpython* _gi.* _gi_cairo.* _ctypes.* gjs* libgjs.* libmozjs-*";
static const char call_libraries[] = "libffi.* libgirepository-*";
static const char binding_files[] = "<frozen* *-packages/gi/* resource:///org/gnome/gjs/* self-hosted";
static const char loop_names[] = "g_main_loop_run g_main_context_iterat* g_application_run gtk_main";
static const char dispatch_names[] = "g_main_context_dispatch* g_main_dispatch";
static const char wait_names[] = "g_poll poll ppoll __ppoll* __poll* syscall";
static const char plumbing_names[] =
    "_* start_thread clone clone3 g_thread_proxy g_thread_pool_thread_proxy "
    "g_signal_emit* signal_emit_* g_closure_invoke  g_cclosure_marshal_* ffi_call* "
    "g_idle_dispatch g_timeout_dispatch syscall " SOURCE_DISPATCH;

/* The first cause that fits wins, so a D-Bus call is not taken for the poll inside it. */
static const struct
{
  const char *id;
  const char *words;
  const char *functions;
  const char *system_calls;
} causes[GPROF_N_CAUSES] = {
  [GPROF_CAUSE_COMPUTATION] = { "computation", N_ ("on the CPU") },
  [GPROF_CAUSE_CPU_WAIT] = { "cpu-wait", N_ ("waiting for a CPU") },
  [GPROF_CAUSE_COLLECTING] = { "garbage-collection", N_ ("collecting garbage") },
  [GPROF_CAUSE_GIL] = { "gil", N_ ("waiting for the GIL") },
  [GPROF_CAUSE_DBUS] = { "dbus", N_ ("waiting in a synchronous D-Bus call"),
                         "g_dbus_connection_send_message_with_reply_sync g_dbus_connection_call_sync* "
                         "g_dbus_connection_call_with_unix_fd_list_sync g_dbus_connection_flush_sync "
                         "g_dbus_connection_new_for_address_sync g_dbus_proxy_call_sync* "
                         "g_dbus_proxy_new_sync "
                         "g_dbus_proxy_new_for_bus_sync g_bus_get_sync dbus_pending_call_block sd_bus_call" },
  [GPROF_CAUSE_DISPLAY] = { "display", N_ ("waiting for the display server"),
                            "xcb_wait_for_* xcb_writev _XReply XSync wl_display_roundtrip* "
                            "wl_display_dispatch*" },
  [GPROF_CAUSE_CHILD] = { "child", N_ ("waiting for a child process"),
                          "g_spawn_sync g_spawn_command_line_sync g_subprocess_wait* "
                          "g_subprocess_communicate*",
                          "wait4 waitid vfork" },
  [GPROF_CAUSE_THREAD] = { "thread", N_ ("waiting for another thread"),
                           "g_thread_join g_cond_wait* g_async_queue_* g_task_run_in_thread_sync "
                           "pthread_join "
                           "__pthread_clockjoin* pthread_cond_* __pthread_cond_* ___pthread_cond_* "
                           "*pthread_barrier_wait sem_wait sem_timedwait sem_clockwait __new_sem_wait* "
                           "pthread_timedjoin_np pthread_clockjoin_np cnd_wait cnd_timedwait thrd_join "
                           "g_once_impl g_once_init_enter* g_thread_pool_free" },
  [GPROF_CAUSE_MUTEX] = { "mutex", N_ ("waiting for a mutex"),
                          "g_mutex_lock* g_rec_mutex_lock* g_rw_lock_* g_bit_lock* g_pointer_bit_lock* "
                          "*pthread_mutex_lock* *pthread_mutex_timedlock* *pthread_mutex_clocklock* "
                          "*pthread_rwlock_* mtx_lock mtx_timedlock "
                          "*lll_lock_wait*" },
  [GPROF_CAUSE_FUTEX] = { "futex", N_ ("waiting for a lock or another thread"), NULL, "futex*" },
  [GPROF_CAUSE_SLEEP] = { "sleep", N_ ("waiting in a sleep"), "g_usleep usleep sleep *nanosleep",
                          "*nanosleep pause" },
  [GPROF_CAUSE_READ] = { "read", N_ ("waiting in a read"),
                         "read __read __libc_read g_input_stream_read* "
                         "g_socket_receive*",
                         "read readv pread* recv*" },
  [GPROF_CAUSE_WRITE] = { "write", N_ ("waiting in a write"),
                          "write __write __libc_write g_output_stream_write* "
                          "g_socket_send*",
                          "write writev pwrite* send*" },
  [GPROF_CAUSE_FILE_SYSTEM] = { "file-system", N_ ("waiting for the file system"), NULL,
                                "open* *stat statx *fstatat *sync getdents* rename* "
                                "unlink* mkdir* *access flock" },
  [GPROF_CAUSE_POLL] = { "poll", N_ ("waiting in a poll"), "g_poll poll __poll ppoll",
                         "*poll *select pselect6 epoll_*" },
  [GPROF_CAUSE_BLOCKED] = { "blocked", N_ ("waiting") },
  [GPROF_CAUSE_IDLE] = { "idle", N_ ("idle in the main loop") },
  [GPROF_CAUSE_UNSAMPLED] = { "unsampled", N_ ("not sampled") },
  [GPROF_CAUSE_UNSELECTED] = { "unselected", N_ ("without samples in this selection") },
};

static gboolean
has_name (const char *list, const char *name)
{
  /* A symbol may carry its version, as in pthread_join@GLIBC_2.2.5. */
  return gprof_name_is_listed (list, name, strcspn (name, "@"));
}

gboolean
gprof_name_is_toolkit (const char *name)
{
  g_autofree char *library = g_strndup (name, strcspn (name, "+"));

  return has_name (toolkit_names, name) ||
         gprof_library_is_in_family (&(GprofLibrary){ library }, GPROF_FAMILY_TOOLKIT);
}

gboolean
gprof_function_is_unnamed (GprofProfile *profile, const GprofFunction *function)
{
  if (function->library == GPROF_NONE)
    return function->kind == GPROF_FUNCTION_NATIVE && g_str_has_prefix (function->name, "0x");

  const char *library = gprof_profile_get_library (profile, function->library)->name;
  return g_str_has_prefix (function->name, library) &&
         g_str_has_prefix (function->name + strlen (library), "+0x");
}

gboolean
gprof_library_is_interpreter (const GprofLibrary *library)
{
  return has_name (interpreters, library->name);
}

static GprofFrameClass
classify_script (const GprofFunction *function)
{
  const char *file = function->file;

  if (file == NULL)
    return g_str_equal (function->name, GPROF_FUNCTION_NAME_GIL) ? GPROF_CLASS_GIL | GPROF_CLASS_PLUMBING
           : g_str_equal (function->name, GPROF_FUNCTION_NAME_COLLECTING) ? GPROF_CLASS_COLLECTING
                                                                          : 0;
  if (gprof_name_is_listed (binding_files, file, strlen (file)))
    return GPROF_CLASS_INTERPRETER | GPROF_CLASS_PLUMBING;
  /* Python's standard library is a library like GLib. */
  if (strstr (file, "/python3.") != NULL && strstr (file, "-packages/") == NULL)
    return 0;
  return GPROF_CLASS_APPLICATION | (g_str_equal (function->name, "main") ? GPROF_CLASS_MAIN : 0);
}

static GprofFrameClass
classify (const GprofFrameClasses *self, const GprofFunction *function, const gboolean *is_toolkit)
{
  GprofProfile *profile = self->profile;
  const char *name = function->name;
  GprofFrameClass flags = gprof_function_is_unnamed (profile, function) ? GPROF_CLASS_UNNAMED : 0;

  if (function->type_name != NULL && !g_str_equal (name, SOURCE_DISPATCH))
    flags |= GPROF_CLASS_METHOD;
  if (function->kind == GPROF_FUNCTION_SCRIPT)
    return classify_script (function);
  /* Code outside of every library is then an engine's. */
  if (function->library == GPROF_NONE)
    return self->has_scripts && flags & GPROF_CLASS_UNNAMED ? flags | GPROF_CLASS_INTERPRETER : flags;

  const char *library = gprof_profile_get_library (profile, function->library)->name;
  if (self->has_scripts && (has_name (interpreters, library) || has_name (call_libraries, library)))
    return (flags & GPROF_CLASS_UNNAMED) | GPROF_CLASS_INTERPRETER | GPROF_CLASS_PLUMBING;
  if (!is_toolkit[function->library] && !g_str_equal (name, "_start"))
    return flags | GPROF_CLASS_APPLICATION | (g_str_equal (name, "main") ? GPROF_CLASS_MAIN : 0) |
           (has_name (interpreters, library) ? GPROF_CLASS_INTERPRETER : 0);
  if (has_name (dispatch_names, name))
    return GPROF_CLASS_DISPATCH | GPROF_CLASS_LOOP | GPROF_CLASS_PLUMBING;
  if (has_name (loop_names, name))
    return GPROF_CLASS_LOOP | GPROF_CLASS_PLUMBING;
  if (has_name (plumbing_names, name) || g_str_has_prefix (library, "libgprof-"))
    flags |= GPROF_CLASS_PLUMBING;
  return flags;
}

static gboolean
is_unnamed_glib (const GprofFrameClasses *self, guint32 function)
{
  return self->flags[function] & GPROF_CLASS_UNNAMED &&
         g_str_has_prefix (gprof_profile_get_function (self->profile, function)->name, "libglib-2.0.");
}

/* The caller of STACK's innermost function, if it is the second of two nameless functions of GLib's under one
 * that runs a loop. */
static guint32
find_loop_step (const GprofFrameClasses *self, guint32 stack)
{
  guint32 functions[3];

  for (guint i = 0; i < G_N_ELEMENTS (functions); i++)
    {
      if ((stack = self->stacks->parents[stack]) == GPROF_NONE)
        return GPROF_NONE;
      functions[i] = gprof_stack_get_leaf (self, stack);
      if (i < 2 && !is_unnamed_glib (self, functions[i]))
        return GPROF_NONE;
    }
  return (self->flags[functions[2]] & (GPROF_CLASS_LOOP | GPROF_CLASS_DISPATCH)) == GPROF_CLASS_LOOP
             ? functions[0]
             : GPROF_NONE;
}

/* Since GLib 2.78 a loop prepares, polls, checks and dispatches in functions that are not exported, so in a
 * stripped library they are known by their place. Those that never wait call the loop's sources. */
static void
find_unnamed_dispatchers (GprofFrameClasses *self)
{
  g_autofree guint8 *waits = g_new0 (guint8, gprof_profile_get_n_functions (self->profile));

  for (guint pass = 0; pass < 2; pass++)
    for (guint32 stack = 0; stack < self->stacks->length; stack++)
      {
        guint32 step = find_loop_step (self, stack);
        const GprofFunction *leaf =
            gprof_profile_get_function (self->profile, gprof_stack_get_leaf (self, stack));

        if (step != GPROF_NONE && pass == 0)
          waits[step] |= leaf->kind == GPROF_FUNCTION_WAIT || has_name (wait_names, leaf->name);
        else if (step != GPROF_NONE && !waits[step])
          self->flags[step] |= GPROF_CLASS_DISPATCH | GPROF_CLASS_LOOP | GPROF_CLASS_PLUMBING;
      }
}

static void
find_loop_callers (GprofFrameClasses *self)
{
  /* For each stack, its innermost script function as long as it has no loop. */
  g_autofree guint32 *callers = g_new (guint32, self->stacks->length);
  g_autofree guint8 *has_loop = g_new (guint8, self->stacks->length);

  for (guint32 stack = 0; stack < self->stacks->length; stack++)
    {
      guint32 parent = self->stacks->parents[stack], function = gprof_stack_get_leaf (self, stack);
      guint32 caller = parent != GPROF_NONE ? callers[parent] : GPROF_NONE;

      has_loop[stack] =
          self->flags[function] & GPROF_CLASS_LOOP || (parent != GPROF_NONE && has_loop[parent]);
      if (has_loop[stack] && caller != GPROF_NONE)
        self->flags[caller] |= GPROF_CLASS_CALLS_LOOP;
      if (gprof_profile_get_function (self->profile, function)->kind == GPROF_FUNCTION_SCRIPT)
        caller = function;
      callers[stack] = has_loop[stack] ? GPROF_NONE : caller;
    }
}

void
gprof_frame_classes_init (GprofFrameClasses *self, GprofProfile *profile)
{
  g_autofree gboolean *is_toolkit = g_new0 (gboolean, gprof_profile_get_n_libraries (profile));
  guint32 n_functions = gprof_profile_get_n_functions (profile);

  for (guint32 i = 0; i < gprof_profile_get_n_libraries (profile); i++)
    is_toolkit[i] = gprof_library_is_in_family (gprof_profile_get_library (profile, i), GPROF_FAMILY_TOOLKIT);

  *self = (GprofFrameClasses){
    g_object_ref (profile), gprof_profile_get_stacks (profile), g_new (guint16, n_functions), FALSE,
    gprof_profile_lookup_metadata (profile, GPROF_NONE, GPROF_SELECTION_KEY) != NULL ||
        gprof_profile_lookup_metadata (profile, GPROF_NONE, GPROF_EARLIER_TIME_KEY) != NULL
  };
  for (guint32 i = 0; i < n_functions; i++)
    self->has_scripts |= gprof_profile_get_function (profile, i)->kind == GPROF_FUNCTION_SCRIPT;
  for (guint32 i = 0; i < n_functions; i++)
    self->flags[i] = classify (self, gprof_profile_get_function (profile, i), is_toolkit);
  find_unnamed_dispatchers (self);
  if (self->has_scripts)
    find_loop_callers (self);
}

void
gprof_frame_classes_clear (GprofFrameClasses *self)
{
  g_object_unref (self->profile);
  g_free (self->flags);
}

guint32
gprof_stack_find_callback (const GprofFrameClasses *self, guint32 stack)
{
  guint32 outermost = GPROF_NONE;

  for (guint depth = 0; stack != GPROF_NONE && depth < GPROF_MAX_SEARCH_DEPTH;
       stack = self->stacks->parents[stack], depth++)
    {
      guint32 function = gprof_stack_get_leaf (self, stack);
      GprofFrameClass flags = self->flags[function];

      /* A loop that calls nothing of the application's may be the inside of a synchronous call. */
      if (flags & GPROF_CLASS_DISPATCH || (flags & GPROF_CLASS_LOOP && outermost != GPROF_NONE))
        return outermost;
      if (flags & GPROF_CLASS_APPLICATION)
        outermost = function;
    }
  return GPROF_NONE;
}

guint32
gprof_stack_find_caller (const GprofFrameClasses *self, guint32 stack)
{
  guint32 outermost = GPROF_NONE;

  for (guint depth = 0; stack != GPROF_NONE && depth < GPROF_MAX_SEARCH_DEPTH;
       stack = self->stacks->parents[stack], depth++)
    {
      guint32 function = gprof_stack_get_leaf (self, stack);
      GprofFrameClass flags = self->flags[function];

      if (flags & GPROF_CLASS_DISPATCH || gprof_stack_find_hidden_loop (self, stack) != GPROF_NONE)
        break;
      if (flags & GPROF_CLASS_APPLICATION)
        return flags & GPROF_CLASS_MAIN && outermost != GPROF_NONE ? outermost : stack;
      if (gprof_frame_class_is_informative (flags) &&
          gprof_function_is_code (gprof_profile_get_function (self->profile, function)))
        outermost = stack;
    }
  return outermost;
}

guint32
gprof_stack_find_hidden_loop (const GprofFrameClasses *self, guint32 stack)
{
  if (!(self->flags[gprof_stack_get_leaf (self, stack)] & GPROF_CLASS_CALLS_LOOP))
    return GPROF_NONE;
  for (guint depth = 0; self->stacks->parents[stack] != GPROF_NONE && depth < GPROF_MAX_SEARCH_DEPTH; depth++)
    stack = self->stacks->parents[stack];
  return gprof_profile_get_function (self->profile, gprof_stack_get_leaf (self, stack))->kind ==
                 GPROF_FUNCTION_CUT
             ? stack
             : GPROF_NONE;
}

gboolean
gprof_stack_is_library_call (const GprofFrameClasses *self, guint32 stack)
{
  guint32 function = gprof_stack_get_leaf (self, stack), caller = self->stacks->parents[stack];

  if (self->flags[function] & GPROF_CLASS_INTERPRETER)
    return FALSE;
  /* A script calls through its interpreter. */
  for (guint depth = 0; self->has_scripts && caller != GPROF_NONE && depth < MAX_BINDING_DEPTH &&
                        self->flags[gprof_stack_get_leaf (self, caller)] & GPROF_CLASS_INTERPRETER;
       depth++)
    caller = self->stacks->parents[caller];
  return caller != GPROF_NONE && self->flags[gprof_stack_get_leaf (self, caller)] & GPROF_CLASS_APPLICATION &&
         !(self->flags[function] & GPROF_CLASS_APPLICATION) &&
         gprof_function_is_code (gprof_profile_get_function (self->profile, function));
}

static gboolean
is_collecting (const GprofFrameClasses *self, guint32 stack)
{
  for (guint depth = 0; self->has_scripts && stack != GPROF_NONE && depth < GPROF_MAX_SEARCH_DEPTH;
       stack = self->stacks->parents[stack], depth++)
    if (self->flags[gprof_stack_get_leaf (self, stack)] & GPROF_CLASS_COLLECTING)
      return TRUE;
  return FALSE;
}

static GprofCause
find_cause_of_call (const GprofFunction *leaf)
{
  if (leaf->wait == GPROF_WAIT_BEFORE_START || leaf->wait == GPROF_WAIT_UNSAMPLED)
    return GPROF_CAUSE_UNSAMPLED;
  for (GprofCause cause = 0; cause < GPROF_CAUSE_BLOCKED && leaf->system_call != NULL; cause++)
    if (has_name (causes[cause].system_calls, leaf->system_call))
      return cause;
  return GPROF_CAUSE_BLOCKED;
}

/* g_mutex_lock() leaves the stack by a tail call. Of GLib's functions that wait on a futex, only the one
 * that it jumps to has no name in a stripped library. */
static gboolean
is_glib_mutex (const GprofFrameClasses *self, guint32 stack)
{
  for (; stack != GPROF_NONE; stack = self->stacks->parents[stack])
    {
      guint32 index = gprof_stack_get_leaf (self, stack);
      const GprofFunction *function = gprof_profile_get_function (self->profile, index);

      if (function->kind != GPROF_FUNCTION_WAIT && !g_str_equal (function->name, "syscall"))
        return is_unnamed_glib (self, index);
    }
  return FALSE;
}

static GprofCause
find_cause_of_block (const GprofFrameClasses *self, guint32 stack)
{
  GprofCause best =
      find_cause_of_call (gprof_profile_get_function (self->profile, gprof_stack_get_leaf (self, stack)));

  if (best == GPROF_CAUSE_FUTEX && is_glib_mutex (self, stack))
    best = GPROF_CAUSE_MUTEX;

  for (guint depth = 0; stack != GPROF_NONE && depth < GPROF_MAX_SEARCH_DEPTH;
       stack = self->stacks->parents[stack], depth++)
    {
      guint32 function = gprof_stack_get_leaf (self, stack);
      const char *name = gprof_profile_get_function (self->profile, function)->name;

      if (self->flags[function] & GPROF_CLASS_DISPATCH)
        break;
      if (self->flags[function] & GPROF_CLASS_GIL)
        return GPROF_CAUSE_GIL;
      for (GprofCause cause = 0; cause < best; cause++)
        if (has_name (causes[cause].functions, name))
          best = cause;
    }
  return best;
}

GprofCause
gprof_stack_find_cause (const GprofFrameClasses *self, guint32 stack, GprofSampleState state)
{
  switch (state)
    {
    case GPROF_SAMPLE_RUNNING:
      return stack == GPROF_NONE           ? GPROF_CAUSE_UNSAMPLED
             : is_collecting (self, stack) ? GPROF_CAUSE_COLLECTING
                                           : GPROF_CAUSE_COMPUTATION;
    case GPROF_SAMPLE_RUNNABLE:
      return GPROF_CAUSE_CPU_WAIT;
    case GPROF_SAMPLE_IDLE:
      return GPROF_CAUSE_IDLE;
    default:
      return stack == GPROF_NONE ? GPROF_CAUSE_BLOCKED : find_cause_of_block (self, stack);
    }
}

const char *
gprof_cause_get_id (GprofCause cause)
{
  return causes[cause].id;
}

const char *
gprof_cause_describe (GprofCause cause)
{
  return _ (causes[cause].words);
}
