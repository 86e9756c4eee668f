/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads sysfs and /proc. Whatever is missing, unreadable, empty or garbled is unknown. A NULL
 * @dir counts as missing. Any of these can block on a hung GPU: call them from tasks only. */

#pragma once

#include "base/spw-reading.h"

char *spw_file_path (const char *sysroot, const char *path);
gboolean spw_file_exists (const char *dir, const char *name);
char *spw_file_resolve (const char *path);
GStrv spw_file_list (const char *dir, const char *prefix);
char *spw_file_read_link_name (const char *dir, const char *name);

gssize spw_file_read (const char *dir, const char *name, char *buffer, gsize size);
char *spw_file_read_text (const char *dir, const char *name);
char *spw_file_read_line (const char *dir, const char *name);
gboolean spw_file_says (const char *dir, const char *name, const char *word);
gint64 spw_file_read_count (const char *dir, const char *name);
gint64 spw_file_read_hex (const char *dir, const char *name);
double
spw_file_read_scaled (const char *dir, const char *name, double divisor, double min, double max);

gint64 spw_parse_count (const char *text, guint base, const char **end);
const char *spw_find_value (const char *text, const char *key);
gint64 spw_find_count (const char *text, const char *key);
gint64 spw_name_get_number (const char *name, const char *prefix);
