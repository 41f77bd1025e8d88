#pragma once

/* Reads CPython's frames. The probe finds the interpreter, and says where its fields are. */

#include "gprof-script.h"

/* The same in every version that is known. */
#define GPROF_PYTHON_OBJECT_TYPE 8
#define GPROF_PYTHON_OBJECT_LENGTH 16
/* No field of a thread, frame or code object that is read lies past this. */
#define GPROF_PYTHON_MAX_FIELD 248

/* With the locks and conditions that follow the fields below. */
#define GPROF_PYTHON_GIL_SIZE 208

typedef struct
{
  uint64_t interval;
  uintptr_t last_holder;
  int32_t locked;
  uint64_t n_switches;
} GprofPythonGil;

/* Offsets in bytes. */
typedef struct
{
  uint32_t runtime_interpreters;
  uint32_t runtime_gil; /* in 3.11; later the interpreter points to it */
  uint32_t interpreter_gil;
  uint32_t interpreter_next;
  uint32_t interpreter_threads;
  uint32_t interpreter_collecting;
  uint32_t thread_next;
  uint32_t thread_interpreter;
  uint32_t thread_frame; /* before 3.13, its cframe */
  uint32_t thread_id;
  uint32_t frame_code;
  uint32_t frame_previous;
  uint32_t frame_instruction;
  uint32_t frame_mark; /* is_entry in 3.11, and later the owner */
  uint32_t code_file;
  uint32_t code_name;
  uint32_t code_lines;
  uint32_t code_first_line;
  uint32_t code_instructions;
  uint32_t ascii_text;
} GprofPythonOffsets;

/* Filled in before the first read, and then constant but for what is atomic. */
typedef struct
{
  unsigned minor_version;
  GprofPythonOffsets at;
  uintptr_t runtime;
  uintptr_t code_type;
  uintptr_t string_type;
  uintptr_t bytes_type;
  void *(*get_thread) (void);
  /* Rises before and after a code object is freed, as another may then get its address. */
  _Atomic uint32_t generation;
  /* How often the GIL had changed hands, plus one, when its holder last found no collection under way. */
  _Atomic uint64_t switches_before_collection;
  _Atomic uintptr_t awaited_gil; /* the last that a thread was seen to wait for, or 0 */
} GprofPython;

extern GprofPython gprof_python;

/* A GprofScriptReader. */
void gprof_python_read_stack (const GprofWalk *walk, GprofScriptStack *stack, void *scratch);

/* gprof-python-code.c */
typedef struct
{
  struct
  {
    uintptr_t instruction;
    uint64_t identity;
    uint32_t generation;
    uint32_t frame;
  } known[512];
  uint32_t generation; /* as this walk began */
  uint8_t object[GPROF_PYTHON_MAX_FIELD + 8];
  uint8_t piece[256];
  char text[GPROF_MAX_TEXT + 8];
} GprofPythonNames;

/* Returns false unless CODE is a live code object that holds INSTRUCTION. *FRAME is 0 for a hidden one. */
bool gprof_python_name_frame (const GprofWalk *walk, GprofPythonNames *names, uintptr_t code,
                              uintptr_t instruction, GprofRawFrame *frame);

static inline uintptr_t
gprof_python_get_word (const uint8_t *object, uint32_t offset)
{
  uintptr_t word;

  memcpy (&word, object + offset, sizeof word);
  return word;
}
