#pragma once

/* The ring's memory, as a writer and a reader in another process agree on it: the tables of GprofRing, and
 * from GPROF_RING_TABLES_SIZE the chunks' data, which gprof-heap-layout.h may follow. It holds offsets and
 * never pointers. The tables only grow, so recycling a chunk takes nothing that another needs. Any change
 * here needs a new GPROF_RING_VERSION. */

#include "gprof-base.h"

#define GPROF_RING_MAGIC UINT64_C (0x676e6952666f7250)
#define GPROF_RING_VERSION 2

#define GPROF_MAX_CHUNKS 1024
#define GPROF_MAX_LANES 64
#define GPROF_MAX_THREADS 2048
#define GPROF_MAX_LOOPS 16
#define GPROF_MAX_SUMS 32
#define GPROF_MAX_MODULES 4096
#define GPROF_MAX_PROBES 16
#define GPROF_MAX_RETURNS 32768
#define GPROF_MAX_INTERVAL_NAMES 8192
#define GPROF_MAX_LEARNED_TYPES 4096
#define GPROF_MAX_LEARNED_FUNCTIONS 16384
#define GPROF_STRINGS_SIZE (256 * 1024)
#define GPROF_STRING_ALIGNMENT 4
#define GPROF_SCRIPTS_SIZE (512 * 1024)
#define GPROF_SCRIPT_ALIGNMENT 8
#define GPROF_HISTORY_LENGTH 256
#define GPROF_HISTORY_COUNTERS 16
#define GPROF_FINGERPRINT_SIZE 512
#define GPROF_SOURCE_NAME_SIZE 260 /* a name that was cut, with its ellipsis */

/* A string's offset in the table, in units of its alignment. Zero says that the table has not got it. */
typedef uint16_t GprofStringRef;
/* Likewise for the table of scripts, which holds texts and places. */
typedef uint16_t GprofScriptRef;

typedef struct
{
  GprofScriptRef name;
  GprofScriptRef file;
  uint32_t first_line;
  uint32_t line;
} GprofScriptPlace;

typedef enum
{
  GPROF_LOSS_RECYCLED,
  GPROF_LOSS_TOO_LARGE,
  GPROF_LOSS_WRITERS_BUSY,
  GPROF_LOSS_NOT_FINITE,
  GPROF_LOSS_STACK_TOO_DEEP,
  GPROF_LOSS_STACK_INCOMPLETE,
  GPROF_LOSS_UNWINDER_BUSY,
  GPROF_LOSS_MISSED_TICKS,
  GPROF_LOSS_TEXT_CUT,
  GPROF_LOSS_LABELS,
  GPROF_LOSS_NAMES_FULL,
  GPROF_LOSS_MODULES_FULL,
  GPROF_LOSS_HISTORY_FULL,
  GPROF_LOSS_SCRIPT_FRAMES,
  GPROF_LOSS_SCRIPT_NAMES_FULL,
  /* Only a reader counts these. */
  GPROF_LOSS_OVERTAKEN,
  GPROF_LOSS_DAMAGED,
  GPROF_LOSS_TORN,
  GPROF_LOSS_NO_MEMORY,
  GPROF_LOSS_LEARNED_FULL,
  GPROF_N_LOSSES,
} GprofLoss;

typedef enum
{
  GPROF_WARNING_NO_PROC,
  GPROF_WARNING_NOT_DUMPABLE,
  GPROF_WARNING_SIGNAL_TAKEN,
  GPROF_WARNING_NO_WATCHER,
  GPROF_WARNING_SMALLER_RING,
  GPROF_WARNING_GTK_MARKS_FULL,
  GPROF_WARNING_NO_GTK_MARKS,
  GPROF_WARNING_THREADS_FULL,
  GPROF_WARNING_FEW_TIMERS,
  GPROF_WARNING_UNKNOWN_INTERPRETER,
  GPROF_N_WARNINGS,
} GprofWarning;

typedef enum
{
  GPROF_TICK_AUTO,
  GPROF_TICK_PERF,
  GPROF_TICK_TIMER,
} GprofTickSource;

typedef enum
{
  GPROF_MODE_FULL,
  GPROF_MODE_STALLS,
} GprofMode;

typedef enum
{
  GPROF_PROBE_STATE_OFF,
  GPROF_PROBE_STATE_ON,
  GPROF_PROBE_STATE_UNAVAILABLE,
} GprofProbeState;

typedef enum
{
  GPROF_MEMORY_CHUNKS,
  GPROF_MEMORY_TABLES,
  GPROF_MEMORY_RULES,
  GPROF_MEMORY_THREADS,
  GPROF_MEMORY_STRINGS,
  GPROF_MEMORY_HEAP_TABLES,
  GPROF_MEMORY_HEAP_INDEX,
  GPROF_N_MEMORY_PARTS,
} GprofMemoryPart;

typedef struct
{
  _Atomic uint64_t count;
  _Atomic uint64_t bytes;
} GprofLossCount;

typedef struct
{
  _Alignas(64) _Atomic uint64_t count;
  _Atomic uint64_t total;
  _Atomic uint64_t min;
  _Atomic uint64_t max;
} GprofTickCost;

/* Times are nanoseconds on the monotonic clock. */
typedef struct
{
  uint64_t magic;
  uint32_t version;
  uint32_t chunk_size;
  uint32_t n_chunks;

  int32_t pid;
  int32_t parent_pid;
  _Atomic uint16_t tick_source;
  GprofStringRef executable;
  uint64_t pid_namespace;
  uint64_t birth_ticks; /* with the two above, tells this process from any other */

  _Atomic int64_t interval;
  _Atomic int64_t stall_threshold;
  _Atomic int64_t start_time;
  int64_t exec_time;         /* zero unless recording began with the program */
  int64_t cpu_before_start;  /* the main thread's, likewise */
  _Atomic int64_t own_cpu;   /* what the profiler's threads have used since the start */
  _Atomic int64_t suspended; /* the machine's total, at the start or the latest marker of a suspend */
  _Atomic int64_t stop_time;
  _Atomic int64_t pause_time;
  _Atomic int64_t startup_end;
  _Atomic uint32_t mode;
  _Atomic int64_t full_since;  /* every thread has been sampled since then; zero while that is not so */
  _Atomic int64_t last_round;  /* the watcher's latest over all threads, */
  _Atomic int64_t round_delay; /* and how long it may sleep after that */
  _Atomic int64_t whole_since; /* no record later than this has been recycled */
  _Atomic int32_t exit_status; /* plus one; zero until exit is called */
  _Atomic uint32_t warnings;
  _Atomic GprofStringRef handed_over_to; /* the id of a GApplication that was already running */
  _Atomic uint32_t has_loop;
  _Atomic uint32_t has_drawn;
  _Atomic int64_t learned_until; /* classes made before this are in GprofLearned; zero without that probe */
  _Atomic uint32_t probes[GPROF_MAX_PROBES]; /* the state above the reason's GprofStringRef */

  _Atomic uint32_t stall_sequence; /* odd while the next three change */
  _Atomic uint32_t stall_serial;
  _Atomic int64_t stall_start;
  _Atomic int64_t stall_end;

  _Atomic uint32_t n_threads;
  _Atomic uint32_t used_loops; /* a bit for each entry that ever was */
  _Atomic uint32_t n_modules;
  _Atomic uint32_t n_returns;
  _Atomic uint32_t strings_used;
  _Atomic uint32_t scripts_used;
  _Atomic uint64_t seal_count;
  _Atomic uint64_t memory[GPROF_N_MEMORY_PARTS]; /* bytes in use */
  GprofLossCount losses[GPROF_N_LOSSES];
} GprofRingHeader;

typedef enum
{
  GPROF_CHUNK_FREE,
  GPROF_CHUNK_CLAIMED, /* a writer is counting its old records as lost */
  GPROF_CHUNK_OPEN,
  GPROF_CHUNK_SEALED,
} GprofChunkState;

typedef struct
{
  /* The state in the low two bits. Above them, the order of sealing, so the oldest has the lowest status. */
  _Alignas(64) _Atomic uint64_t status;
  _Atomic uint64_t generation; /* rises before old data is overwritten */
  _Atomic uint64_t fill;       /* records in the high half, bytes in the low */
  _Atomic int64_t last_time;
  _Atomic uint32_t touched; /* the most bytes that it ever held when it was sealed or cleared */
} GprofChunk;

#define GPROF_CHUNK_STATE(status) ((GprofChunkState) ((status) &3))

typedef struct
{
  uint64_t identity;
  uint64_t fingerprint; /* a hash of the file's first GPROF_FINGERPRINT_SIZE bytes */
  uint32_t size;
  GprofStringRef path;
  uint8_t build_id_length;
  uint8_t build_id[33];
} GprofModuleEntry;

typedef enum
{
  GPROF_ACTIVITY_RUNNING,
  GPROF_ACTIVITY_RUNNABLE,
  GPROF_ACTIVITY_BLOCKED,
  GPROF_ACTIVITY_IDLE,
  GPROF_ACTIVITY_UNSAMPLED,      /* running, where no tick saw it */
  GPROF_ACTIVITY_UNSAMPLED_WAIT, /* neither running nor idle, while on standby */
} GprofActivity;

typedef enum
{
  GPROF_UNSAMPLED_NOT,
  GPROF_UNSAMPLED_SIGNAL_BLOCKED,
  GPROF_UNSAMPLED_SIGNAL_TAKEN,
  GPROF_UNSAMPLED_NO_TIMER,
  GPROF_UNSAMPLED_OWN_THREAD,
  GPROF_UNSAMPLED_FEW_TIMERS,
} GprofUnsampledReason;

/* Also the body of a GPROF_RECORD_THREAD. */
typedef struct
{
  uint32_t serial; /* zero in a free entry */
  int32_t tid;
  int64_t start;
  int64_t end; /* zero while it lives */
  char name[16];
  uint32_t unsampled;
} GprofThreadInfo;

/* A wait that is still going on stays here, out of the reach of recycling, and becomes one record at its end.
 */
typedef struct
{
  int64_t end;
  int64_t duration; /* zero when there is none */
  int64_t turn_start;
  uint16_t activity;
  uint16_t system_call; /* plus one */
  uint16_t stack_size;
  uint8_t stack[400]; /* frames, root first */
} GprofOpenWait;

/* A turn of the main loop that is past the threshold and has not ended. */
typedef struct
{
  int64_t start; /* zero when there is none */
  uint64_t callback;
  int64_t origin;
  char source[GPROF_SOURCE_NAME_SIZE];
} GprofOpenStall;

typedef enum
{
  GPROF_AWAITED_NOTHING,
  GPROF_AWAITED_MUTEX,
  GPROF_AWAITED_RWLOCK,
  GPROF_AWAITED_GIL,
  GPROF_AWAITED_CONDITION,
  GPROF_AWAITED_JOIN,
  GPROF_AWAITED_LOCK, /* any other wait for a thread */
  GPROF_AWAITED_FILE,
  GPROF_AWAITED_SOCKET,
  GPROF_AWAITED_DBUS,
  GPROF_AWAITED_CHILD,
  GPROF_N_AWAITED,
} GprofAwaitedKind;

/* What a thread waits for. */
typedef struct
{
  uint32_t kind;
  int32_t holder;   /* a thread's id, or zero */
  char name[264];   /* the holder's, or the path, the peer or the command */
  char method[128]; /* of a D-Bus call */
} GprofAwaited;

/* A “Wait” marker that has not ended. */
typedef struct
{
  int64_t start; /* zero when there is none */
  int64_t last_seen;
  int64_t flow;
  GprofAwaited awaited;
} GprofOpenAwait;

typedef struct
{
  _Atomic uint32_t sequence; /* odd while the entry changes */
  GprofThreadInfo info;
  GprofOpenStall stall;
  GprofOpenWait wait;
  GprofOpenAwait await;
} GprofThreadEntry;

/* The latest dispatches of one source and callback, from the start of the first to the end of the last. */
typedef struct
{
  int64_t start;
  int64_t end;
  int64_t time;
  int64_t count;
  uint64_t address; /* the callback's, for the writer */
  uint64_t callback;
  char source[GPROF_SOURCE_NAME_SIZE];
} GprofDispatchSum;

/* A ready source's wait that is past the threshold, as far as it has been seen. */
typedef struct
{
  int64_t start; /* zero when there is none */
  int64_t end;
  int64_t priority;
  uint64_t callback;
  char source[GPROF_SOURCE_NAME_SIZE];
  char waiter[GPROF_SOURCE_NAME_SIZE];
} GprofOpenStarvation;

/* What a thread with a main loop has not yet written as markers. */
typedef struct
{
  _Atomic uint32_t sequence; /* rises by two when the sums are emptied */
  _Atomic uint32_t thread;   /* its serial; zero in a free entry */
  _Atomic uint32_t n_sums;
  GprofOpenStarvation starvation;
  GprofDispatchSum sums[GPROF_MAX_SUMS];
} GprofLoopEntry;

typedef enum
{
  GPROF_HISTORY_ANONYMOUS,
  GPROF_HISTORY_FILE,
  GPROF_HISTORY_SHARED,
  GPROF_HISTORY_DESCRIPTORS,
  GPROF_HISTORY_THREADS,
  GPROF_HISTORY_FIRST_COUNTER,
} GprofHistoryColumn;

typedef struct
{
  int64_t time;
  double values[GPROF_HISTORY_FIRST_COUNTER + GPROF_HISTORY_COUNTERS]; /* NaN where unknown */
} GprofHistoryRow;

typedef struct
{
  _Atomic uint32_t sequence;
  uint32_t length;
  _Atomic uint32_t counters[GPROF_HISTORY_COUNTERS]; /* the unit above the name's GprofStringRef */
  GprofHistoryRow rows[GPROF_HISTORY_LENGTH];
} GprofHistory;

/* Keys and values in turn, each ending in NUL. */
typedef struct
{
  _Atomic uint32_t sequence;
  uint32_t length;
  char text[32 * 1024];
} GprofMetadata;

/* A class or an interface. */
typedef struct
{
  uint16_t name;
  uint16_t parent; /* lower than its own index */
  uint16_t size;   /* of its structure of methods */
} GprofLearnedType;

/* No method lies at these offsets. */
#define GPROF_SLOT_CLASS_INIT 1
#define GPROF_SLOT_INIT 2

/* Without a type, NAME is the function's. With one, it is that of the signal which the function handles. A
 * row without a module only says which signal has its handler in SLOT. */
typedef struct
{
  uint32_t offset;
  uint16_t module;
  uint16_t type;
  uint16_t interface; /* if SLOT is in TYPE's table for one */
  uint16_t slot;      /* in bytes */
  uint16_t name;
} GprofLearnedFunction;

/* What the process knows about its functions. Names are offsets in TEXT, and zero is no name and no type. */
typedef struct
{
  _Atomic uint32_t n_functions;
  _Atomic uint32_t last_type;
  _Atomic uint32_t text_length;
  _Atomic uint32_t n_lost;
  GprofLearnedType types[GPROF_MAX_LEARNED_TYPES];
  GprofLearnedFunction functions[GPROF_MAX_LEARNED_FUNCTIONS];
  char text[UINT16_MAX];
} GprofLearned;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): small parts come first, to share pages */
typedef struct
{
  GprofRingHeader header;
  GprofTickCost tick_costs[GPROF_MAX_LANES];
  char variable_warning[256]; /* about a variable that was ignored */
  uint32_t arguments_length;
  char arguments[4096]; /* each ends in NUL */
  GprofMetadata metadata;
  GprofHistory history;
  GprofChunk chunks[GPROF_MAX_CHUNKS];
  GprofThreadEntry threads[GPROF_MAX_THREADS];
  GprofLoopEntry loops[GPROF_MAX_LOOPS];
  GprofModuleEntry modules[GPROF_MAX_MODULES]; /* from index 1 */
  uint64_t returns[GPROF_MAX_RETURNS];         /* frames, from index 1 */
  /* A hash table, from index 1. Each has a name's GprofStringRef above its category's, or zero. */
  _Atomic uint32_t interval_names[GPROF_MAX_INTERVAL_NAMES];
  GprofLearned learned;
  char strings[GPROF_STRINGS_SIZE];
  char scripts[GPROF_SCRIPTS_SIZE];
} GprofRing;

#define GPROF_RING_TABLES_SIZE ((sizeof (GprofRing) + 0xffff) & ~(size_t) 0xffff)

/* The entries above that have a sequence change between these two calls, and under one writer at a time. */
static inline void
gprof_sequence_begin (_Atomic uint32_t *sequence)
{
  atomic_fetch_add (sequence, 1);
}

static inline void
gprof_sequence_end (_Atomic uint32_t *sequence)
{
  atomic_fetch_add (sequence, 1);
}

static inline uint64_t
gprof_hash_bytes (const void *bytes, size_t length, uint64_t hash)
{
  for (size_t i = 0; i < length; i++)
    hash = (hash ^ ((const uint8_t *) bytes)[i]) * UINT64_C (0x100000001b3) + 1;
  return hash;
}

/* Returns the latest stall's serial number, or 0: also while it is being replaced, so ask again later. */
static inline uint32_t
gprof_ring_read_stall (const GprofRingHeader *header, int64_t *start, int64_t *end)
{
  uint32_t sequence = gprof_acquire (&header->stall_sequence), serial = gprof_acquire (&header->stall_serial);

  *start = gprof_acquire (&header->stall_start);
  *end = gprof_acquire (&header->stall_end);
  return sequence % 2 == 0 && gprof_acquire (&header->stall_sequence) == sequence ? serial : 0;
}
