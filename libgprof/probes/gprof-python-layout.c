/* Finds where a CPython has its fields, in this process or another, and checks that against its own types. */

#include "gprof-python-layout.h"

#include <sys/syscall.h>

#include "../recorder/gprof-proc.h"

#define DEBUG_OFFSETS_LENGTH 83

/* A PyMemberDef, which is in Python's stable layout. */
typedef struct
{
  uintptr_t name;
  int type;
  ptrdiff_t offset;
  int flags;
  uintptr_t doc;
} Member;

/* The columns are in the order of GprofPythonOffsets. */
static const GprofPythonOffsets offsets_before_3_13[] = {
  { 40, 360, 0, 0, 16, 848, 8, 16, 56, 160, 32, 48, 56, 68, 112, 128, 136, 72, 184, 48 },
  { 40, 0, 384, 0, 72, 312, 8, 16, 56, 144, 0, 8, 56, 70, 112, 128, 136, 68, 192, 40 },
};

/* From 3.13, the runtime begins with a table of offsets, whose own layout depends on the version. */
static bool
read_debug_offsets (const uint64_t table[DEBUG_OFFSETS_LENGTH], unsigned minor_version,
                    GprofPythonOffsets *at)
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
is_text (const GprofPythonProcess *process, uintptr_t address, const char *text)
{
  /* A shorter one may end where its mapping does. */
  for (char each; process->copy (process->data, &each, address++, 1) && each == *text; text++)
    if (each == '\0')
      return true;
  return false;
}

static bool
has_member (const GprofPythonProcess *process, const GprofPythonType *type, const char *name, uint32_t offset)
{
  Member member;

  for (uintptr_t next = type->members;
       next != 0 && process->copy (process->data, &member, next, sizeof member) && member.name != 0;
       next += sizeof member)
    if (is_text (process, member.name, name))
      return member.offset == offset;
  return false;
}

static bool
copy_variable (const GprofPythonProcess *process, const char *name, void *out, size_t size)
{
  uintptr_t address = process->find_symbol (process->data, name);

  return address != 0 && process->copy (process->data, out, address, size);
}

bool
gprof_python_describe (GprofPython *python, const GprofPythonProcess *process)
{
  const GprofPythonOffsets *at = &python->at;
  uint64_t table[DEBUG_OFFSETS_LENGTH];
  unsigned long version;
  GprofPythonType code;

  python->runtime = process->find_symbol (process->data, "_PyRuntime");
  python->code_type = process->find_symbol (process->data, "PyCode_Type");
  python->string_type = process->find_symbol (process->data, "PyUnicode_Type");
  python->bytes_type = process->find_symbol (process->data, "PyBytes_Type");
  /* Layouts still change between alpha and beta releases. */
  if (!copy_variable (process, "Py_Version", &version, sizeof version) || version >> 16 < 0x30b ||
      version >> 16 > 0x30e || (version & 0xf0) != 0xf0 || python->runtime == 0 ||
      !copy_variable (process, "PyCode_Type", &code, sizeof code))
    return false;

  python->minor_version = version >> 16 & 0xff;
  if (python->minor_version < 13)
    python->at = offsets_before_3_13[python->minor_version - 11];
  else if (!process->copy (process->data, table, python->runtime, sizeof table) ||
           !read_debug_offsets (table, python->minor_version, &python->at))
    return false;
  return is_in_order (at) && code.basic_size == at->code_instructions &&
         has_member (process, &code, "co_filename", at->code_file) &&
         has_member (process, &code, "co_qualname", at->code_name) &&
         has_member (process, &code, "co_linetable", at->code_lines) &&
         has_member (process, &code, "co_firstlineno", at->code_first_line);
}

int32_t
gprof_python_read_gil_holder (int32_t other, const GprofBlockedCall *call)
{
  uintptr_t address = gprof_load (&gprof_python.awaited_gil), holder;
  GprofPythonGil gil;

  if (address == 0 || call->number != SYS_futex || call->arguments[0] - address >= GPROF_PYTHON_GIL_SIZE ||
      !gprof_proc_read_memory_of (other, &gil, address, sizeof gil) || gil.locked != 1 ||
      !gprof_proc_read_memory_of (other, &holder, gil.last_holder + gprof_python.at.thread_id, sizeof holder))
    return 0;
  return (int32_t) holder;
}
