/* Follows GObject's tree of types as it grows, and enters each new class's own functions in the ring. */

#include "gprof-type-walk.h"

#include "gprof-gobject.h"
#include "libgprof/recorder/gprof-learned.h"
#include "libgprof/recorder/signal/gprof-clock.h"

#define WORD sizeof (uintptr_t)
#define MAX_TYPES 16384
#define MAX_SIGNALS 8192
#define MAX_METHODS 512
#define MAX_CLOSURES 1024

/* Reads memory that is never freed, without a system call. It only says whether a closer look is due. */
#define PEEK(address, type, member)                                                                          \
  peek ((address) + offsetof (type, member), sizeof (((type *) NULL)->member))
#define PEEK_NODE(type, member) PEEK ((type)->node + gprof_type_node_offset, GprofTypeNode, member)

typedef struct
{
  uintptr_t node;
  uintptr_t methods; /* as they were learned, or 0 */
  uint32_t n_children;
  uint16_t parent;
  uint16_t entry; /* in the ring */
  uint16_t size;
  uint8_t fundamental; /* its number, if it is one */
  bool is_interface;
  bool is_dynamic;
  bool has_news; /* it or a descendant was learned since its signals were */
} Type;

typedef struct
{
  uintptr_t node;
  uint16_t owner;
  uint16_t name; /* in the ring */
} Signal;

static const GprofMemory *memory;
/* From index 1, and each after its parent. */
static Type types[MAX_TYPES];
static uint32_t n_types = 1;
static uint64_t known_fundamentals[GPROF_N_FUNDAMENTALS / 64];
static Signal signals[MAX_SIGNALS];
static uint32_t n_signals = 1;

static __attribute__ ((no_sanitize ("address", "thread"))) uintptr_t
peek (uintptr_t address, size_t size)
{
  return size == WORD ? *(const volatile uintptr_t *) address : *(const volatile uint32_t *) address;
}

static uintptr_t
get_gtype (const Type *type)
{
  return type->fundamental != 0 ? (uintptr_t) type->fundamental << GPROF_FUNDAMENTAL_SHIFT : type->node;
}

static Type *
find_type (uintptr_t gtype)
{
  for (Type *type = types + 1; type < types + n_types; type++)
    if (get_gtype (type) == gtype)
      return type;
  return NULL;
}

/* False if TYPE is not what its node says, as while another thread is registering it. */
static bool
add_type (Type type)
{
  GprofTypeNode node;

  if (!gprof_gobject_read_node (type.node, &node) || node.type != get_gtype (&type) ||
      node.parent != get_gtype (&types[type.parent]) || node.name == 0 || (node.data | node.plugin) == 0)
    return false;

  type.is_dynamic = node.plugin != 0;
  if (n_types < MAX_TYPES)
    types[n_types++] = type;
  else
    gprof_learned_count_loss ();
  return true;
}

static void
find_fundamentals (void)
{
  uintptr_t nodes[GPROF_N_FUNDAMENTALS] = { 0 };

  gprof_gobject_read_fundamentals (nodes);
  for (unsigned i = 1; i < GPROF_N_FUNDAMENTALS; i++)
    {
      Type type = { nodes[i], .fundamental = i };
      uint64_t bit = UINT64_C (1) << i % 64;
      GprofTypeNode node;

      if (nodes[i] == 0 || (known_fundamentals[i / 64] & bit) != 0 ||
          !gprof_gobject_read_node (nodes[i], &node) || node.name == 0)
        continue;
      type.is_interface = get_gtype (&type) == GPROF_GTYPE_INTERFACE;
      if (!(type.is_interface || gprof_gobject_is_instantiatable (nodes[i])) || add_type (type))
        known_fundamentals[i / 64] |= bit;
    }
}

static void
find_children (Type *type)
{
  while (type->n_children < PEEK_NODE (type, n_children))
    {
      uintptr_t child = gprof_gobject_read_word (PEEK_NODE (type, children) + type->n_children * WORD);

      if (!add_type ((Type){ child, .parent = type - types, .is_interface = type->is_interface }))
        return;
      type->n_children++;
    }
}

/* Returns how many words were read: none unless the table begins with GTYPE. */
static size_t
read_methods (uintptr_t address, size_t size, uintptr_t gtype, uintptr_t words[MAX_METHODS])
{
  size_t count = GPROF_MIN (size / WORD, MAX_METHODS);

  return count > 0 && gprof_gobject_read (address, words, count * WORD) && words[0] == gtype ? count : 0;
}

/* Adds the words of a table of OWNER's that are not in the one that it began as a copy of, BASE_OWNER's. */
static void
add_methods (const Type *owner, uintptr_t address, const Type *base_owner, uintptr_t base,
             GprofLearnedFunction row)
{
  uintptr_t words[MAX_METHODS], inherited[MAX_METHODS];
  size_t count = read_methods (address, owner->size, get_gtype (owner), words);
  size_t n_inherited = read_methods (base, base_owner->size, get_gtype (base_owner), inherited);

  if (base != 0 && n_inherited == 0)
    return;
  if (count < owner->size / WORD)
    gprof_learned_count_loss ();
  for (size_t i = owner->is_interface ? 2 : 1; i < count; i++)
    {
      row.slot = i * WORD;
      if (words[i] >= GPROF_PAGE && (i >= n_inherited || words[i] != inherited[i]))
        gprof_learned_add_function (memory, words[i], row);
    }
}

/* Enters TYPE and the methods of its own table, whose address is in DATA. False if it is not ready. */
static bool
learn_table (Type *type, GprofTypeData *data)
{
  const Type *parent = &types[type->is_interface ? 0 : type->parent];
  char name[GPROF_TYPE_NAME_SIZE];
  GprofTypeNode node;

  if (!gprof_gobject_read_node (type->node, &node) ||
      !gprof_gobject_read (node.data, data,
                           type->is_interface ? offsetof (GprofTypeData, instance_size) : sizeof *data) ||
      (!type->is_interface && data->state != GPROF_CLASS_INITIALIZED) ||
      gprof_gobject_read_word (data->methods) != node.type)
    return false;

  /* A plugin's type may come again. */
  if (type->entry == 0 || type->size != data->size)
    {
      bool has_name = gprof_gobject_read_type_name (&node, name) && (parent == types || parent->entry != 0);

      type->entry = has_name ? gprof_learned_add_type (name, parent->entry, data->size) : 0;
      if (!has_name)
        gprof_learned_count_loss ();
    }
  type->size = data->size;
  gprof_learned_recheck_modules ();
  if (type->entry != 0)
    add_methods (type, data->methods, parent, parent->methods, (GprofLearnedFunction){ .type = type->entry });
  type->methods = data->methods;
  for (Type *ancestor = type; ancestor != types; ancestor = &types[ancestor->parent])
    ancestor->has_news = true;
  return true;
}

/* The array's length is kept differently by different GLibs, so it ends at the first entry that is none. */
static bool
read_interface_entry (const Type *type, unsigned index, GprofInterfaceEntry *entry)
{
  uintptr_t array = type != types ? PEEK_NODE (type, interfaces) : 0;

  return array != 0 && gprof_gobject_read (array + WORD + index * sizeof *entry, entry, sizeof *entry) &&
         entry->state == GPROF_CLASS_INITIALIZED && gprof_gobject_read_word (entry->methods) == entry->type;
}

static uintptr_t
find_implementation (const Type *type, uintptr_t interface)
{
  GprofInterfaceEntry entry;

  for (unsigned i = 0; read_interface_entry (type, i, &entry); i++)
    if (entry.type == interface)
      return entry.methods;
  return 0;
}

static void
learn_interfaces (const Type *type)
{
  GprofInterfaceEntry entry;
  GprofTypeData data;

  for (unsigned i = 0; read_interface_entry (type, i, &entry); i++)
    {
      if (gprof_gobject_read_word (entry.methods + WORD) != get_gtype (type))
        continue;

      /* The first type is GInterface, which may have gained this child since the walk passed it. */
      find_children (&types[1]);

      Type *interface = find_type (entry.type);
      if (interface == NULL || !interface->is_interface ||
          ((interface->methods == 0 || interface->is_dynamic) && !learn_table (interface, &data)) ||
          interface->entry == 0)
        continue;
      add_methods (interface, entry.methods, interface,
                   find_implementation (&types[type->parent], entry.type) ?: interface->methods,
                   (GprofLearnedFunction){ .type = type->entry, .interface = interface->entry });
    }
}

/* The address of TYPE's class if that is complete, or 0. */
static uintptr_t
get_class (const Type *type)
{
  uintptr_t address = PEEK_NODE (type, data);
  GprofTypeData data;

  if (!type->is_dynamic)
    return PEEK (address, GprofTypeData, state) == GPROF_CLASS_INITIALIZED
               ? PEEK (address, GprofTypeData, methods)
               : 0;
  return gprof_gobject_read (address, &data, sizeof data) && data.state == GPROF_CLASS_INITIALIZED
             ? data.methods
             : 0;
}

/* Returns whether there was work. */
static bool
learn_class (Type *type)
{
  GprofTypeData data;

  if (type->is_interface || (type->methods != 0 && !type->is_dynamic) || get_class (type) == type->methods)
    return false;

  type->methods = 0;
  if ((type->parent == 0 || types[type->parent].methods != 0) && learn_table (type, &data) &&
      type->entry != 0)
    {
      gprof_learned_add_function (
          memory, data.class_init,
          (GprofLearnedFunction){ .type = type->entry, .slot = GPROF_SLOT_CLASS_INIT });
      gprof_learned_add_function (memory, data.instance_init,
                                  (GprofLearnedFunction){ .type = type->entry, .slot = GPROF_SLOT_INIT });
      learn_interfaces (type);
    }
  return true;
}

static uint16_t
get_signal_name (Signal *signal, const GprofSignalNode *node)
{
  char name[GPROF_TYPE_NAME_SIZE];

  if (signal->name == 0 && gprof_gobject_read_name (node->name, name))
    signal->name = gprof_learned_add_text (name);
  return signal->name;
}

/* A class handler is either in a slot of the class, or a closure, of which a subclass can have its own. */
static void
learn_signal (Signal *signal)
{
  GprofSignalNode node;
  uint32_t count;

  if (!gprof_gobject_read (signal->node, &node, sizeof node) ||
      !gprof_gobject_read (node.class_closures, &count, sizeof count))
    return;

  for (uint32_t i = 0; i < GPROF_MIN (count, MAX_CLOSURES); i++)
    {
      uintptr_t pair[2];
      GprofClosure closure;

      if (!gprof_gobject_read (node.class_closures + WORD + i * sizeof pair, pair, sizeof pair) ||
          !gprof_gobject_read (pair[1] - offsetof (GprofClosure, flags), &closure, sizeof closure))
        return;

      const Type *type = pair[0] != 0 ? find_type (pair[0]) : &types[signal->owner];
      /* A binding's closure has a marshaller of its own, and no callback. */
      if (type == NULL || type->entry == 0 || closure.marshaller != node.marshaller ||
          get_signal_name (signal, &node) == 0)
        continue;

      GprofLearnedFunction row = { .type = type->entry, .name = signal->name };
      gprof_learned_recheck_modules ();
      if (closure.meta_marshaller == 0)
        gprof_learned_add_function (memory, closure.callback, row);
      else if (closure.data == get_gtype (type) && closure.meta_data < type->size)
        {
          row.slot = closure.meta_data;
          gprof_learned_add_row (row);
        }
    }
}

/* Returns whether there was work. */
static bool
visit_signal (uint32_t id)
{
  if (!types[signals[id].owner].has_news)
    return false;
  learn_signal (&signals[id]);
  return true;
}

static bool
find_signal (void)
{
  GprofSignalNode node;
  uintptr_t address = n_signals < MAX_SIGNALS ? gprof_gobject_read_signal (n_signals, &node) : 0;

  if (address == 0 || node.type == 0)
    return false;

  /* An owner that is not known yet was registered during this walk. */
  const Type *owner = find_type (node.type);
  if (owner == NULL && n_types < MAX_TYPES)
    return false;
  signals[n_signals] = (Signal){ address, owner != NULL ? owner - types : 0 };
  if (++n_signals == MAX_SIGNALS)
    gprof_learned_count_loss ();
  return true;
}

bool
gprof_type_walk (const GprofMemory *reader, int64_t deadline)
{
  static uint32_t next_type = 1, next_signal = 1;
  static bool has_news;

  memory = reader;
  if (next_type == 1)
    find_fundamentals ();
  for (; next_signal == 1 && next_type < n_types; next_type++)
    {
      uint32_t n_before = n_types;
      bool has_worked = learn_class (&types[next_type]);

      find_children (&types[next_type]);
      has_news |= has_worked;
      if ((has_worked || n_types != n_before) && gprof_now () > deadline)
        return false;
    }

  while (has_news && (next_signal < n_signals || find_signal ()))
    if (visit_signal (next_signal++) && gprof_now () > deadline)
      return false;

  for (uint32_t i = 1; has_news && i < n_types; i++)
    types[i].has_news = false;
  has_news = false;
  next_type = next_signal = 1;
  return true;
}
