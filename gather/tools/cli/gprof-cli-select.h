#pragma once

#include "gather/profile/gprof-select-private.h"
#include "gprof-cli.h"

/* The options --during, --range, --thread and --process. Call init, give `entries` to gprof_cli_parse(),
 * call check, and pass `selection` to gprof_select(). */
typedef struct
{
  GprofSelection selection;
  char **ranges;
  GOptionEntry entries[5];
} GprofCliSelect;

void gprof_cli_select_init (GprofCliSelect *self);
gboolean gprof_cli_select_check (GprofCliSelect *self, GError **error);
void gprof_cli_select_clear (GprofCliSelect *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GprofCliSelect, gprof_cli_select_clear)
