/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The value of --listen. */

#pragma once

#include <gio/gio.h>

typedef struct
{
  GInetAddress *address; /* owned; NULL for loopback, in both families */
  guint16 port;
} SpwListenAddress;

gboolean spw_listen_address_parse (SpwListenAddress *self, const char *text, GError **error);
