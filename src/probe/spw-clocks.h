/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Pins a GPU's clocks at their highest, or lets them go. The change outlives the program. */

#pragma once

#include <glib.h>

gboolean spw_clocks_pin (const char *sysroot, const char *id, gboolean pinned, GError **error);
