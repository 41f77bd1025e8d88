#pragma once

/* Hands the ring to the processes that collect this one. Each listens on an abstract Unix socket, which a
 * variable names. The ring is sent once; after that they need nothing of us, even when we die. */

#include <sys/socket.h>
#include <sys/un.h>

#include "gprof-recorder.h"

#define GPROF_RECORD_VARIABLE "GPROF_GATHERER"          /* gprofctl record */
#define GPROF_FOLLOW_VARIABLE "GPROF_ANCESTOR"          /* an application that follows its children */
#define GPROF_SHUTDOWN_VARIABLE "GPROF_FIRST_PROCESS"   /* whoever writes the shutdown profile */
#define GPROF_ONLY_CHILD_VARIABLE "GPROF_ONLY_CHILD_OF" /* a pid; other processes do not record */

typedef enum
{
  GPROF_HANDOFF_RING,    /* with the descriptor */
  GPROF_HANDOFF_FAILURE, /* the text says why there is none */
  GPROF_HANDOFF_FINISH,  /* the sender is exiting, and waits for the connection to close */
} GprofHandoffKind;

/* Unlike the ring's layout this never changes, so that a ring of another version can be reported. */
typedef struct
{
  uint32_t kind;
  char text[252];
} GprofHandoffMessage;

GPROF_RECORDER_API bool gprof_handoff_is_wanted (void);
/* Whether this is a child of a program that is recorded without its children. */
bool gprof_handoff_is_left_out (void);

/* Sends FD, or else FAILURE, to every collector. One that is gone or stuck is passed over. */
void gprof_handoff_send (int fd, GprofFailure failure);

/* Returns a connection on which MESSAGE has been sent, or -1. */
int gprof_handoff_send_to (const char *name, const GprofHandoffMessage *message, int fd);

/* Returns 1 with a message, whose text ends in NUL, and its descriptor or -1; 0 for anything else; -1 on
 * error. */
GPROF_RECORDER_API int gprof_handoff_receive (int connection, GprofHandoffMessage *message, int *fd);

/* Returns a listening socket and its new name, which begins with this process's id; or -1. */
GPROF_RECORDER_API int gprof_handoff_listen (char name[64]);

/* GPROF_STARTUP has this value under an application that follows its children. They record if its recording
 * flag is there: a socket that exists only while it records. */
#define GPROF_STARTUP_WITH_ANCESTOR "with-ancestor"
GPROF_RECORDER_API int gprof_handoff_open_recording_flag (const char *name);
bool gprof_handoff_has_recording_flag (void);

/* The pid at the other end, or -1 if that is another user's process. It is 0 outside our pid namespace. */
GPROF_RECORDER_API pid_t gprof_handoff_check_peer (int socket);
