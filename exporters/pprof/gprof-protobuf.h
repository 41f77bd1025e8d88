#pragma once

#include <glib.h>

/* The two kinds of Protocol Buffers field that profile.proto uses. */

static inline void
gprof_protobuf_add_varint (GString *message, guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    g_string_append_c (message, (char) (value | 0x80));
  g_string_append_c (message, (char) value);
}

static inline void
gprof_protobuf_add_number (GString *message, guint field, guint64 value)
{
  if (value == 0)
    return;
  gprof_protobuf_add_varint (message, field << 3);
  gprof_protobuf_add_varint (message, value);
}

static inline void
gprof_protobuf_add_bytes (GString *message, guint field, const char *bytes, gsize length)
{
  gprof_protobuf_add_varint (message, field << 3 | 2);
  gprof_protobuf_add_varint (message, length);
  g_string_append_len (message, bytes, length);
}

/* Moves PART, a message or a packed list, into MESSAGE. */
static inline void
gprof_protobuf_take (GString *message, guint field, GString *part)
{
  gprof_protobuf_add_bytes (message, field, part->str, part->len);
  g_string_truncate (part, 0);
}
