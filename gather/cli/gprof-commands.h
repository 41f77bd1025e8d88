#pragma once

#include "gprof-cli.h"

/* Each is defined in the file of its name, and listed in gprofctl.c. */
extern const GprofCommand gprof_command_combine;
extern const GprofCommand gprof_command_convert;
extern const GprofCommand gprof_command_diff;
extern const GprofCommand gprof_command_exporters;
extern const GprofCommand gprof_command_report;
extern const GprofCommand gprof_command_open;
