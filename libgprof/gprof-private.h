#pragma once

/* Exports a gprof_private_* function to gprofctl and the tests. It is in no installed header and carries
 * no promise. */
#define GPROF_PRIVATE __attribute__ ((visibility ("default"))) extern
