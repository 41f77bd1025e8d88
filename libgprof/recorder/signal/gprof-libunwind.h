#pragma once

#include <libunwind.h>

/* libunwind's remote interface. It is loaded privately: linked the usual way, it would replace the unwinder
 * that the host's C++ exceptions use. */
typedef struct
{
  unw_addr_space_t space;
  __typeof__ (unw_init_remote) *init_remote;
  __typeof__ (unw_step) *step;
  __typeof__ (unw_get_reg) *get_reg;
  int (*search_unwind_table) (unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                              unw_proc_info_t *procedure, int need_unwind_info, void *data);
} GprofLibunwind;

extern GprofLibunwind gprof_libunwind;
extern unw_accessors_t gprof_unwinder_accessors;
