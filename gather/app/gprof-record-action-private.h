#pragma once

#include <gio/gio.h>

/* Adds gprof-record and gprof-redact, unless MAP has actions of those names. */
void gprof_add_record_action (GActionMap *map);
