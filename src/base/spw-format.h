/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Figures for people, in their locale. An unknown one is a dash. All return a new string. */

#pragma once

#include <glib.h>

#define SPW_DASH "—"

/* Between a number and its unit. */
#define SPW_UNIT_SPACE "\u202f"

char *spw_format_size (gint64 bytes);
char *spw_format_size_of (gint64 part, gint64 whole);
char *spw_format_change (double bytes);
char *spw_format_percent (double percent);
char *spw_format_celsius (double celsius);
char *spw_format_watts (double watts);
char *spw_format_mhz (gint64 mhz);
char *spw_format_rpm (gint64 rpm);
char *spw_format_pcie (double gts, gint64 lanes);
char *spw_format_duration (gint64 seconds);
char *spw_format_estimate (char *figure, gboolean is_estimate);
char *spw_format_load (const double load[3]);
char *spw_format_age (double age_s);
