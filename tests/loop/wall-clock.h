#pragma once

/* Seconds added to the wall clock, for every library in the program. libfaketime would also step the threads'
 * CPU clocks. */
extern _Atomic long wall_clock_offset;
