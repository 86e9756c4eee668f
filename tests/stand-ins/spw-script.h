/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Lets a test script a stand-in. STAND_IN_SCRIPT names a key file, which is read at every call,
 * and each call is appended to the file of that name with ".log" added. */

#pragma once

#include <glib.h>

int script_call (const char *group, const char *function, const char *arguments);
gboolean script_has (const char *group, const char *key);
guint64 script_get (const char *group, const char *key, guint index);
guint script_count (const char *group, const char *key);
void script_get_text (const char *group, const char *key, char *buffer, gsize size);
void script_hold (guint64 size);
guint64 script_get_held (unsigned *pid);
