/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Carries lines in both directions on the main loop. It never waits for a descriptor that is
 * non-blocking, and uses no thread. */

#pragma once

#include <gio/gio.h>

/* ::line (const char *) is emitted for each whole line, and ::closed (GError *) once at the end.
 * The error is NULL if the other end has simply gone. */
#define SPW_TYPE_CHANNEL (spw_channel_get_type ())
G_DECLARE_FINAL_TYPE (SpwChannel, spw_channel, SPW, CHANNEL, GObject)

/* Returns: (transfer full) */
SpwChannel *spw_channel_new (int in_fd, int out_fd, gsize max_line_bytes);
void spw_channel_send (SpwChannel *self, GString *message);
gsize spw_channel_get_backlog (SpwChannel *self);
void spw_channel_close (SpwChannel *self);
