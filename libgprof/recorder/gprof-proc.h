#pragma once

/* Reads /proc with bare system calls, which neither allocate nor act on a thread's cancellation. No
 * descriptor outlives a call, except gprof_proc_open()'s. */

#include "signal/gprof-base.h"

int gprof_proc_open (const char *path);
void gprof_proc_close (int fd);

/* Reads up to SIZE - 1 bytes and adds a NUL. Returns the length, or -1 with errno set. */
long gprof_proc_read (const char *path, char *buffer, size_t size);
long gprof_proc_read_thread (int32_t tid, const char *file, char *buffer, size_t size);
/* The same for a thread's status file, without the user's groups, which can fill any buffer. */
long gprof_proc_read_status (int32_t tid, char *buffer, size_t size);

/* Copies from this process's memory, which may be gone. Returns whether all of it was there. */
bool gprof_proc_read_memory (void *out, uintptr_t address, size_t size);

/* How long a thread has waited for a CPU in all its life, or 0 where the kernel does not count that. */
int64_t gprof_proc_read_run_delay (int32_t tid);

/* The number after KEY, which includes its leading newline, in a status file; 0 without one. */
uint64_t gprof_proc_find_number (const char *status, const char *key, int base);

/* The text from field NUMBER of a stat file, counted as in proc(5); empty without one. */
const char *gprof_proc_find_stat_field (const char *stat, unsigned number);

/* Calls FUNCTION, unless NULL, for each numbered entry of a folder. Returns their count, or -1. */
int gprof_proc_list (const char *path, void (*function) (int32_t number, void *data), void *data);

/* Whether /proc is there, and numbers threads as this process does. */
bool gprof_proc_is_ours (void);

/* How many threads the process has, or 0. */
uint32_t gprof_proc_count_threads (void);

typedef enum
{
  GPROF_SIGNAL_HANDLED,
  GPROF_SIGNAL_BLOCKED,  /* the thread would leave it pending, or take it with sigwait */
  GPROF_SIGNAL_ALL_HELD, /* so are glibc's own, which as a rule only glibc and our handler block, and briefly
                          */
} GprofSignalStatus;

GprofSignalStatus gprof_proc_get_signal_status (int32_t tid, int signal_number);
