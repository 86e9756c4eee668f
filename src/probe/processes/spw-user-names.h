/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Users' names by uid. The system is asked once for each, since a directory service can be slow. */

#pragma once

#include <glib.h>
#include <sys/types.h>

/* Free it with g_hash_table_unref(). */
typedef GHashTable SpwUserNames;

SpwUserNames *spw_user_names_new (void);
const char *spw_user_names_find (SpwUserNames *self, uid_t uid);
