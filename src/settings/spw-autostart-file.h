/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The XDG autostart file, by which a desktop starts the app at login outside a sandbox. */

#pragma once

#include <gio/gio.h>

gboolean spw_autostart_file_is_enabled (void);
gboolean spw_autostart_file_set_enabled (gboolean starts, GError **error);
