/* Finds the function, file and line of an instruction of CPython's. */

#include "gprof-python.h"

#define STRING_STATE 32
#define BYTES_DATA 32
#define INSTRUCTION_SIZE 2
#define MAX_LINE_TABLE (1 << 22)

static char *
put_character (char *out, uint32_t character)
{
  /* Python keeps a byte of a file name that is not UTF-8 as a surrogate. */
  unsigned n_more = character < 0x80 || character - 0xdc80 < 0x80 ? 0
                    : character < 0x800                           ? 1
                    : character < 0x10000                         ? 2
                                                                  : 3;

  *out++ = n_more == 0 ? (character ?: '?') : 0xff80 >> n_more | character >> 6 * n_more;
  while (n_more-- > 0)
    *out++ = 0x80 | (character >> 6 * n_more & 0x3f);
  return out;
}

/* Reads the head of an object of TYPE into the piece, and gives its length. */
static bool
read_head (const GprofWalk *walk, GprofPythonNames *names, uintptr_t object, uintptr_t type, size_t *length)
{
  if (!gprof_script_copy (walk, names->piece, object, STRING_STATE + 1))
    return false;
  *length = gprof_python_get_word (names->piece, GPROF_PYTHON_OBJECT_LENGTH);
  return gprof_python_get_word (names->piece, GPROF_PYTHON_OBJECT_TYPE) == type;
}

/* Returns a GprofScriptRef, or -1 if STRING is none. */
static __attribute__ ((noinline)) int
keep_string (const GprofWalk *walk, GprofPythonNames *names, uintptr_t string)
{
  size_t length;

  if (!read_head (walk, names, string, gprof_python.string_type, &length))
    return -1;

  unsigned state = names->piece[STRING_STATE], width = state >> 2 & 7;
  bool is_compact = state >> 5 & 1, is_ascii = state >> 6 & 1;
  if (!is_compact || (width != 1 && width != 2 && width != 4) || length > UINT32_MAX)
    return -1;

  uintptr_t data = string + gprof_python.at.ascii_text +
                   (is_ascii                           ? 0
                    : gprof_python.minor_version == 11 ? 24
                                                       : 16);
  size_t size = length * width, done = 0;
  char *out = names->text;
  for (; done < size && out < names->text + GPROF_MAX_TEXT; done += width)
    {
      const uint8_t *next = names->piece + done % sizeof names->piece;

      if (next == names->piece &&
          !gprof_script_copy (walk, names->piece, data + done, GPROF_MIN (size - done, sizeof names->piece)))
        return -1;
      out = put_character (out, next[0] | (width > 1 ? next[1] << 8 : 0) | (width > 2 ? next[2] << 16 : 0));
    }
  if (done < size)
    {
      out = put_character (out, 0x2026);
      gprof_script_count_cut_text ();
    }
  return gprof_script_keep_text (names->text, out - names->text);
}

/* CPython describes the table in locations.md. Each entry begins with a byte that has its top bit set, a
 * form, and the number of instructions that it covers. Returns 0 for an instruction without a line, or -1. */
static __attribute__ ((noinline)) int64_t
find_line (const GprofWalk *walk, GprofPythonNames *names, uintptr_t table, int64_t line, int64_t index)
{
  enum
  {
    SAME_LINE = 10, /* the two after it go as many lines on */
    NO_COLUMNS = 13,
    LONG_FORM = 14,
    NO_LOCATION = 15,
  };
  uint32_t delta = 0;
  int shift = -1; /* unless a delta is being read */
  size_t size;

  if (!read_head (walk, names, table, gprof_python.bytes_type, &size) || size > MAX_LINE_TABLE)
    return -1;

  for (size_t i = 0; i < size; i++)
    {
      if (i % sizeof names->piece == 0 && !gprof_script_copy (walk, names->piece, table + BYTES_DATA + i,
                                                              GPROF_MIN (size - i, sizeof names->piece)))
        return -1;

      unsigned byte = names->piece[i % sizeof names->piece], form = byte >> 3 & 15;
      if (byte >= 0x80)
        {
          index -= (byte & 7) + 1;
          if (form == NO_LOCATION && index < 0)
            return 0;
          line += form > SAME_LINE && form < NO_COLUMNS ? form - SAME_LINE : 0;
          shift = form == NO_COLUMNS || form == LONG_FORM ? 0 : -1;
          delta = 0;
        }
      else if (shift >= 0)
        {
          delta |= (byte & 63) << shift;
          shift = (byte & 64) != 0 && shift < 30 ? shift + 6 : -1;
          if (shift < 0)
            line += (delta & 1) != 0 ? -(int64_t) (delta >> 1) : (int64_t) (delta >> 1);
        }
      if (index < 0 && shift < 0)
        return GPROF_MAX (line, 0);
    }
  return 0;
}

/* A freed object can keep its type, but the allocator leaves a pointer or zero in its count. */
static bool
is_live_code (const uint8_t *object)
{
  uint64_t count = gprof_python_get_word (object, 0);

  return gprof_python_get_word (object, GPROF_PYTHON_OBJECT_TYPE) == gprof_python.code_type &&
         (uint32_t) count != 0 && (uint16_t) (count >> 32) == 0;
}

bool
gprof_python_name_frame (const GprofWalk *walk, GprofPythonNames *names, uintptr_t code,
                         uintptr_t instruction, GprofRawFrame *frame)
{
  const GprofPythonOffsets *at = &gprof_python.at;
  const uint8_t *object = names->object;
  /* Before 3.13, a frame that has not begun is at -1. */
  int64_t index = (int64_t) (instruction - code - at->code_instructions) / INSTRUCTION_SIZE;

  if (!gprof_script_copy (walk, names->object, code, at->code_lines + sizeof (uintptr_t)) ||
      !is_live_code (object) || index < -1 ||
      index >= (int64_t) gprof_python_get_word (object, GPROF_PYTHON_OBJECT_LENGTH))
    return false;

  uint64_t identity =
      (gprof_python_get_word (object, at->code_name) * 31 + gprof_python_get_word (object, at->code_file)) *
          31 +
      gprof_python_get_word (object, at->code_lines);
  __auto_type known =
      &names->known[(instruction * UINT64_C (0x9e3779b97f4a7c15) >> 40) % GPROF_LENGTH (names->known)];
  *frame = known->frame;
  if (known->instruction == instruction && known->identity == identity &&
      known->generation == names->generation)
    return true;

  int name = keep_string (walk, names, gprof_python_get_word (object, at->code_name));
  int file = keep_string (walk, names, gprof_python_get_word (object, at->code_file));
  int32_t first_line = gprof_python_get_word (object, at->code_first_line);
  int64_t line = find_line (walk, names, gprof_python_get_word (object, at->code_lines), first_line,
                            GPROF_MAX (index, 0));
  if (name < 0 || file < 0 || line < 0)
    return false;

  /* From 3.13, the code that checks what __init__ returned has a frame, which Python hides too. */
  bool is_hidden = name != 0 && name == file && first_line == 0;
  *frame = is_hidden ? 0 : gprof_script_make_frame (name, file, GPROF_MAX (first_line, 0), line);
  known->instruction = instruction;
  known->identity = identity;
  known->generation = names->generation;
  known->frame = *frame;
  return true;
}
