/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Advisory locks between processes, each on one byte of a file. They go with their descriptor,
 * however the process ends. Unlike with flock(), one can ask about a lock without taking it. */

#pragma once

#include <glib.h>

/* Returns: (transfer full): a descriptor, or -1. */
int spw_lock_open (const char *path, GError **error);
gboolean spw_lock_take (int fd, gint64 byte);
void spw_lock_release (int fd, gint64 byte);
gboolean spw_lock_is_held_by_another (int fd, gint64 byte);
gboolean spw_lock_is_deleted (int fd);
