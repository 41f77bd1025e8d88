/* Has libdw unwind a copy of a thread's registers and stack. */

#include "gprof-unwind-copy-private.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "gather/symbols/gprof-unwind-table-private.h"

#define MAX_GUESSES 32
#define WORD sizeof (guint64)

struct _GprofUnwinder
{
  GprofAddressSpace *space;
  GprofElf *own_program; /* tells libdw the architecture */
  Dwfl *dwfl;
  guint version;

  /* Of one attempt. */
  const GprofThreadCopy *copy;
  guint64 guessed_fp;
  GArray *frames;
  gboolean knows_fp; /* in the last frame */
  gboolean met_unknown_code;
};

/* libdw looks for no file itself, and so never asks debuginfod. */
static int
find_elf (Dwfl_Module *handle, void **data, const char *name, Dwarf_Addr base, char **path, Elf **elf)
{
  const GprofModule *module = *data;

  *elf = module->file != NULL ? elf_begin (-1, ELF_C_READ, module->file->elf) : NULL;
  return -1;
}

static int
find_no_debug_file (Dwfl_Module *handle, void **data, const char *name, Dwarf_Addr base, const char *path,
                    const char *link, GElf_Word crc, char **found)
{
  return -1;
}

static pid_t
next_thread (Dwfl *dwfl, void *data, void **thread_data)
{
  *thread_data = data;
  return ((GprofUnwinder *) data)->copy->tid;
}

static bool
read_word (Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *data)
{
  const GprofThreadCopy *copy = ((GprofUnwinder *) data)->copy;
  guint64 offset = address - copy->stack_start;

  if (copy->stack_size < WORD || offset > copy->stack_size - WORD)
    return false;
  memcpy (word, copy->stack + offset, WORD);
  /* Only a return address is signed, and nothing else on a stack that libdw reads has such bits. */
  *word = gprof_arch_strip_return (*word);
  return true;
}

static bool
set_registers (Dwfl_Thread *thread, void *data)
{
  const GprofUnwinder *self = data;
  const Dwarf_Word *registers = self->copy->registers;

  dwfl_thread_state_register_pc (thread, registers[GPROF_ARCH_PC]);
  if (self->copy->result == GPROF_COPY_RUNNING)
    return dwfl_thread_state_registers (thread, 0, GPROF_ARCH_PC, registers);
  return dwfl_thread_state_registers (thread, GPROF_ARCH_SP, 1, &registers[GPROF_ARCH_SP]) &&
         (self->guessed_fp == 0 || dwfl_thread_state_registers (thread, GPROF_ARCH_FP, 1, &self->guessed_fp));
}

static void
report_modules (GprofUnwinder *self)
{
  static const Dwfl_Callbacks file_callbacks = { find_elf, find_no_debug_file };
  static const Dwfl_Thread_Callbacks thread_callbacks = { next_thread, .memory_read = read_word,
                                                          .set_initial_registers = set_registers };
  GPtrArray *modules = gprof_address_space_get_modules (self->space);

  dwfl_end (self->dwfl);
  self->dwfl = dwfl_begin (&file_callbacks);
  self->version = gprof_address_space_get_version (self->space);
  for (guint i = 0; i < modules->len; i++)
    {
      GprofModule *module = modules->pdata[i];
      Dwfl_Module *handle =
          module->has_code ? dwfl_report_module (self->dwfl, module->path, module->start, module->end) : NULL;
      void **data;

      if (handle != NULL && dwfl_module_info (handle, &data, NULL, NULL, NULL, NULL, NULL, NULL) != NULL)
        *data = module;
    }
  dwfl_report_end (self->dwfl, NULL, NULL);
  dwfl_attach_state (self->dwfl, self->own_program != NULL ? self->own_program->elf : NULL, self->copy->pid,
                     &thread_callbacks, self);
}

static const GprofRemoteFrame *
get_last (const GprofUnwinder *self)
{
  return &g_array_index (self->frames, GprofRemoteFrame, self->frames->len - 1);
}

static int
add_frame (Dwfl_Frame *state, void *data)
{
  GprofUnwinder *self = data;
  GprofRemoteFrame frame = { 0 };
  bool is_interrupted;

  /* Asking the second question already unwinds the frame, for which its module must be open. */
  if (!dwfl_frame_pc (state, &frame.address, NULL))
    return DWARF_CB_ABORT;
  self->met_unknown_code =
      !gprof_address_space_find_code (self->space, frame.address - (self->frames->len > 0), &frame.module);
  if (self->met_unknown_code || !dwfl_frame_pc (state, &frame.address, &is_interrupted))
    return DWARF_CB_ABORT;

  frame.address -= !is_interrupted;
  dwfl_frame_reg (state, GPROF_ARCH_SP, &frame.sp);
  self->knows_fp = dwfl_frame_reg (state, GPROF_ARCH_FP, &(Dwarf_Word){ 0 }) == 0;
  g_array_append_val (self->frames, frame);
  return self->frames->len < GPROF_MAX_DEPTH ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* Returns NULL for code without unwind data. */
static Dwarf_Frame *
find_rules (const GprofUnwinder *self, guint64 address)
{
  Dwfl_Module *handle = dwfl_addrmodule (self->dwfl, address);
  Dwarf_Addr bias;
  Dwarf_CFI *table = handle != NULL ? dwfl_module_eh_cfi (handle, &bias) : NULL;
  Dwarf_Frame *rules;

  return table != NULL && dwarf_cfi_addrframe (table, address - bias, &rules) == 0 ? rules : NULL;
}

/* libdw ends a stack in the same way when it cannot read a return address. */
static gboolean
ends_at_root (const GprofUnwinder *self)
{
  g_autofree Dwarf_Frame *rules = self->frames->len > 0 ? find_rules (self, get_last (self)->address) : NULL;
  Dwarf_Op room[3], *operations;
  size_t length;

  return rules != NULL &&
         dwarf_frame_register (rules, dwarf_frame_info (rules, NULL, NULL, NULL), room, &operations,
                               &length) == 0 &&
         length == 0 && operations != NULL;
}

static gboolean
unwind (GprofUnwinder *self, guint64 guessed_fp)
{
  if (self->version != gprof_address_space_get_version (self->space))
    report_modules (self);
  self->guessed_fp = guessed_fp;
  self->met_unknown_code = FALSE;
  g_array_set_size (self->frames, 0);
  dwfl_getthread_frames (self->dwfl, self->copy->tid, add_frame, self);
  return ends_at_root (self);
}

/* How much of FRAME is its function's locals, which can hold what is left of earlier calls. */
static gsize
measure_locals (const GprofUnwinder *self, const GprofRemoteFrame *frame)
{
  if (frame->module == NULL)
    return 0;

  GprofUnwindTable table = gprof_unwind_table_read (frame->module->file);
  guint64 bias = gprof_module_get_bias (frame->module), start;
  guint8 prologue[64];

  if (!gprof_unwind_table_lookup (&table, frame->address - bias, &start) ||
      !gprof_address_space_read (self->space, prologue, start + bias, sizeof prologue))
    return 0;
  return gprof_arch_measure_frame (prologue, MIN (sizeof prologue, frame->address - bias - start + 7)) &
         -WORD;
}

/* Compilers make the frame pointer point just below the return address. Hand-written code, as in libffi, need
 * not. */
static guint64
measure_fp_to_return (const GprofUnwinder *self, const GprofRemoteFrame *frame)
{
  g_autofree Dwarf_Frame *rules = find_rules (self, frame->address);
  Dwarf_Op *operations;
  size_t length;

  if (GPROF_ARCH_RECORD_ENDS_FRAME && rules != NULL && dwarf_frame_cfa (rules, &operations, &length) == 0 &&
      length == 1 && operations->atom == DW_OP_bregx && operations->number == GPROF_ARCH_FP)
    return operations->number2 - WORD;
  return WORD;
}

static gboolean
is_return_address (const GprofUnwinder *self, guint64 address)
{
  guint8 code[GPROF_ARCH_CODE_SIZE];
  GprofModule *module;

  return gprof_address_space_find_code (self->space, address - 1, &module) &&
         ((gprof_address_space_read (self->space, code, address - sizeof code, sizeof code) &&
           gprof_arch_ends_in_call (code)) ||
          (gprof_address_space_read (self->space, code, address, sizeof code) &&
           gprof_arch_is_signal_return (code)));
}

/* The kernel does not tell a blocked thread's frame pointer, and the frames so far have left it alone. It is
 * taken to go with the first return address above the last frame's locals from which the root is reached. */
static gboolean
unwind_with_guesses (GprofUnwinder *self)
{
  GprofRemoteFrame last = *get_last (self);
  guint64 distance = measure_fp_to_return (self, &last), word;
  guint n_guesses = 0;

  for (guint64 slot = last.sp + measure_locals (self, &last);
       n_guesses < MAX_GUESSES && read_word (NULL, slot, &word, self); slot += WORD)
    if (is_return_address (self, word) && (n_guesses++, unwind (self, slot - distance)))
      return TRUE;
  return n_guesses > 0 && unwind (self, 0);
}

static gboolean
unwind_as_listed (GprofUnwinder *self)
{
  return unwind (self, 0) ||
         (self->frames->len > 0 && !self->met_unknown_code && !self->knows_fp && unwind_with_guesses (self));
}

GprofRemoteStack
gprof_unwind_copy (GprofUnwinder *self, const GprofThreadCopy *copy)
{
  self->copy = copy;

  gboolean is_whole = unwind_as_listed (self);
  /* A guess passes over the return addresses of a library that is not listed yet. */
  if (!is_whole && (self->met_unknown_code || !self->knows_fp) && gprof_address_space_reload (self->space))
    is_whole = unwind_as_listed (self);
  return (GprofRemoteStack){ (const GprofRemoteFrame *) self->frames->data, self->frames->len, is_whole };
}

GprofUnwinder *
gprof_unwinder_new (GprofAddressSpace *space)
{
  GprofUnwinder *self = g_new0 (GprofUnwinder, 1);

  self->space = space;
  self->own_program = gprof_elf_open ("/proc/self/exe");
  self->frames = g_array_new (FALSE, FALSE, sizeof (GprofRemoteFrame));
  return self;
}

void
gprof_unwinder_free (GprofUnwinder *self)
{
  dwfl_end (self->dwfl);
  g_clear_pointer (&self->own_program, gprof_elf_free);
  g_array_unref (self->frames);
  g_free (self);
}
