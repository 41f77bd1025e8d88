/* Finds GObject's tables of types, names and signals among its library's variables, by what they hold. */

#include "gprof-gobject.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "libgprof/recorder/gprof-proc.h"
#include "libgprof/recorder/signal/gprof-layout.h"

#define WORD sizeof (uintptr_t)
#define MAX_VARIABLES_SIZE (64 << 10)
#define FLAG_INSTANTIATABLE 2
#define OBJECT_CLASS_SIZE (17 * WORD)
#define OBJECT_SIZE (3 * WORD)

/* From a library's dynamic section to its end. */
typedef struct
{
  uintptr_t base;
  uintptr_t start;
  uintptr_t end;
} Variables;

size_t gprof_type_node_offset;

static _Alignas(uintptr_t) uint8_t window[2 * GPROF_PAGE];
static GprofMemory memory = { .buffer = window };
static Variables glib, gobject;
static GprofTypeNode object_node, interface_node;
/* The addresses of GLib's variables. Neither library can be unloaded. */
static uintptr_t fundamentals, quarks, signals;

const GprofMemory *
gprof_gobject_begin (void)
{
  memory.fd = gprof_proc_open ("/proc/self/mem");
  return memory.fd >= 0 ? &memory : NULL;
}

void
gprof_gobject_end (void)
{
  gprof_proc_close (memory.fd);
}

bool
gprof_gobject_read (uintptr_t address, void *out, size_t size)
{
  return address >= GPROF_PAGE && gprof_memory_copy (&memory, out, address, size);
}

uintptr_t
gprof_gobject_read_word (uintptr_t address)
{
  uintptr_t word;

  return gprof_gobject_read (address, &word, sizeof word) ? word : 0;
}

/* Reads what is there of SIZE bytes, as text may lie at the end of a mapping. */
static bool
read_text (uintptr_t address, char *text, size_t size)
{
  memset (text, 1, size);
  gprof_gobject_read (address, text, size);
  return *text != '\0' && memchr (text, '\0', size) != NULL;
}

bool
gprof_gobject_read_name (uintptr_t address, char name[GPROF_TYPE_NAME_SIZE])
{
  return read_text (address, name, GPROF_TYPE_NAME_SIZE);
}

/* dl_iterate_phdr() would wait for the loader's lock. */
static void
find_libraries (void)
{
  struct link_map link = { .l_next = _r_debug.r_map };
  struct dl_find_object object;
  char path[1024];

  for (unsigned i = 0; i < GPROF_MAX_MODULES && (glib.end == 0 || gobject.end == 0) &&
                       gprof_gobject_read ((uintptr_t) link.l_next, &link, sizeof link);
       i++)
    {
      Variables *found = !read_text ((uintptr_t) link.l_name, path, sizeof path) ? NULL
                         : strstr (path, "/libglib-2.0.so") != NULL              ? &glib
                         : strstr (path, "/libgobject-2.0.so") != NULL           ? &gobject
                                                                                 : NULL;

      if (found != NULL && _dl_find_object (link.l_ld, &object) == 0)
        *found = (Variables){ (uintptr_t) object.dlfo_map_start, (uintptr_t) link.l_ld,
                              (uintptr_t) object.dlfo_map_end };
    }
}

/* Returns the address of the first variable that points out of its library, and passes TEST. */
static uintptr_t
find_variable (const Variables *library, bool (*test) (uintptr_t value))
{
  uintptr_t value;

  memory.span = 0;
  /* Backwards, as they are in .bss. */
  for (uintptr_t address = (library->end & -WORD) - WORD;
       address >= library->start && library->end - address < MAX_VARIABLES_SIZE; address -= WORD)
    if (gprof_memory_read (&memory, address, &value) && value >= GPROF_PAGE && value % WORD == 0 &&
        (value < library->base || value >= library->end) && test (value))
      return address;
  return 0;
}

bool
gprof_gobject_read_node (uintptr_t address, GprofTypeNode *node)
{
  return gprof_gobject_read (address + gprof_type_node_offset, node, sizeof *node);
}

bool
gprof_gobject_is_instantiatable (uintptr_t fundamental_node)
{
  return (gprof_gobject_read_word (fundamental_node - WORD) & FLAG_INSTANTIATABLE) != 0;
}

static bool
is_object_node_at (uintptr_t address, size_t offset)
{
  GprofTypeData data;

  gprof_type_node_offset = offset;
  return gprof_gobject_read_node (address, &object_node) && object_node.type == GPROF_GTYPE_OBJECT &&
         object_node.parent == 0 && object_node.plugin == 0 && gprof_gobject_is_instantiatable (address) &&
         gprof_gobject_read (object_node.data, &data, sizeof data) && data.size == OBJECT_CLASS_SIZE &&
         data.instance_size == OBJECT_SIZE;
}

static bool
is_object_node (uintptr_t address)
{
  return is_object_node_at (address, 0) || is_object_node_at (address, WORD);
}

static bool
read_quark (uintptr_t table, uint32_t quark, char name[GPROF_TYPE_NAME_SIZE])
{
  return gprof_gobject_read_name (gprof_gobject_read_word (table + quark * WORD), name);
}

static bool
is_quark_table (uintptr_t address)
{
  char name[GPROF_TYPE_NAME_SIZE];

  return read_quark (address, object_node.name, name) && strcmp (name, "GObject") == 0 &&
         read_quark (address, interface_node.name, name) && strcmp (name, "GInterface") == 0;
}

static uintptr_t
get_fundamental_offset (uintptr_t type)
{
  return (type >> GPROF_FUNDAMENTAL_SHIFT) * WORD;
}

GprofGObjectState
gprof_gobject_find (void)
{
  find_libraries ();
  if (glib.end == 0 || gobject.end == 0)
    return GPROF_GOBJECT_ABSENT;

  uintptr_t object = find_variable (&gobject, is_object_node);
  fundamentals = object - get_fundamental_offset (GPROF_GTYPE_OBJECT);
  if (object == 0 ||
      !gprof_gobject_read_node (
          gprof_gobject_read_word (fundamentals + get_fundamental_offset (GPROF_GTYPE_INTERFACE)),
          &interface_node) ||
      interface_node.type != GPROF_GTYPE_INTERFACE)
    return GPROF_GOBJECT_UNKNOWN;
  quarks = find_variable (&glib, is_quark_table);
  return quarks != 0 ? GPROF_GOBJECT_FOUND : GPROF_GOBJECT_UNKNOWN;
}

bool
gprof_gobject_read_fundamentals (uintptr_t nodes[GPROF_N_FUNDAMENTALS])
{
  return gprof_gobject_read (fundamentals, nodes, GPROF_N_FUNDAMENTALS * WORD);
}

bool
gprof_gobject_read_type_name (const GprofTypeNode *node, char name[GPROF_TYPE_NAME_SIZE])
{
  /* GLib never frees a table of quarks that it has outgrown. */
  return read_quark (gprof_gobject_read_word (quarks), node->name, name);
}

static uintptr_t
read_signal_in (uintptr_t table, uint32_t id, GprofSignalNode *node)
{
  uintptr_t address = gprof_gobject_read_word (table + id * WORD);

  return gprof_gobject_read (address, node, sizeof *node) && node->id == id ? address : 0;
}

/* GObject::notify is the first signal, unless an interface was initialized before any object's class. */
static bool
is_signal_table (uintptr_t address)
{
  char name[GPROF_TYPE_NAME_SIZE];
  GprofSignalNode node;

  for (uint32_t id = 1; read_signal_in (address, id, &node) != 0; id++)
    if (node.type == GPROF_GTYPE_OBJECT)
      return gprof_gobject_read_name (node.name, name) && strcmp (name, "notify") == 0;
  return false;
}

uintptr_t
gprof_gobject_read_signal (uint32_t id, GprofSignalNode *node)
{
  signals = signals ?: find_variable (&gobject, is_signal_table);
  return signals != 0 ? read_signal_in (gprof_gobject_read_word (signals), id, node) : 0;
}
