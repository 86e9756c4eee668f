/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells of several machines: a table with a line for each GPU, or JSON with one for each host. */

#pragma once

#include "cli/hosts/spw-hosts.h"
#include "cli/terminal/spw-screen.h"

void spw_hosts_draw_table (const SpwHosts *self, SpwScreen *screen);
void spw_hosts_print (const SpwHosts *self);
void spw_hosts_print_first (SpwHosts *self);

/* Returns: (transfer full) (nullable) */
char *spw_host_describe_absence (const SpwHost *self);
