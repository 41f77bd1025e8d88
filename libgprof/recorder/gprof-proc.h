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
long gprof_proc_read_status_at (const char *path, char *buffer, size_t size);

/* Copies from this process's memory, which may be gone. Returns whether all of it was there. */
bool gprof_proc_read_memory (void *out, uintptr_t address, size_t size);
/* The same from the process PID, which is this one if it is 0. */
bool gprof_proc_read_memory_of (int32_t pid, void *out, uintptr_t address, size_t size);

/* How long a thread has waited for a CPU in all its life, or 0 where the kernel does not count that. */
int64_t gprof_proc_read_run_delay (int32_t tid);

/* The number after KEY, which includes its leading newline, in a status file; 0 without one. */
uint64_t gprof_proc_find_number (const char *status, const char *key, int base);

/* The id that a status file's thread has in its own pid namespace. */
int32_t gprof_proc_find_inner_id (const char *status);

/* The text from field NUMBER of a stat file, counted as in proc(5); empty without one. */
const char *gprof_proc_find_stat_field (const char *stat, unsigned number);

/* The system call that a thread is blocked in. */
typedef struct
{
  long number;
  uintptr_t arguments[6];
  uintptr_t places[4]; /* the pc, and then return addresses, or zeros */
} GprofBlockedCall;

/* Reads a thread's file “syscall”, and returns false if it is running. Outside a call, the number is
 * negative. */
bool gprof_proc_parse_call (const char *text, GprofBlockedCall *call, uintptr_t *sp);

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
