/* Finds the lines and inlined calls at addresses, from DWARF. */

#include "gprof-dwarf-private.h"

#include <dwarf.h>

#include "gprof-dwarf-names-private.h"

/* Rather than search the tree for each address, one walk of each unit that holds any hands its functions to
 * the addresses in them. Units are found by their own ranges, since clang writes no .debug_aranges. */
typedef struct
{
  GprofPlaces *places;
  GprofDwarfNames *names;
  guint64 base;
  Dwarf_Die unit;
  /* Whether to look for functions inside those that hold no place. */
  gboolean seeks_nested;
  /* Up to this address, the unit's line table mixes real rows with those of discarded functions. */
  Dwarf_Addr discarded_end;
  GHashTable *vala_functions; /* from the names of those in the unit to their first rows */
} Walk;

/* Steps through the places in a DIE's ranges. */
typedef struct
{
  Dwarf_Die *die;
  ptrdiff_t next_range;
  Dwarf_Addr range_base;
  guint32 next;
  guint32 end;
} PlaceIter;

static GprofPlace *
next_place (Walk *self, PlaceIter *iter)
{
  while (iter->next >= iter->end)
    {
      Dwarf_Addr start, end;

      iter->next_range = dwarf_ranges (iter->die, iter->next_range, &iter->range_base, &start, &end);
      if (iter->next_range <= 0)
        return NULL;
      /* Linkers move discarded functions to 0 or 1, from where they would cover real ones. */
      if (start <= 1)
        self->discarded_end = MAX (self->discarded_end, end);
      if (start <= self->base + 1 || end <= start)
        continue;
      iter->next = gprof_places_find (self->places, start - self->base);
      iter->end = gprof_places_find (self->places, end - self->base);
    }
  return &self->places->items[iter->next++];
}

/* By base name: two units may reach one file by different paths. */
static gboolean
is_same_file (const char *a, const char *b)
{
  return a != NULL && b != NULL && g_str_equal (basename (a), basename (b));
}

/* gcc splits a function and often inlines one part into the other. The call is then placed at the function's
 * own name, which tells it from recursion. */
static gboolean
is_piece_of_caller (Dwarf_Die *die, const GprofScope *scope)
{
  Dwarf_Attribute attribute;

  return scope->name == scope->caller->name && scope->line == scope->caller->line &&
         (scope->call_line == 0 ||
          (scope->call_line == scope->line &&
           gprof_dwarf_get_number (dwarf_attr (die, DW_AT_call_column, &attribute)) ==
               gprof_dwarf_get_number (dwarf_attr_integrate (die, DW_AT_decl_column, &attribute))));
}

/* The index of the first row at or after ADDRESS, leaving out the end of the code before it. */
static gsize
find_row (Dwarf_Lines *rows, gsize n_rows, Dwarf_Addr address)
{
  gsize low = 0, high = n_rows;

  while (low < high)
    {
      gsize middle = low + (high - low) / 2;
      Dwarf_Line *row = dwarf_onesrcline (rows, middle);
      Dwarf_Addr found = 0;
      bool is_end = false;

      dwarf_lineaddr (row, &found);
      dwarf_lineendsequence (row, &is_end);
      if (found < address || (found == address && is_end))
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

/* The first row of DIE's code, in a file that IS_WANTED if that is given. Not dwarf_getsrc_die(), which gives
 * the last row for an address: that of a call inlined there. */
static Dwarf_Line *
find_first_row (Walk *self, Dwarf_Die *die, gboolean (*is_wanted) (const char *file))
{
  Dwarf_Addr base, start, end, address;
  Dwarf_Lines *rows;
  gsize n_rows;

  if (dwarf_ranges (die, 0, &base, &start, &end) <= 0 || start <= self->base + 1 ||
      dwarf_getsrclines (&self->unit, &rows, &n_rows) != 0)
    return NULL;
  for (gsize i = find_row (rows, n_rows, start);
       dwarf_lineaddr (dwarf_onesrcline (rows, i), &address) == 0 && address < end; i++)
    if (is_wanted == NULL || is_wanted (dwarf_linesrc (dwarf_onesrcline (rows, i), NULL, NULL)))
      return dwarf_onesrcline (rows, i);
  return NULL;
}

/* ROW may be NULL. */
static void
locate_at (Walk *self, Dwarf_Line *row, GprofScope *scope)
{
  int line;

  if (dwarf_lineno (row, &line) != 0)
    return;
  scope->file = gprof_dwarf_names_get_path (self->names, self->unit.cu, dwarf_linesrc (row, NULL, NULL));
  scope->line = line;
}

static gboolean
is_vala (const char *file)
{
  return file != NULL && (g_str_has_suffix (file, ".vala") || g_str_has_suffix (file, ".gs"));
}

/* valac declares a function in the C file that it writes, and places only its statements in the source. */
static void
index_vala_functions (Walk *self)
{
  Dwarf_Files *files;
  gsize n_files;
  Dwarf_Die die;

  if (dwarf_getsrcfiles (&self->unit, &files, &n_files) != 0)
    return;
  while (n_files > 0 && !is_vala (dwarf_filesrc (files, n_files - 1, NULL, NULL)))
    n_files--;

  for (int status = dwarf_child (&self->unit, &die); status == 0 && n_files > 0;
       status = dwarf_siblingof (&die, &die))
    {
      const char *name = dwarf_tag (&die) == DW_TAG_subprogram ? dwarf_diename (&die) : NULL;
      Dwarf_Line *row = name != NULL ? find_first_row (self, &die, is_vala) : NULL;

      if (row != NULL)
        g_hash_table_insert (self->vala_functions, (gpointer) name, row);
    }
}

/* Returns NULL for a function without a name. */
static const GprofScope *
make_scope (Walk *self, Dwarf_Die *die, const GprofScope *caller)
{
  GprofScope scope = { .caller = caller };
  Dwarf_Attribute attribute;

  gprof_dwarf_names_describe (self->names, die, &scope);
  if (scope.name == NULL)
    return NULL;

  locate_at (self, g_hash_table_lookup (self->vala_functions, scope.name), &scope);
  /* Of assembly and of functions that the compiler made, only the line table says where they come from. */
  if (caller == NULL && scope.file == NULL)
    locate_at (self, find_first_row (self, die, NULL), &scope);
  if (caller != NULL)
    {
      if (is_same_file (gprof_dwarf_get_file (dwarf_attr (die, DW_AT_call_file, &attribute)), caller->file))
        scope.call_line = gprof_dwarf_get_number (dwarf_attr (die, DW_AT_call_line, &attribute));
      if (is_piece_of_caller (die, &scope))
        return caller;
    }
  return gprof_places_add_scope (self->places, &scope);
}

/* Moves the places in DIE from CALLER into a scope for DIE, which it returns if there were any. */
static const GprofScope *
claim_places (Walk *self, Dwarf_Die *die, const GprofScope *caller)
{
  const GprofScope *scope = NULL;
  PlaceIter iter = { die };

  for (GprofPlace *place; (place = next_place (self, &iter)) != NULL;)
    {
      if (place->scope != caller)
        continue;
      if (scope == NULL && (scope = make_scope (self, die, caller)) == NULL)
        break;
      place->scope = scope;
    }
  return scope;
}

static void
walk_children (Walk *self, Dwarf_Die *parent, const GprofScope *scope, guint depth)
{
  Dwarf_Die die;

  if (depth > GPROF_DWARF_MAX_DEPTH || (depth > 0 && scope == NULL && !self->seeks_nested))
    return;

  for (int status = dwarf_child (parent, &die); status == 0; status = dwarf_siblingof (&die, &die))
    {
      const GprofScope *inlined;

      switch (dwarf_tag (&die))
        {
        case DW_TAG_subprogram:
          walk_children (self, &die, claim_places (self, &die, NULL), depth + 1);
          break;
        case DW_TAG_inlined_subroutine:
          if (scope != NULL && (inlined = claim_places (self, &die, scope)) != NULL)
            walk_children (self, &die, inlined, depth + 1);
          break;
        case DW_TAG_lexical_block:
        case DW_TAG_try_block:
        case DW_TAG_catch_block:
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
          walk_children (self, &die, scope, depth + 1);
          break;
        default:
          break;
        }
    }
}

static void
resolve_unit (Walk *self)
{
  PlaceIter iter = { &self->unit };
  gboolean is_walked = FALSE;

  self->discarded_end = 0;
  self->seeks_nested = !gprof_dwarf_unit_is_c (&self->unit);
  for (GprofPlace *place; (place = next_place (self, &iter)) != NULL;)
    {
      /* Every unit that uses a C++ inline function claims the one copy that the linker kept. */
      if (place->detail == GPROF_DETAIL_SOURCE)
        continue;
      if (!is_walked)
        {
          g_hash_table_remove_all (self->vala_functions);
          index_vala_functions (self);
          walk_children (self, &self->unit, NULL, 0);
        }
      is_walked = TRUE;
      /* In C they are rare enough for a second walk: OpenMP regions, and gcc's nested functions. */
      if (place->scope == NULL && !self->seeks_nested)
        {
          self->seeks_nested = TRUE;
          walk_children (self, &self->unit, NULL, 0);
        }
      if (place->scope == NULL)
        continue;

      Dwarf_Addr address = self->base + place->address;
      Dwarf_Line *row = address >= self->discarded_end ? dwarf_getsrc_die (&self->unit, address) : NULL;
      int line;
      if (dwarf_lineno (row, &line) == 0 &&
          is_same_file (dwarf_linesrc (row, NULL, NULL), place->scope->file))
        place->line = line;
      place->detail = GPROF_DETAIL_SOURCE;
    }
}

/* libdw trusts the last string of a table to end. The bytes are a copy, and ours to change. */
static void
terminate_strings (GprofElf *file, const char *section_name)
{
  GElf_Shdr header;
  Elf_Data *data = elf_getdata (gprof_elf_find_section (file, section_name, &header), NULL);

  if (data != NULL && data->d_buf != NULL && data->d_size > 0)
    ((char *) data->d_buf)[data->d_size - 1] = '\0';
}

/* libdw reads and inflates every section that it knows, and would follow .gnu_debugaltlink to any path, with
 * a blocking open() and mmap(). It passes over a section without content, so our copy of the headers says
 * that of all that we do not need. */
static Dwarf *
begin_dwarf (GprofElf *file)
{
  static const char *const needed[] = { "abbrev", "addr",     "info", "line",        "line_str",
                                        "ranges", "rnglists", "str",  "str_offsets", NULL };
  GElf_Shdr header;

  for (Elf_Scn *section = NULL;
       (section = gprof_elf_next_section_of_type (file, section, SHT_PROGBITS, &header)) != NULL;)
    {
      const char *name = gprof_elf_get_section_name (file, &header);
      const char *kind = strstr (name, "debug_");
      GElf_Chdr compression;

      if (kind != NULL && g_strv_contains (needed, kind + strlen ("debug_")))
        file->n_bytes_read += gelf_getchdr (section, &compression) ? compression.ch_size : header.sh_size;
      else if (kind != NULL || g_str_equal (name, ".gnu_debugaltlink"))
        {
          header.sh_type = SHT_NOBITS;
          gelf_update_shdr (section, &header);
        }
    }

  Dwarf *dwarf = dwarf_begin_elf (file->elf, DWARF_C_READ, NULL);
  terminate_strings (file, ".debug_str");
  terminate_strings (file, ".debug_line_str");
  return dwarf;
}

gboolean
gprof_dwarf_resolve (GprofElf *file, GprofElf *alt, GprofPlaces *places, GCancellable *cancellable)
{
  g_autoptr (GprofDwarfNames) names = gprof_dwarf_names_new (places);
  g_autoptr (GHashTable) vala_functions = g_hash_table_new (g_str_hash, g_str_equal);
  Walk self = { places, names, file->base, .vala_functions = vala_functions };
  Dwarf *dwarf = begin_dwarf (file);
  Dwarf *alt_dwarf = alt != NULL ? begin_dwarf (alt) : NULL;
  gboolean has_units = FALSE;
  guint8 type;

  if (dwarf != NULL && alt_dwarf != NULL)
    dwarf_setalt (dwarf, alt_dwarf);

  for (Dwarf_CU *cu = NULL; !g_cancellable_is_cancelled (cancellable) &&
                            dwarf_get_units (dwarf, cu, &cu, NULL, &type, &self.unit, NULL) == 0;)
    if (type == DW_UT_compile)
      {
        has_units = TRUE;
        resolve_unit (&self);
      }

  dwarf_end (dwarf);
  dwarf_end (alt_dwarf);
  return has_units;
}
