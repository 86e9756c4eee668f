/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A way to a spillwayctl outside this process: on another machine through ssh, or on a Flatpak's
 * host. */

#pragma once

#include <gio/gio.h>

typedef struct
{
  char *host;    /* NULL for the Flatpak's */
  char *command; /* for the remote shell; it starts spillwayctl there */
} SpwLink;

#define SPW_SOURCE_OF_LINK_PROBLEMS "connection"

gboolean spw_link_check_host (const char *host, GError **error);
GSubprocess *spw_link_spawn (const SpwLink *self, const char *arguments, GError **error);
gboolean spw_link_was_refused (const char *complaint);
char *spw_link_explain (const SpwLink *self, int status, const char *complaint);
void spw_link_act (SpwLink *self, const char *orders, GTask *task);
