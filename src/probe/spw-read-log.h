/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Notes what the probe reads, for a capture. It costs nothing until it is started. Any thread. */

#pragma once

#include <glib.h>

void spw_read_log_start (void);
void spw_read_log_note (const char *dir, const char *name, const char *content, gsize length);
GHashTable *spw_read_log_finish (void);
