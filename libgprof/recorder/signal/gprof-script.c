/* Collects a thread's script frames from the probes, and keeps their names in the ring. */

#include "gprof-script.h"

#include "gprof-ring-writer.h"

#define MAX_PROBES 16

static _Atomic GprofScriptReader readers[GPROF_N_SCRIPT_LANGUAGES];
static _Atomic bool has_readers;
static _Atomic GprofScriptRef by_content[32768];

void
gprof_script_set_reader (GprofScriptLanguage language, GprofScriptReader reader)
{
  gprof_release (&readers[language], reader);
  gprof_release (&has_readers, true);
}

/* Each reader's frames are in order already, so this moves some only if two languages call each other. */
static void
sort_by_anchor (GprofScriptFrame *frames, uint32_t depth)
{
  for (uint32_t i = 1; i < depth; i++)
    for (uint32_t j = i; j > 0 && frames[j - 1].anchor > frames[j].anchor; j--)
      {
        GprofScriptFrame inner = frames[j];

        frames[j] = frames[j - 1];
        frames[j - 1] = inner;
      }
}

uint32_t
gprof_script_read_stack (const GprofWalk *walk)
{
  GprofScriptStack *stack = &walk->cache->scripts;

  if (GPROF_LIKELY (!gprof_load (&has_readers)))
    return 0;

  stack->depth = stack->n_spans = 0;
  memset (stack->readable_pages, 0, sizeof stack->readable_pages);
  for (unsigned i = 0; i < GPROF_N_SCRIPT_LANGUAGES; i++)
    {
      GprofScriptReader reader = gprof_acquire (&readers[i]);

      if (reader != NULL)
        reader (walk, stack, stack->scratch[i]);
    }
  sort_by_anchor (stack->frames, stack->depth);
  return stack->depth;
}

void
gprof_script_count_losses (const GprofRawFrame *frames, uint32_t depth)
{
  bool is_missing = false, is_unnamed = false;

  if (GPROF_LIKELY (!gprof_load (&has_readers)))
    return;

  for (uint32_t i = 0; i < depth; i++)
    {
      is_missing |= frames[i] == GPROF_FRAME_SCRIPT_MISSING;
      is_unnamed |= frames[i] == GPROF_FRAME_SCRIPT_UNNAMED;
    }
  if (is_missing)
    gprof_ring_count_loss (gprof_ring, GPROF_LOSS_SCRIPT_FRAMES, 1, 0);
  if (is_unnamed)
    gprof_ring_count_loss (gprof_ring, GPROF_LOSS_SCRIPT_NAMES_FULL, 1, 0);
}

/* Asks the kernel about a page once in each walk. */
static bool
is_readable (const GprofWalk *walk, uintptr_t address)
{
  GprofScriptStack *stack = &walk->cache->scripts;
  uintptr_t page = address / GPROF_PAGE;
  uintptr_t *known = &stack->readable_pages[page % GPROF_LENGTH (stack->readable_pages)];
  uint8_t byte;

  if (page == 0 || (*known != page && !gprof_memory_copy (&walk->memory, &byte, address, 1)))
    return false;
  *known = page;
  return true;
}

bool
gprof_script_copy (const GprofWalk *walk, void *out, uintptr_t address, size_t length)
{
  if (length == 0)
    return true;
  return (walk->memory.buffer != NULL ||
          (is_readable (walk, address) && is_readable (walk, address + length - 1))) &&
         gprof_memory_copy_trusted (&walk->memory, out, address, length);
}

/* The table begins as zeros and is never reused, so each entry is followed by a NUL. */
static GprofScriptRef
append (const void *bytes, size_t length)
{
  uint32_t size = (length + GPROF_SCRIPT_ALIGNMENT) & -GPROF_SCRIPT_ALIGNMENT;
  uint32_t offset = gprof_load (&gprof_ring->header.scripts_used);

  do
    if (offset + size > GPROF_SCRIPTS_SIZE)
      return 0;
  while (!atomic_compare_exchange_weak (&gprof_ring->header.scripts_used, &offset, offset + size));

  memcpy (gprof_ring->scripts + offset, bytes, length);
  return offset / GPROF_SCRIPT_ALIGNMENT;
}

/* Two threads may both append one entry. That wastes a few bytes, and needs no lock. */
static GprofScriptRef
keep (const void *bytes, size_t length)
{
  uint64_t hash = gprof_hash_bytes (bytes, length, 0) * UINT64_C (0x9e3779b97f4a7c15) >> 40;
  _Atomic GprofScriptRef *slot = NULL;

  for (unsigned probe = 0; probe < MAX_PROBES; probe++)
    {
      slot = &by_content[(hash + probe) % GPROF_LENGTH (by_content)];

      size_t offset = (size_t) gprof_acquire (slot) * GPROF_SCRIPT_ALIGNMENT;
      if (offset == 0)
        break;
      if (offset + length < GPROF_SCRIPTS_SIZE && memcmp (gprof_ring->scripts + offset, bytes, length) == 0 &&
          gprof_ring->scripts[offset + length] == '\0')
        return offset / GPROF_SCRIPT_ALIGNMENT;
    }

  GprofScriptRef added = append (bytes, length);
  if (added != 0)
    gprof_release (slot, added);
  return added;
}

GprofScriptRef
gprof_script_keep_text (const char *text, size_t length)
{
  return keep (text, length);
}

void
gprof_script_count_cut_text (void)
{
  gprof_ring_count_loss (gprof_ring, GPROF_LOSS_TEXT_CUT, 1, 0);
}

GprofRawFrame
gprof_script_make_frame (GprofScriptRef name, GprofScriptRef file, uint32_t first_line, uint32_t line)
{
  GprofScriptPlace place;

  /* Its bytes are hashed and compared. */
  memset (&place, 0, sizeof place);
  place.name = name;
  place.file = file;
  place.first_line = first_line;
  place.line = line;

  GprofScriptRef reference = name != 0 && file != 0 ? keep (&place, sizeof place) : 0;

  return reference != 0 ? gprof_raw_frame (GPROF_FRAME_SCRIPT, reference) : GPROF_FRAME_SCRIPT_UNNAMED;
}
