/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Durations and times in the past as people type them: "1h30m", "yesterday 22:00", "2026-12-25". */

#pragma once

#include <glib.h>

gboolean spw_parse_since (const char *text, GDateTime *now, gint64 *time_ms, GError **error);
gboolean spw_parse_until (const char *text,
                          GDateTime *now,
                          gint64 since_ms,
                          gint64 *time_ms,
                          GError **error);
gboolean spw_parse_duration (const char *text, double *seconds);
