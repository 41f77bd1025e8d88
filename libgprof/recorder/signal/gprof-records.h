#pragma once

/* What a chunk holds. A chunk can be read alone: "previous" below never reaches into another.
 *
 *   record   tag, [thread's serial, tid], time less the previous time, body's length, body, [stack]
 *   stack    how many frames it shares with the root end of the previous stack, how many follow, and
 *            those frames from the root inwards
 *
 * Numbers are varints, and the time is zigzag-coded. The bodies:
 *
 *   SAMPLE   a GprofActivity byte; microseconds; microseconds since the loop's poll, plus one; system call,
 *            plus one. Without a stack, it is where the thread was last seen doing the like.
 *   MARKER   a GprofMarkerShape byte; a begin's 8-byte id; the category's and the name's references, unless
 *            the id has an index; a span's nanoseconds; the text of each reference that is zero;
 *            optionally a schema as a string, and values
 *   END      the interval's id
 *   COUNTER  a unit byte, a double, and the name as a string
 *   THREAD   the GprofThreadInfo of a thread that has ended
 *
 * A string is a reference, followed by its text when that is zero. Text ends in NUL. Other values are 8
 * bytes. */

#include <string.h>

#include "gprof-layout.h"

#define GPROF_MAX_DEPTH 4096
#define GPROF_MAX_LABELS 32
#define GPROF_MAX_FRAMES (GPROF_MAX_DEPTH + GPROF_MAX_LABELS + 1)
#define GPROF_MAX_NAME 256
#define GPROF_MAX_TEXT 1024
#define GPROF_MAX_FIELDS 16
#define GPROF_MAX_BODY ((GPROF_MAX_FIELDS + 2) * (GPROF_MAX_TEXT + 16))

typedef enum
{
  GPROF_RECORD_SAMPLE,
  GPROF_RECORD_MARKER,
  GPROF_RECORD_END,
  GPROF_RECORD_COUNTER,
  GPROF_RECORD_THREAD,
} GprofRecordType;

#define GPROF_TAG_TYPE 0x0f
#define GPROF_TAG_NEW_THREAD 0x10
#define GPROF_TAG_STACK 0x20

typedef enum
{
  GPROF_SHAPE_INSTANT,
  GPROF_SHAPE_BEGIN,
  GPROF_SHAPE_SPAN, /* ends at the record's time */
} GprofMarkerShape;

/* An interval's id is a serial number. Above that is its index in the table of interval names, or zero, so an
 * end can still be shown when its beginning has been recycled. */
#define GPROF_SERIAL_BITS 40

_Static_assert((uint64_t) GPROF_MAX_INTERVAL_NAMES << GPROF_SERIAL_BITS <= UINT64_C (1) << 53,
               "an id fits in a double, or JavaScript could not hand it back");

/* A schema is its name, then for each field a line with a type letter, the key, a tab and the label. The
 * letters are in the order of GprofFieldType. */
#define GPROF_FIELD_LETTERS "ifbdspw"

/* A frame's low 16 bits are its code, and the rest its value. Only the bytes that the code needs are stored.
 * A code below GPROF_FRAME_MODULE is an index into the table of return addresses. */
typedef uint64_t GprofRawFrame;

#define GPROF_FRAME_MODULE 0x8000 /* plus the module's index; the value is the offset in it */
#define GPROF_FRAME_ADDRESS 0xf000
#define GPROF_FRAME_LABEL 0xf001
#define GPROF_FRAME_TRUNCATED 0xf002
#define GPROF_FRAME_INCOMPLETE 0xf003
#define GPROF_FRAME_SCRIPT 0xf004 /* the value is the GprofScriptRef of a GprofScriptPlace */
#define GPROF_FRAME_ENGINE 0xf005 /* what an interpreter has or does that is no function: one of these */
#define GPROF_FRAME_SCRIPT_MISSING gprof_raw_frame (GPROF_FRAME_ENGINE, 0)
#define GPROF_FRAME_SCRIPT_UNNAMED gprof_raw_frame (GPROF_FRAME_ENGINE, 1)
#define GPROF_FRAME_COLLECTING gprof_raw_frame (GPROF_FRAME_ENGINE, 2)
#define GPROF_FRAME_WAITING_FOR_GIL gprof_raw_frame (GPROF_FRAME_ENGINE, 3)

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a frame is stored as its low bytes");

static inline GprofRawFrame
gprof_raw_frame (uint16_t code, uint64_t value)
{
  return value << 16 | code;
}

static inline size_t
gprof_raw_frame_size (GprofRawFrame frame)
{
  uint16_t code = frame;

  return code < GPROF_FRAME_MODULE ? 2 : code < GPROF_FRAME_ADDRESS ? 6 : code == GPROF_FRAME_ADDRESS ? 8 : 4;
}

static inline uint8_t *
gprof_put_bytes (uint8_t *out, const void *bytes, size_t length)
{
  memcpy (out, bytes, length);
  return out + length;
}

static inline uint8_t *
gprof_put_frame (uint8_t *out, GprofRawFrame frame)
{
  size_t size = gprof_raw_frame_size (frame);

  for (size_t i = 0; i < size; i += 2, frame >>= 16)
    out = gprof_put_bytes (out, &(uint16_t){ frame }, 2);
  return out;
}

static inline uint8_t *
gprof_put_varint (uint8_t *out, uint64_t value)
{
  for (; value >= 0x80; value >>= 7)
    *out++ = value | 0x80;
  *out++ = value;
  return out;
}

static inline size_t
gprof_varint_size (uint64_t value)
{
  return (70 - __builtin_clzll (value | 1)) / 7;
}

/* Reads bytes that may be damaged: past their end it gives zeros, and remembers that it failed. */
typedef struct
{
  const uint8_t *next;
  const uint8_t *end;
  bool failed;
} GprofCursor;

static inline bool
gprof_skip_bytes (GprofCursor *cursor, size_t length)
{
  if (length > (size_t) (cursor->end - cursor->next))
    {
      *cursor = (GprofCursor){ cursor->end, cursor->end, true };
      return false;
    }
  cursor->next += length;
  return true;
}

static inline const uint8_t *
gprof_take_bytes (GprofCursor *cursor, size_t length)
{
  return gprof_skip_bytes (cursor, length) ? cursor->next - length : NULL;
}

static inline uint64_t
gprof_take_fixed (GprofCursor *cursor, size_t length)
{
  uint64_t value = 0;

  if (gprof_skip_bytes (cursor, length))
    memcpy (&value, cursor->next - length, length);
  return value;
}

static inline uint64_t
gprof_take_varint (GprofCursor *cursor)
{
  uint64_t value = 0;

  for (unsigned shift = 0; shift < 64; shift += 7)
    {
      uint64_t byte = gprof_take_fixed (cursor, 1);

      value |= (byte & 0x7f) << shift;
      if (byte < 0x80)
        return value;
    }
  cursor->failed = true;
  return 0;
}

static inline GprofRawFrame
gprof_take_frame (GprofCursor *cursor)
{
  uint16_t code = gprof_take_fixed (cursor, 2);

  return gprof_raw_frame (code, gprof_take_fixed (cursor, gprof_raw_frame_size (code) - 2));
}
