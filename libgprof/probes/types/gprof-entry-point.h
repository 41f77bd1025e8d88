#pragma once

#include <stdint.h>

/* The address that the C library's start-up code at ENTRY passes on as that of main, or 0. */
uintptr_t gprof_entry_point_find_main (uintptr_t entry);
