#pragma once

#include "gprof-profile-types.h"

/* The names that running processes knew for addresses in their libraries. */
typedef struct _GprofLearnedNames GprofLearnedNames;

GprofLearnedNames *gprof_learned_names_new (void);
void gprof_learned_names_free (GprofLearnedNames *self);

/* An address that is given two different names has none. TYPE_NAME may be NULL. */
void gprof_learned_names_add (GprofLearnedNames *self, const GprofLibrary *library, guint64 address,
                              const char *name, const char *type_name);
gboolean gprof_learned_names_lookup (GprofLearnedNames *self, const GprofLibrary *library, guint64 address,
                                     const char **name, const char **type_name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofLearnedNames, gprof_learned_names_free)
