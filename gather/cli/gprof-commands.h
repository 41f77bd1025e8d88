#pragma once

#include "gprof-cli.h"

/* Each is defined in the file of its name, and listed in gprofctl.c. */
