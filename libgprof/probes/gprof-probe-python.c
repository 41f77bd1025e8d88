/* The probe “python”: finds CPython in the process, checks its layout, and has its frames read. */

#include "gprof-probe-python.h"

#include <dlfcn.h>
#include <sys/syscall.h>

#include "../recorder/gprof-observe.h"
#include "../recorder/gprof-probes.h"
#include "../recorder/gprof-proc.h"
#include "../recorder/signal/gprof-python.h"
#include "../recorder/signal/gprof-ring-writer.h"
#include "gprof-patch.h"

/* The start of a PyTypeObject, and a PyMemberDef. Both are in Python's stable layout. */
typedef struct
{
  const char *name;
  int type;
  ptrdiff_t offset;
  int flags;
  const char *doc;
} Member;

typedef struct
{
  void *head[4];
  ptrdiff_t basic_size;
  ptrdiff_t item_size;
  void (*free) (void *object);
  void *slots[23];
  const Member *members;
} Type;

/* The columns are in the order of GprofPythonOffsets. */
static const GprofPythonOffsets offsets_before_3_13[] = {
  { 40, 360, 0, 0, 16, 848, 8, 16, 56, 160, 32, 48, 56, 68, 112, 128, 136, 72, 184, 48 },
  { 40, 0, 384, 0, 72, 312, 8, 16, 56, 144, 0, 8, 56, 70, 112, 128, 136, 68, 192, 40 },
};

static _Atomic bool is_found;
static _Atomic bool is_unknown;
static void (*free_code) (void *code);

/* From 3.13, the runtime begins with a table of offsets, whose own layout depends on the version. */
static bool
read_debug_offsets (const uint64_t *table, unsigned minor_version, GprofPythonOffsets *at)
{
#define WORD(in_3_13, in_3_14) table[minor_version == 13 ? (in_3_13) : (in_3_14)]
  bool is_free_threaded = table[2] != 0;

  if (memcmp (table, "xdebugpy", 8) != 0 || is_free_threaded)
    return false;
  *at = (GprofPythonOffsets){
    .runtime_interpreters = table[5],
    .interpreter_gil = WORD (14, 15),
    .interpreter_next = table[8],
    .interpreter_threads = table[9],
    .interpreter_collecting = WORD (10, 11) + WORD (72, 82),
    .thread_next = WORD (21, 24),
    .thread_interpreter = WORD (22, 25),
    .thread_frame = WORD (23, 26),
    .thread_id = WORD (25, 28),
    .frame_code = WORD (30, 33),
    .frame_previous = WORD (29, 32),
    .frame_instruction = WORD (31, 34),
    .frame_mark = WORD (33, 36),
    .code_file = WORD (35, 40),
    .code_name = WORD (37, 42),
    .code_lines = WORD (38, 43),
    .code_first_line = WORD (39, 44),
    .code_instructions = WORD (43, 48),
    .ascii_text = WORD (70, 80),
  };
  return true;
}

static bool
has_member (const Type *type, const char *name, uint32_t offset)
{
  for (const Member *member = type->members; member != NULL && member->name != NULL; member++)
    if (strcmp (member->name, name) == 0)
      return member->offset == offset;
  return false;
}

/* The reader copies each object up to one field, which must be the last that it needs. */
static bool
is_in_order (const GprofPythonOffsets *at)
{
  return GPROF_MAX (at->thread_id, GPROF_MAX (at->frame_mark, at->code_lines)) <= GPROF_PYTHON_MAX_FIELD &&
         at->thread_next < at->thread_id &&
         GPROF_MAX (at->frame_code, GPROF_MAX (at->frame_previous, at->frame_instruction)) < at->frame_mark &&
         GPROF_MAX (at->code_file, GPROF_MAX (at->code_name, at->code_first_line)) < at->code_lines;
}

static bool
describe (GprofPython *python, void *library, const Type *code)
{
  const unsigned long *version = dlsym (library, "Py_Version");
  const GprofPythonOffsets *at = &python->at;

  python->runtime = (uintptr_t) dlsym (library, "_PyRuntime");
  python->code_type = (uintptr_t) code;
  python->string_type = (uintptr_t) dlsym (library, "PyUnicode_Type");
  python->bytes_type = (uintptr_t) dlsym (library, "PyBytes_Type");
  python->get_thread = dlsym (library, "PyGILState_GetThisThreadState");
  /* Layouts still change between alpha and beta releases. */
  if (version == NULL || *version >> 16 < 0x30b || *version >> 16 > 0x30e || (*version & 0xf0) != 0xf0 ||
      python->runtime == 0 || python->get_thread == NULL)
    return false;

  python->minor_version = *version >> 16 & 0xff;
  if (python->minor_version < 13)
    python->at = offsets_before_3_13[python->minor_version - 11];
  else if (!read_debug_offsets ((const uint64_t *) python->runtime, python->minor_version, &python->at))
    return false;
  return is_in_order (at) && code->basic_size == at->code_instructions &&
         has_member (code, "co_filename", at->code_file) && has_member (code, "co_qualname", at->code_name) &&
         has_member (code, "co_linetable", at->code_lines) &&
         has_member (code, "co_firstlineno", at->code_first_line);
}

/* Counts while the probe is off too, as what the reader remembers outlasts a recording. */
static void
count_and_free_code (void *code)
{
  atomic_fetch_add (&gprof_python.generation, 1);
  free_code (code);
  atomic_fetch_add (&gprof_python.generation, 1);
}

static void
read_stack (const GprofWalk *walk, GprofScriptStack *stack, void *scratch)
{
  if (gprof_probe_is_active (GPROF_PROBE_PYTHON))
    gprof_python_read_stack (walk, stack, scratch);
}

int32_t
gprof_python_find_gil_holder (const GprofThread *thread)
{
  uintptr_t address = gprof_load (&gprof_python.awaited_gil), holder;
  GprofBlockedCall call;
  GprofPythonGil gil;

  if (address == 0 || !gprof_probe_is_active (GPROF_PROBE_PYTHON) || !gprof_observe_call (thread, &call) ||
      call.number != SYS_futex || call.arguments[0] - address >= GPROF_PYTHON_GIL_SIZE ||
      !gprof_proc_read_memory (&gil, address, sizeof gil) || gil.locked != 1 ||
      !gprof_proc_read_memory (&holder, gil.last_holder + gprof_python.at.thread_id, sizeof holder))
    return 0;
  return holder != 0 && gprof_thread_find (holder) != NULL && gprof_thread_find (holder) != thread ? holder
                                                                                                   : 0;
}

static bool
install (void *library, Type *code)
{
  Dl_info module;

  if (!describe (&gprof_python, library, code))
    return false;

  /* The handler will call into it, so it must stay. The program itself cannot be opened, and stays anyway. */
  if (dladdr (gprof_python.get_thread, &module) != 0)
    dlopen (module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  free_code = code->free;
  if (!gprof_patch_pointer (&code->free, count_and_free_code))
    return false;
  gprof_script_set_reader (GPROF_SCRIPT_PYTHON, read_stack);
  return true;
}

static void
look_in (void *library)
{
  Type *code = dlsym (library, "PyCode_Type");

  if (code != NULL && !atomic_exchange (&is_found, true))
    atomic_store (&is_unknown, !install (library, code));
  dlerror ();
}

static void
report (void)
{
  if (atomic_load (&is_unknown))
    gprof_ring_warn (GPROF_WARNING_UNKNOWN_INTERPRETER);
  const char *reason = !atomic_load (&is_found) ? GPROF_MESSAGE ("the program has no Python")
                       : atomic_load (&is_unknown)
                           ? GPROF_MESSAGE ("it needs a release of CPython from 3.11 to 3.14, with the GIL")
                           : NULL;
  gprof_probe_report (GPROF_PROBE_PYTHON,
                      reason == NULL ? GPROF_PROBE_STATE_ON : GPROF_PROBE_STATE_UNAVAILABLE, reason);
}

static void
start (void *unused)
{
  if (!atomic_load (&is_found))
    look_in (RTLD_DEFAULT);
  report ();
}

/* An interpreter that is loaded later shows among the modules that stacks have met. Watching those costs one
 * comparison, and takes none of the loader's locks. */
static void
update (void *context)
{
  static uint32_t n_seen = 1;

  for (; !atomic_load (&is_found) && n_seen < gprof_acquire (&gprof_ring->header.n_modules); n_seen++)
    {
      const char *path =
          gprof_ring->strings + (size_t) gprof_ring->modules[n_seen].path * GPROF_STRING_ALIGNMENT;

      if (strstr (path, "/libpython3") == NULL)
        continue;

      void *library = dlopen (path, RTLD_LAZY | RTLD_NOLOAD);
      look_in (library ?: RTLD_DEFAULT);
      if (library != NULL)
        dlclose (library);
      report ();
    }
}

const GprofProbe gprof_probe_python = { { [GPROF_HOOK_START] = start, [GPROF_HOOK_UPDATE] = update } };
