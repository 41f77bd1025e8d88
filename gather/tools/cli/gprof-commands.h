#pragma once

#include "gprof-cli.h"

/* Each is defined in a gprof-command-*.c, and listed in gprofctl.c. */
extern const GprofCommand gprof_command_combine;
extern const GprofCommand gprof_command_convert;
extern const GprofCommand gprof_command_diff;
extern const GprofCommand gprof_command_doctor;
extern const GprofCommand gprof_command_exporters;
extern const GprofCommand gprof_command_record;
extern const GprofCommand gprof_command_report;
extern const GprofCommand gprof_command_triage;
extern const GprofCommand gprof_command_upload;
extern const GprofCommand gprof_command_open;
extern const GprofCommand gprof_command_capture;
extern const GprofCommand gprof_command_list;
extern const GprofCommand gprof_command_status;
extern const GprofCommand gprof_command_start;
extern const GprofCommand gprof_command_stop;
extern const GprofCommand gprof_command_pause;
extern const GprofCommand gprof_command_resume;
extern const GprofCommand gprof_command_memory;
