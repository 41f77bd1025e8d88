/* Spells the functions and source files in debug information. */

#include "gprof-dwarf-names-private.h"

#include <dwarf.h>

#include "gprof-names-private.h"

#define MAX_REFERENCES 16

struct _GprofDwarfNames
{
  GprofPlaces *places;
  GHashTable *paths;          /* from a line table's spelling, by address */
  GHashTable *indexed_units;  /* those whose declarations are in the next table */
  GHashTable *enclosing_dies; /* from a DIE's address to the namespace, type or function around it */
  GPtrArray *dies;
};

GprofDwarfNames *
gprof_dwarf_names_new (GprofPlaces *places)
{
  GprofDwarfNames *self = g_new0 (GprofDwarfNames, 1);

  self->places = places;
  self->paths = g_hash_table_new (NULL, NULL);
  self->indexed_units = g_hash_table_new (NULL, NULL);
  self->enclosing_dies = g_hash_table_new (NULL, NULL);
  self->dies = g_ptr_array_new_with_free_func (g_free);
  return self;
}

void
gprof_dwarf_names_free (GprofDwarfNames *self)
{
  g_hash_table_unref (self->paths);
  g_hash_table_unref (self->indexed_units);
  g_hash_table_unref (self->enclosing_dies);
  g_ptr_array_unref (self->dies);
  g_free (self);
}

gboolean
gprof_dwarf_unit_is_c (Dwarf_Die *unit)
{
  int language = dwarf_srclang (unit);

  return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
         language == DW_LANG_C11;
}

static Dwarf_Die *
get_unit (Dwarf_CU *cu, Dwarf_Die *unit)
{
  return dwarf_cu_die (cu, unit, NULL, NULL, NULL, NULL, NULL, NULL);
}

/* Not dwarf_decl_file(), which takes file 0 for none: to clang's DWARF 5 it is the unit's own. */
const char *
gprof_dwarf_get_file (Dwarf_Attribute *attribute)
{
  Dwarf_Files *files;
  Dwarf_Word index;
  Dwarf_Die unit;

  if (dwarf_formudata (attribute, &index) != 0 ||
      dwarf_getsrcfiles (get_unit (attribute->cu, &unit), &files, NULL) != 0)
    return NULL;

  const char *file = dwarf_filesrc (files, index, NULL, NULL);
  return g_strcmp0 (file, "???") != 0 ? file : NULL;
}

/* Reproducible builds name no absolute folder; their paths stay relative to the top of the sources. */
static char *
complete_path (const char *file, const char *folder)
{
  gboolean is_complete = g_path_is_absolute (file) || folder == NULL ||
                         (g_str_has_prefix (file, folder) && file[strlen (folder)] == '/');
  g_autofree char *joined = is_complete ? g_strdup (file) : g_build_filename (folder, file, NULL);
  g_autofree char *canonical = g_canonicalize_filename (joined, "/");

  return g_strdup (canonical + !g_path_is_absolute (joined));
}

const char *
gprof_dwarf_names_get_path (GprofDwarfNames *self, Dwarf_CU *cu, const char *file)
{
  const char *path = g_hash_table_lookup (self->paths, file);
  Dwarf_Attribute attribute;
  Dwarf_Die unit;

  if (file == NULL || path != NULL)
    return path;

  const char *folder = dwarf_formstring (dwarf_attr (get_unit (cu, &unit), DW_AT_comp_dir, &attribute));
  path = gprof_places_take_string (self->places, complete_path (file, folder));
  g_hash_table_insert (self->paths, (gpointer) file, (gpointer) path);
  return path;
}

static void
index_children (GprofDwarfNames *self, Dwarf_Die *parent, Dwarf_Die *enclosing, guint depth)
{
  Dwarf_Die die;

  if (depth > GPROF_DWARF_MAX_DEPTH)
    return;

  for (int status = dwarf_child (parent, &die); status == 0; status = dwarf_siblingof (&die, &die))
    switch (dwarf_tag (&die))
      {
      case DW_TAG_lexical_block:
        index_children (self, &die, enclosing, depth + 1);
        break;
      case DW_TAG_namespace:
      case DW_TAG_module:
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_union_type:
      case DW_TAG_subprogram:
        if (enclosing != NULL)
          g_hash_table_insert (self->enclosing_dies, die.addr, enclosing);
        g_ptr_array_add (self->dies, g_memdup2 (&die, sizeof die));
        index_children (self, &die, g_ptr_array_index (self->dies, self->dies->len - 1), depth + 1);
        break;
      default:
        break;
      }
}

/* What encloses DIE's declaration. A DIE does not know its parent, so its whole unit is indexed, once. */
static Dwarf_Die *
find_enclosing (GprofDwarfNames *self, Dwarf_Die *die)
{
  Dwarf_Die declaration = *die, unit;
  Dwarf_Attribute link;

  for (guint i = 0; i < MAX_REFERENCES && (dwarf_attr (&declaration, DW_AT_abstract_origin, &link) != NULL ||
                                           dwarf_attr (&declaration, DW_AT_specification, &link) != NULL);
       i++)
    if (dwarf_formref_die (&link, &declaration) == NULL)
      return NULL;

  if (get_unit (declaration.cu, &unit) == NULL || gprof_dwarf_unit_is_c (&unit))
    return NULL;
  if (g_hash_table_add (self->indexed_units, declaration.cu))
    index_children (self, &unit, NULL, 0);
  return g_hash_table_lookup (self->enclosing_dies, declaration.addr);
}

/* gcc gives no linkage name to C++ functions that other files cannot call. This spells what demangling one
 * would. */
static char *
qualify_name (GprofDwarfNames *self, Dwarf_Die *die, const char *name)
{
  GString *qualified = g_string_new (name);

  for (guint i = 0; i < MAX_REFERENCES && (die = find_enclosing (self, die)) != NULL; i++)
    {
      const char *unnamed = dwarf_tag (die) == DW_TAG_namespace               ? "(anonymous namespace)"
                            : g_str_has_prefix (qualified->str, "operator()") ? "{lambda}"
                                                                              : "{unnamed type}";

      g_string_prepend (qualified, "::");
      g_string_prepend (qualified, dwarf_diename (die) ?: unnamed);
    }
  return g_string_free (qualified, FALSE);
}

void
gprof_dwarf_names_describe (GprofDwarfNames *self, Dwarf_Die *die, GprofScope *scope)
{
  Dwarf_Attribute attribute;
  const char *name = dwarf_diename (die);
  const char *linkage_name =
      dwarf_formstring (dwarf_attr_integrate (die, DW_AT_linkage_name, &attribute)
                            ?: dwarf_attr_integrate (die, DW_AT_MIPS_linkage_name, &attribute));

  /* gcc names an OpenMP region after the linker's name for its function. */
  if (linkage_name == NULL && name != NULL && gprof_name_is_mangled (name))
    linkage_name = name;

  /* In C a linkage name is an internal alias, such as __GI___libc_read. */
  scope->lacks_linkage_name = linkage_name == NULL || !gprof_name_is_mangled (linkage_name);
  if (!scope->lacks_linkage_name)
    scope->name = gprof_places_take_string (self->places, gprof_name_clean (linkage_name));
  else if (name == NULL)
    scope->name = gprof_places_take_string (self->places, g_strdup (linkage_name));
  else
    scope->name = gprof_places_take_string (self->places, dwarf_hasattr_integrate (die, DW_AT_external)
                                                              ? g_strdup (name)
                                                              : qualify_name (self, die, name));

  /* gcc places only a lambda's class. */
  if (!dwarf_hasattr_integrate (die, DW_AT_decl_file) && g_str_has_prefix (name ?: "", "operator()"))
    die = find_enclosing (self, die) ?: die;
  if (dwarf_attr_integrate (die, DW_AT_decl_file, &attribute) != NULL)
    scope->file = gprof_dwarf_names_get_path (self, attribute.cu, gprof_dwarf_get_file (&attribute));
  scope->line = gprof_dwarf_get_number (dwarf_attr_integrate (die, DW_AT_decl_line, &attribute));
}
