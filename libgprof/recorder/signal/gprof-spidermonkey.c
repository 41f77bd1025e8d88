/* Merges SpiderMonkey's interpreted and compiled frames, and names them. */

#include "gprof-spidermonkey.h"

#include "gprof-ring-writer.h"

#define MAX_COMPILED_FRAMES 256
#define MAX_INLINED_FRAMES 64
#define MAX_TEXT 512
#define KIND_BASELINE 1
/* Minor collection, and major collection with its three phases. */
#define N_COLLECTING_CATEGORIES 5

enum
{
  ENTRY_IS_LABEL = 1 << 0,
  ENTRY_IS_MARK = 1 << 1,
  ENTRY_IS_SCRIPT = 1 << 2,
  ENTRY_RUNS_COMPILED = 1 << 3,
};

/* js::ProfilingStackFrame */
typedef struct
{
  uintptr_t label;
  uintptr_t text;
  uintptr_t address; /* on the C stack, unless this is a script's entry */
  uint64_t realm;
  int32_t offset;
  uint16_t flags;
  uint16_t category;
} Entry;

/* JS::ProfilingFrameIterator::Frame */
typedef struct
{
  uint32_t kind;
  uintptr_t address;
  uintptr_t pc;
  void *unused[2];
  uintptr_t text;
  void *also_unused[2];
} CompiledFrame;

/* mozilla::Maybe<RegisterState> */
struct GprofEntryRegisters
{
  GprofRegisters registers;
  uintptr_t link;
  bool is_valid;
};

/* JS::ProfilingFrameIterator, with room to spare. */
typedef struct
{
  void *head[3];
  void *activation; /* NULL at the end */
  void *rest[28];
} Iterator;

typedef struct
{
  uintptr_t text;
  GprofRawFrame frame;
  bool hides_callee; /* while it is interpreted */
} Function;

typedef struct
{
  Iterator iterator, second_iterator;
  uintptr_t registers[6];
  CompiledFrame inlined[MAX_INLINED_FRAMES];
  uint32_t n_compiled, next_compiled;
  GprofScriptFrame compiled[MAX_COMPILED_FRAMES + MAX_INLINED_FRAMES];
  uint32_t n_entry_registers;
  GprofRegisters entry_registers[GPROF_MAX_SCRIPT_SPANS];
  /* For one stack only: the engine frees a text with its function, and uses the address again. */
  Function by_text[32];
  char text[MAX_TEXT];
  GprofSavedFrames saved;
} Scratch;

_Static_assert(sizeof (Scratch) <= GPROF_SCRIPT_SCRATCH_SIZE, "The reader's scratch space is too small");

GprofSpiderMonkey gprof_spidermonkey;

/* An empty mozilla::Maybe. With a position, the engine would keep sampled code alive. */
static const uint64_t no_position[2];

/* Takes “:NUMBER” off the end of TEXT. */
static bool
cut_number (const char *text, size_t *length, uint32_t *number)
{
  size_t start = *length;

  while (start > 0 && text[start - 1] >= '0' && text[start - 1] <= '9')
    start--;
  if (start == *length || start == 0 || text[start - 1] != ':')
    return false;
  *number = 0;
  for (size_t i = start; i < *length; i++)
    *number = *number * 10 + (text[i] - '0');
  *length = start - 1;
  return true;
}

static int
read_hex_digit (char digit)
{
  return digit >= '0' && digit <= '9' ? digit - '0' : digit >= 'A' && digit <= 'F' ? digit - 'A' + 10 : -1;
}

/* A module's file comes as a URI, which this turns into a path in place. */
static GprofScriptRef
keep_file (char *file, size_t length)
{
  static const char scheme[] = "file://";
  size_t kept = 0;

  if (length < sizeof scheme || memcmp (file, scheme, sizeof scheme - 1) != 0)
    return gprof_script_keep_text (file, length);

  for (size_t i = sizeof scheme - 1; i < length; i++)
    if (file[i] == '%' && i + 2 < length && read_hex_digit (file[i + 1]) > 0 &&
        read_hex_digit (file[i + 2]) >= 0)
      {
        file[kept++] = (char) (read_hex_digit (file[i + 1]) * 16 + read_hex_digit (file[i + 2]));
        i += 2;
      }
    else
      file[kept++] = file[i];
  return gprof_script_keep_text (file, kept);
}

#define KEEP_LITERAL(text) gprof_script_keep_text (text, sizeof (text) - 1)

/* TEXT is “name (file:line:column)”, “file:line:column” for a function without a name, or else “file”.
 * The line is where the function begins; the engine tells no other. */
static GprofRawFrame
parse (char *text, size_t length)
{
  bool has_name = length > 0 && text[length - 1] == ')';
  size_t start = 0, end = length - has_name;
  uint32_t line, column;

  if (!cut_number (text, &end, &column) || !cut_number (text, &end, &line))
    return gprof_script_make_frame (KEEP_LITERAL ("(top level)"), keep_file (text, length), 0, 0);
  if (!has_name)
    return gprof_script_make_frame (KEEP_LITERAL ("(anonymous)"), keep_file (text, end), line, line);

  while (start + 2 <= end && (text[start] != ' ' || text[start + 1] != '('))
    start++;
  if (start + 2 > end)
    return GPROF_FRAME_SCRIPT_MISSING;
  return gprof_script_make_frame (gprof_script_keep_text (text, start),
                                  keep_file (text + start + 2, end - start - 2), line, line);
}

/* Returns the length, or MAX_TEXT if the text is too long or has gone. */
static size_t
copy_text (const GprofWalk *walk, char *text, uintptr_t address)
{
  size_t length = 0;

  if (walk->tid == 0)
    {
      length = strnlen ((const char *) address, MAX_TEXT);
      memcpy (text, (const char *) address, length);
      return length;
    }

  while (length < MAX_TEXT)
    {
      size_t size = GPROF_MIN (MAX_TEXT - length, GPROF_PAGE - (address + length) % GPROF_PAGE);

      if (!gprof_script_copy (walk, text + length, address + length, size))
        break;

      size_t found = strnlen (text + length, size);
      length += found;
      if (found < size)
        return length;
    }
  return MAX_TEXT;
}

/* Whether TEXT names one of the engine's functions that resume a generator or an async function. Its other
 * iterators have a “next” too, which cannot be told apart. */
static bool
is_resumer (const char *text, size_t length)
{
  static const char file[] = " (self-hosted:";
  static const char names[][25] = {
    "AsyncFunctionNext",
    "AsyncFunctionThrow",
    "AsyncGeneratorNext",
    "AsyncGeneratorReturn",
    "AsyncGeneratorThrow",
    "InterpretGeneratorResume",
    "next",
    "return",
    "throw",
  };

  for (size_t i = 0; i < GPROF_LENGTH (names); i++)
    {
      size_t end = strnlen (names[i], sizeof names[i]);

      if (end + sizeof file <= length && memcmp (text, names[i], end) == 0 &&
          memcmp (text + end, file, sizeof file - 1) == 0)
        return true;
    }
  return false;
}

static const Function *
describe (const GprofWalk *walk, Scratch *self, uintptr_t text)
{
  Function *known = &self->by_text[text / 16 % GPROF_LENGTH (self->by_text)];

  if (text == 0 || known->text != text)
    {
      size_t length = text != 0 ? copy_text (walk, self->text, text) : MAX_TEXT;

      known->text = text;
      known->hides_callee =
          gprof_spidermonkey.omits_resumed && length < MAX_TEXT && is_resumer (self->text, length);
      known->frame = length == MAX_TEXT ? GPROF_FRAME_SCRIPT_MISSING : parse (self->text, length);
    }
  return known;
}

static void
begin (Scratch *self)
{
  self->n_compiled = self->next_compiled = self->n_entry_registers = 0;
  memset (self->by_text, 0, sizeof self->by_text);
}

static __attribute__ ((noinline)) void
note_entry_registers (Scratch *self)
{
  struct GprofEntryRegisters entry = gprof_spidermonkey.get_entry_registers (&self->iterator);

  if (entry.is_valid && self->n_entry_registers < GPROF_LENGTH (self->entry_registers))
    self->entry_registers[self->n_entry_registers++] = entry.registers;
}

/* Appends the functions of the iterator's frame, the inlined ones first. */
static void
extract (const GprofWalk *walk, Scratch *self, const Iterator *iterator)
{
  uint32_t count = gprof_spidermonkey.extract_frames (iterator, self->inlined, 0, MAX_INLINED_FRAMES);

  for (const CompiledFrame *frame = self->inlined; frame < self->inlined + count; frame++)
    self->compiled[self->n_compiled++] =
        (GprofScriptFrame){ frame->address, describe (walk, self, frame->text)->frame };
}

/* While a function enters or leaves its frame, the engine gives its name to the caller's frame, and so leaves
 * the caller out. Without the program counter, it says whose that frame is. */
static void
add_hidden_caller (const GprofWalk *walk, Scratch *self, void *context)
{
  self->registers[0] = 0;
  gprof_spidermonkey.begin_iterator (&self->second_iterator, context, self->registers, no_position);
  if (self->second_iterator.activation != NULL && !gprof_spidermonkey.is_wasm (&self->second_iterator))
    extract (walk, self, &self->second_iterator);
  gprof_spidermonkey.end_iterator (&self->second_iterator);
  if (self->compiled[self->n_compiled - 1].frame == self->compiled[0].frame)
    self->n_compiled = 1;
}

static void
read_compiled (const GprofWalk *walk, Scratch *self, void *context)
{
  static const unsigned temporaries[] = GPROF_ARCH_WASM_TEMPORARIES;
  const GprofSpiderMonkey *engine = &gprof_spidermonkey;

  memcpy (self->registers, &walk->registers, sizeof walk->registers);
  for (unsigned i = 0; i < GPROF_LENGTH (temporaries); i++)
    self->registers[3 + i] =
        walk->context != 0
            ? *(const uintptr_t *) (walk->context + gprof_arch_get_register_offset (temporaries[i]))
            : 0;

  engine->begin_iterator (&self->iterator, context, self->registers, no_position);
  for (; self->iterator.activation != NULL; engine->advance_iterator (&self->iterator))
    {
      if (self->n_compiled >= MAX_COMPILED_FRAMES)
        {
          self->compiled[self->n_compiled - 1].frame = GPROF_FRAME_SCRIPT_MISSING;
          break;
        }

      /* The engine would take a lock to name these, which the interrupted code may hold. */
      if (engine->is_wasm (&self->iterator))
        {
          self->compiled[self->n_compiled++] =
              (GprofScriptFrame){ engine->get_address (&self->iterator),
                                  gprof_script_make_frame (KEEP_LITERAL ("(anonymous)"),
                                                           KEEP_LITERAL ("WebAssembly"), 0, 0) };
          continue;
        }

      extract (walk, self, &self->iterator);
      if (self->n_compiled == 1 && self->inlined[0].kind == KIND_BASELINE &&
          self->inlined[0].pc == self->registers[0])
        add_hidden_caller (walk, self, context);
      if (engine->get_entry_registers != NULL)
        note_entry_registers (self);
    }
  engine->end_iterator (&self->iterator);
}

/* Adds the compiled frames below HIGH, and returns whether there were any. */
static bool
add_compiled (Scratch *self, GprofScriptStack *stack, uintptr_t high)
{
  uint32_t first = self->next_compiled;

  for (; self->next_compiled < self->n_compiled && self->compiled[self->next_compiled].anchor < high;
       self->next_compiled++)
    gprof_script_add (stack, self->compiled[self->next_compiled].anchor,
                      self->compiled[self->next_compiled].frame);
  return self->next_compiled > first;
}

static void
add_span (const Scratch *self, GprofScriptStack *stack, GprofScriptSpan span)
{
  for (uint32_t i = 0; i < self->n_entry_registers; i++)
    if (self->entry_registers[i].sp > span.low && self->entry_registers[i].sp <= span.high)
      span.caller = self->entry_registers[i];
  if (stack->n_spans < GPROF_MAX_SCRIPT_SPANS)
    stack->spans[stack->n_spans++] = span;
}

static bool
read_entry (const GprofWalk *walk, uintptr_t entries, uint32_t index, Entry *entry)
{
  if (walk->tid != 0)
    return gprof_script_copy (walk, entry, entries + index * sizeof *entry, sizeof *entry);
  *entry = ((const Entry *) entries)[index];
  return true;
}

/* A function that the interpreter has resumed without an entry gets the placeholder, or else its callees
 * would seem to be the resumer's. */
static bool
add_interpreted (GprofScriptStack *stack, uintptr_t anchor, const Function *function)
{
  if (function->hides_callee)
    gprof_script_add (stack, anchor, GPROF_FRAME_SCRIPT_MISSING);
  return gprof_script_add (stack, anchor, function->frame);
}

/* From the root, the profiling stack has a mark wherever C++ calls a script, then that script's interpreted
 * frames, then labels for the C++ functions that it calls. Its compiled frames lie between the last two. This
 * goes from the innermost entry down to FIRST. */
static void
merge (const GprofWalk *walk, Scratch *self, GprofScriptStack *stack, uint32_t first)
{
  uint32_t end = gprof_acquire (&gprof_spidermonkey.stack.depth);
  uintptr_t entries = gprof_acquire (&gprof_spidermonkey.stack.entries), low = 0;

  while (end > first || (first == 0 && low != UINTPTR_MAX))
    {
      /* Scripts that were running when the probe came have no mark. */
      Entry anchor = { .address = UINTPTR_MAX }, entry;
      uint32_t start = end;

      for (; start > first; start--)
        {
          if (!read_entry (walk, entries, start - 1, &entry))
            return;
          if ((entry.flags & ENTRY_IS_SCRIPT) == 0)
            {
              anchor = entry;
              break;
            }
        }

      bool has_compiled = add_compiled (self, stack, anchor.address);
      /* Without a mark, code outside a module may be another library's, but that does not block. */
      if (has_compiled || (anchor.flags & ENTRY_IS_MARK) != 0 || (anchor.flags == 0 && walk->tid != 0))
        add_span (self, stack, (GprofScriptSpan){ low, anchor.address, has_compiled });

      for (uint32_t i = end; i > start && read_entry (walk, entries, i - 1, &entry); i--)
        if (entry.text != 0 && !(has_compiled && (entry.flags & ENTRY_RUNS_COMPILED) != 0) &&
            !add_interpreted (stack, GPROF_MIN (anchor.address, UINTPTR_MAX - 1),
                              describe (walk, self, entry.text)))
          return;

      if ((anchor.flags & ENTRY_IS_LABEL) != 0 &&
          anchor.category - gprof_spidermonkey.first_collecting_category < N_COLLECTING_CATEGORIES)
        {
          /* One frame, the outermost, for a collection and its phases. */
          stack->depth -= stack->depth > 0 && stack->frames[stack->depth - 1].frame == GPROF_FRAME_COLLECTING;
          gprof_script_add (stack, anchor.address, GPROF_FRAME_COLLECTING);
        }
      low = anchor.address;
      end = start - (start > first);
    }
}

void
gprof_spidermonkey_read_own (const GprofWalk *walk, GprofScriptStack *stack, void *scratch)
{
  void *context = gprof_load (&gprof_spidermonkey.context);

  /* The iterator aborts unless the engine is profiling. */
  if (context == NULL || !gprof_spidermonkey.is_profiling (context))
    return;
  begin (scratch);
  read_compiled (walk, scratch, context);
  merge (walk, scratch, stack, 0);
  for (const GprofSavedFrames *saved = gprof_load (&gprof_spidermonkey.saved); saved != NULL;
       saved = saved->outer)
    gprof_script_add (stack, (uintptr_t) saved, GPROF_SCRIPT_HIDE_NATIVE);
}

bool
gprof_spidermonkey_save (GprofSavedFrames *saved, GprofRegisters caller)
{
  /* Holding a lane keeps the ring in place, where the names go. */
  GprofLane *lane = gprof_lane_acquire (gprof_writer, 0, 0);

  if (lane == NULL)
    return false;

  GprofScriptStack *stack = &lane->walk_cache.scripts;
  stack->depth = stack->n_spans = 0;
  gprof_spidermonkey_read_own (&(GprofWalk){ .registers = caller }, stack,
                               stack->scratch[GPROF_SCRIPT_JAVASCRIPT]);

  saved->n_entries = gprof_load (&gprof_spidermonkey.stack.depth);
  saved->depth = GPROF_MIN (stack->depth, GPROF_LENGTH (saved->frames));
  saved->n_spans = GPROF_MIN (stack->n_spans, GPROF_LENGTH (saved->spans));
  memcpy (saved->frames, stack->frames, saved->depth * sizeof *saved->frames);
  memcpy (saved->spans, stack->spans, saved->n_spans * sizeof *saved->spans);
  if (saved->depth < stack->depth)
    saved->frames[saved->depth - 1].frame = GPROF_FRAME_SCRIPT_MISSING;
  gprof_lane_release (lane);
  return true;
}

void
gprof_spidermonkey_read_blocked (const GprofWalk *walk, GprofScriptStack *stack, void *scratch)
{
  Scratch *self = scratch;
  const GprofSavedFrames *saved = &self->saved;
  uintptr_t address = (uintptr_t) gprof_acquire (&gprof_spidermonkey.saved);
  bool has_saved = address > walk->registers.sp &&
                   gprof_script_copy (walk, &self->saved, address, sizeof *saved) && saved->n_entries > 0 &&
                   saved->depth <= GPROF_LENGTH (saved->frames) &&
                   saved->n_spans <= GPROF_LENGTH (saved->spans);

  begin (self);
  merge (walk, self, stack, has_saved ? saved->n_entries : 0);
  if (!has_saved)
    return;

  gprof_script_add (stack, address, GPROF_SCRIPT_HIDE_NATIVE);
  for (uint32_t i = 0; i < saved->depth; i++)
    gprof_script_add (stack, saved->frames[i].anchor, saved->frames[i].frame);
  for (uint32_t i = 0; i < saved->n_spans; i++)
    add_span (self, stack, saved->spans[i]);
}
