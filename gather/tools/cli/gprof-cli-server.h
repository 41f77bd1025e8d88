#pragma once

#include "gather/tools/fleet/gprof-server-private.h"
#include "gprof-cli.h"

#define GPROF_CLI_DEFAULT_RETRIES 3

/* The options of the commands that speak to a fleet's server, for a GprofServerOptions. */
/* clang-format off */
#define GPROF_CLI_SERVER_ENTRIES(options) \
  { "credentials", 0, 0, G_OPTION_ARG_FILENAME, &(options)->credentials, \
    N_ ("Read USER:PASSWORD for the server from FILE, not from GPROF_FLEET_CREDENTIALS"), N_ ("FILE") }, \
  { "ca-file", 0, 0, G_OPTION_ARG_FILENAME, &(options)->ca_file, \
    N_ ("Trust the certificates in FILE instead of the system’s"), N_ ("FILE") }, \
  { "retries", 0, 0, G_OPTION_ARG_INT, &(options)->retries, \
    N_ ("Try again N times when the server is down or busy; 3 by default"), N_ ("N") }
/* clang-format on */
