#pragma once

#include "gprof-elf-private.h"

/* The functions in the symbol tables of one library's files, by link-time address. */
typedef struct _GprofSymbolTable GprofSymbolTable;

typedef struct
{
  guint64 address;
  guint64 size;
  const char *name; /* as the linker knows it; the file owns it */
  guint32 source;   /* numbers the source file of a static function; else 0 */
  guint8 binding;
} GprofElfSymbol;

GprofSymbolTable *gprof_symbol_table_new (void);
void gprof_symbol_table_free (GprofSymbolTable *self);

/* Adds FILE's table of TYPE, SHT_SYMTAB or SHT_DYNSYM, and returns whether it had any function. Add all
 * before the first look-up. */
gboolean gprof_symbol_table_add (GprofSymbolTable *self, GprofElf *file, guint type);

/* The best name for the code that covers ADDRESS. A symbol without a size covers only its own address. */
const GprofElfSymbol *gprof_symbol_table_lookup (GprofSymbolTable *self, guint64 address);

/* The function that SYMBOL is a piece of, or SYMBOL. All pieces of one function give the same. */
const GprofElfSymbol *gprof_symbol_table_get_whole (GprofSymbolTable *self, const GprofElfSymbol *symbol);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofSymbolTable, gprof_symbol_table_free)
