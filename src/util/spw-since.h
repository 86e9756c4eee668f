/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A time in the past as people type it: "90m", "2h", "yesterday", "2026-12-25". */

#pragma once

#include <glib.h>

gboolean spw_parse_since (const char *text, GDateTime *now, gint64 *time_ms, GError **error);
