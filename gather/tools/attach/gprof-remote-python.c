/* Runs the probe's reader of CPython's frames on another process. The functions of gprof-script.h that it
 * calls are defined here: they read that process, and keep names in a copy instead of a ring. */

#include "gprof-remote-python-private.h"

#include <sys/syscall.h>

#include "gather/rings/gprof-decoder-private.h"
#include "gprof-tracer-private.h"
#include "libgprof/probes/gprof-python-layout.h"

struct _GprofPythonCopy
{
  pid_t tid;
  pid_t gil_holder;
  GPtrArray *texts; /* by reference, less one */
  GArray *places;
  GprofScriptStack stack;
};

/* For gprof_python, which changes when the process calls exec. */
static GRWLock lock;
static __thread GprofPythonCopy *current;

bool
gprof_script_copy (const GprofWalk *walk, void *out, uintptr_t address, size_t length)
{
  return length == 0 || gprof_remote_read (current->tid, out, address, length);
}

GprofScriptRef
gprof_script_keep_text (const char *text, size_t length)
{
  g_autofree char *copy = g_strndup (text, length);
  guint index = current->texts->len;

  if (!g_ptr_array_find_with_equal_func (current->texts, copy, g_str_equal, &index))
    g_ptr_array_add (current->texts, g_steal_pointer (&copy));
  return index + 1;
}

/* Its ellipsis says so. */
void
gprof_script_count_cut_text (void)
{
}

GprofRawFrame
gprof_script_make_frame (GprofScriptRef name, GprofScriptRef file, uint32_t first_line, uint32_t line)
{
  g_array_append_vals (current->places, &(GprofScriptPlace){ name, file, first_line, line }, 1);
  return gprof_raw_frame (GPROF_FRAME_SCRIPT, current->places->len - 1);
}

static uintptr_t
find_symbol (void *space, const char *name)
{
  return gprof_address_space_find_variable (space, gprof_address_space_find_module (space, "libpython3.1*"),
                                            name);
}

static bool
copy (void *space, void *out, uintptr_t address, size_t size)
{
  return gprof_address_space_read (space, out, address, size);
}

GprofPythonPresence
gprof_remote_python_find (GprofAddressSpace *space)
{
  GprofPython found = { 0 };

  if (find_symbol (space, "PyCode_Type") == 0)
    return GPROF_PYTHON_ABSENT;
  if (!gprof_python_describe (&found, &(GprofPythonProcess){ find_symbol, copy, space }))
    return GPROF_PYTHON_UNKNOWN;

  g_autoptr (GRWLockWriterLocker) locker = g_rw_lock_writer_locker_new (&lock);
  gprof_python = found;
  return GPROF_PYTHON_READABLE;
}

GprofPythonCopy *
gprof_python_copy_new (void)
{
  GprofPythonCopy *self = g_new (GprofPythonCopy, 1);

  self->tid = self->gil_holder = 0;
  self->texts = g_ptr_array_new_with_free_func (g_free);
  self->places = g_array_new (FALSE, FALSE, sizeof (GprofScriptPlace));
  self->stack.depth = 0;
  return self;
}

void
gprof_python_copy_free (GprofPythonCopy *self)
{
  g_ptr_array_unref (self->texts);
  g_array_unref (self->places);
  g_free (self);
}

void
gprof_python_copy_take (GprofPythonCopy *self, pid_t tid, pid_t inner_tid, guint64 sp,
                        const GprofBlockedCall *call)
{
  g_autoptr (GRWLockReaderLocker) locker = g_rw_lock_reader_locker_new (&lock);
  GprofWalk walk = { .registers.sp = sp, .tid = inner_tid };

  self->tid = tid;
  self->stack.depth = 0;
  self->stack.futex = call->number == SYS_futex ? call->arguments[0] : 0;
  /* We do not see code objects being freed, so no name is remembered from one stack to the next. */
  memset (self->stack.scratch[GPROF_SCRIPT_PYTHON], 0, GPROF_SCRIPT_SCRATCH_SIZE);
  current = self;
  gprof_python_read_stack (&walk, &self->stack, self->stack.scratch[GPROF_SCRIPT_PYTHON]);
  self->gil_holder = gprof_python_read_gil_holder (tid, call);
}

static guint32
add_frame (const GprofPythonCopy *self, GprofBuilder *builder, GprofRawFrame frame)
{
  if ((guint16) frame != GPROF_FRAME_SCRIPT)
    return gprof_decode_engine_frame (builder, frame);

  GprofScriptPlace place = g_array_index (self->places, GprofScriptPlace, frame >> 16);
  return gprof_decode_script_frame (builder, self->texts->pdata[place.name - 1],
                                    self->texts->pdata[place.file - 1], &place);
}

guint32
gprof_python_copy_push_frames (GprofPythonCopy *self, GprofBuilder *builder, guint32 stack, guint64 sp)
{
  while (self != NULL && self->stack.depth > 0 && self->stack.frames[self->stack.depth - 1].anchor >= sp)
    stack = gprof_builder_add_stack (
        builder, stack, add_frame (self, builder, self->stack.frames[--self->stack.depth].frame));
  return stack;
}

pid_t
gprof_python_copy_get_gil_holder (const GprofPythonCopy *self)
{
  return self != NULL ? self->gil_holder : 0;
}
