/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The file beside a store that tells whether it is being written, and how its last writer has left.
 * It elects nobody. The watcher is the writer, and takes the file away from any earlier one. */

#pragma once

#include <gio/gio.h>

/* Returns: (transfer full): a descriptor, or -1. */
int spw_store_lock_take (const char *store_path, GError **error);
void spw_store_lock_release (int fd);

gboolean spw_store_is_kept (const char *store_path);
gboolean spw_store_was_left_cleanly (const char *store_path);
