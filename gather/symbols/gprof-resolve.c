/* Names one library's addresses from the best of its files. */

#include "gprof-resolve-private.h"

#include "gprof-dwarf-private.h"
#include "gprof-names-private.h"
#include "gprof-plt-private.h"
#include "gprof-unwind-table-private.h"

typedef struct
{
  const GprofLibrary *library;
  GprofPlaces *places;
  guint64 base;
  GprofSymbolTable *symbols;
  GprofUnwindTable unwind_table;
  GprofPlt *plt;
  /* Places come in order, so those of one function follow each other and it is demangled once. */
  const GprofElfSymbol *last_symbol;
  const GprofScope *last_scope;
} Resolver;

static GprofSymbolLevel
read_symbols (GprofSymbolTable *symbols, const GprofLibraryFiles *files)
{
  if ((files->debug != NULL && gprof_symbol_table_add (symbols, files->debug, SHT_SYMTAB)) ||
      (files->binary != NULL && gprof_symbol_table_add (symbols, files->binary, SHT_SYMTAB)))
    return GPROF_SYMBOLS_NAMES;
  if (files->binary == NULL)
    return GPROF_SYMBOLS_NONE;

  /* MiniDebugInfo holds only the functions that are not exported. */
  gprof_symbol_table_add (symbols, files->binary, SHT_DYNSYM);
  return files->mini != NULL && gprof_symbol_table_add (symbols, files->mini, SHT_SYMTAB)
             ? GPROF_SYMBOLS_NAMES
             : GPROF_SYMBOLS_EXPORTED;
}

/* Takes NAME. */
static const GprofScope *
add_bare_scope (Resolver *self, char *name, guint64 discriminator)
{
  const GprofScope scope = { .name = gprof_places_take_string (self->places, name),
                             .discriminator = discriminator };

  return gprof_places_add_scope (self->places, &scope);
}

static void
set_symbol (Resolver *self, GprofPlace *place, const GprofElfSymbol *symbol, const GprofScope *scope)
{
  place->symbol = (GprofSymbol){ scope->name, GPROF_NONE, symbol->address - self->base, symbol->size };
  if (place->scope != NULL)
    return;
  place->scope = scope;
  place->detail = GPROF_DETAIL_NAME;
}

/* Debug information has the name in the source, `__libc_read`, where the symbol has the one that callers
 * use. */
static void
choose_name (GprofScope *function, const GprofElfSymbol *symbol, const char *symbol_name)
{
  if (function->lacks_linkage_name &&
      (gprof_name_is_mangled (symbol->name) ||
       gprof_name_count_underscores (symbol_name) < gprof_name_count_underscores (function->name) ||
       (symbol->binding != STB_LOCAL && *function->name == '_')))
    function->name = symbol_name;
  function->lacks_linkage_name = FALSE;
}

static void
apply_symbol (Resolver *self, GprofPlace *place, const GprofElfSymbol *symbol)
{
  const GprofElfSymbol *whole = gprof_symbol_table_get_whole (self->symbols, symbol);

  if (self->last_scope == NULL || whole != self->last_symbol)
    self->last_scope = add_bare_scope (self, gprof_name_clean (whole->name), whole->address);
  self->last_symbol = whole;

  if (place->scope != NULL)
    choose_name ((GprofScope *) gprof_scope_get_outermost (place->scope), whole, self->last_scope->name);
  set_symbol (self, place, symbol, self->last_scope);
}

static void
apply_stub (Resolver *self, GprofPlace *place, const GprofElfSymbol *stub)
{
  g_autofree char *target = gprof_name_clean (stub->name);

  set_symbol (self, place, stub, add_bare_scope (self, g_strconcat (target, "@plt", NULL), 0));
}

static void
apply_function_start (Resolver *self, GprofPlace *place, guint64 start)
{
  const GprofElfSymbol *symbol = gprof_symbol_table_lookup (self->symbols, start);

  /* Assembly may give a function a name and no size. */
  if (symbol != NULL && symbol->size == 0)
    apply_symbol (self, place, symbol);
  else if (place->scope == NULL)
    {
      place->scope = add_bare_scope (
          self, g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x", self->library->name, start - self->base), 0);
      place->detail = GPROF_DETAIL_FUNCTION_START;
      place->start = start - self->base;
    }
}

static void
resolve_place (Resolver *self, GprofPlace *place)
{
  guint64 address = self->base + place->address;
  const GprofElfSymbol *symbol = gprof_symbol_table_lookup (self->symbols, address);
  GprofElfSymbol stub;
  guint64 start;

  if (self->plt != NULL && gprof_plt_lookup (self->plt, address, &stub))
    apply_stub (self, place, &stub);
  else if (symbol != NULL)
    apply_symbol (self, place, symbol);
  else if (gprof_unwind_table_lookup (&self->unwind_table, address, &start))
    apply_function_start (self, place, start);
}

GprofSymbolLevel
gprof_resolve_places (const GprofLibrary *library, const GprofLibraryFiles *files, GprofPlaces *places,
                      GCancellable *cancellable)
{
  const GprofElf *any_file = files->binary ?: files->debug;

  if (any_file == NULL)
    return GPROF_SYMBOLS_NONE;

  g_autoptr (GprofSymbolTable) symbols = gprof_symbol_table_new ();
  GprofSymbolLevel level = read_symbols (symbols, files);
  if (files->dwarf != NULL && gprof_dwarf_resolve (files->dwarf, files->alt, places, cancellable))
    level = GPROF_SYMBOLS_LINES;

  g_autoptr (GprofPlt) plt = files->binary != NULL ? gprof_plt_new (files->binary, symbols) : NULL;
  Resolver self = { library, places, any_file->base, symbols, .plt = plt };
  if (files->binary != NULL)
    self.unwind_table = gprof_unwind_table_read (files->binary);
  for (guint32 i = 0; i < places->length; i++)
    resolve_place (&self, &places->items[i]);
  return level;
}
