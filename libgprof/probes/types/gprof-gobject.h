#pragma once

/* Reads GObject's private records as a debugger would. Its functions take locks and allocate, and would have
 * to be called on a thread of the application's, which may be frozen. Every record is checked as it is read.
 */

#include "libgprof/recorder/signal/gprof-memory.h"

#define GPROF_N_FUNDAMENTALS 256
#define GPROF_FUNDAMENTAL_SHIFT 2
#define GPROF_GTYPE_INTERFACE (2 << GPROF_FUNDAMENTAL_SHIFT)
#define GPROF_GTYPE_OBJECT (20 << GPROF_FUNDAMENTAL_SHIFT)
#define GPROF_CLASS_INITIALIZED 5
#define GPROF_TYPE_NAME_SIZE 128

/* TypeNode, which is never freed. Unless a type is fundamental, its GType is the node's address. */
typedef struct
{
  uintptr_t plugin;
  uint32_t n_children;
  uint32_t flags;
  uintptr_t children;
  uintptr_t data; /* only a plugin's is ever freed */
  uint32_t name;
  uintptr_t qdata;
  uintptr_t interfaces; /* an array of GprofInterfaceEntry, after one word */
  uintptr_t prerequisites;
  uintptr_t type;
  uintptr_t parent;
} GprofTypeNode;

/* Where the members above begin in a node. Before GLib 2.84, a reference count precedes them. */
extern size_t gprof_type_node_offset;

/* InstanceData. IFaceData has the size and the default table in the same places. */
typedef struct
{
  uintptr_t value_table;
  uint16_t size;
  int32_t state;
  uintptr_t base_functions[2];
  uintptr_t class_init;
  uintptr_t class_finalize;
  uintptr_t class_data;
  uintptr_t methods;
  uint16_t instance_size;
  uintptr_t instance_init;
} GprofTypeData;

typedef struct
{
  uintptr_t type;
  uintptr_t methods;
  int state;
} GprofInterfaceEntry;

/* SignalNode, which is never freed. */
typedef struct
{
  uint32_t id;
  uintptr_t type;
  uintptr_t name;
  uint32_t flags;
  uintptr_t parameters[2];
  uintptr_t class_closures; /* a count, and then pairs of a type and a closure */
  uintptr_t accumulator;
  uintptr_t marshaller;
} GprofSignalNode;

/* GRealClosure, with the member that a GCClosure adds. A GClosure's address is that of FLAGS. */
typedef struct
{
  uintptr_t meta_marshaller;
  uintptr_t meta_data;
  uintptr_t va_marshallers[2];
  uint32_t flags;
  uintptr_t marshaller;
  uintptr_t data;
  uintptr_t notifiers;
  uintptr_t callback;
} GprofClosure;

typedef enum
{
  GPROF_GOBJECT_ABSENT,
  GPROF_GOBJECT_UNKNOWN, /* its records are not as above, or it is still being initialized */
  GPROF_GOBJECT_FOUND,
} GprofGObjectState;

/* Between these two, all below may be called. They read through /proc, so that nothing can fault. */
const GprofMemory *gprof_gobject_begin (void);
void gprof_gobject_end (void);

bool gprof_gobject_read (uintptr_t address, void *out, size_t size);
/* Zero where it cannot be read. */
uintptr_t gprof_gobject_read_word (uintptr_t address);
/* False also for one that is too long. */
bool gprof_gobject_read_name (uintptr_t address, char name[GPROF_TYPE_NAME_SIZE]);

GprofGObjectState gprof_gobject_find (void);

/* Once it is found. The addresses of the nodes, or zeros. */
bool gprof_gobject_read_fundamentals (uintptr_t nodes[GPROF_N_FUNDAMENTALS]);
bool gprof_gobject_read_node (uintptr_t address, GprofTypeNode *node);
bool gprof_gobject_is_instantiatable (uintptr_t fundamental_node);
bool gprof_gobject_read_type_name (const GprofTypeNode *node, char name[GPROF_TYPE_NAME_SIZE]);
/* Returns the node's address, or 0 past the last signal. */
uintptr_t gprof_gobject_read_signal (uint32_t id, GprofSignalNode *node);
