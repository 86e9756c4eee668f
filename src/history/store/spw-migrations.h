/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The store's schema, as the steps that lead from an empty file to the present version. */

#pragma once

#include <glib.h>
#include <sqlite3.h>

#define SPW_STORE_APPLICATION_ID 0x53707779 /* "Spwy" */

gint64 spw_migrations_get_version (void);
gboolean spw_migrations_run (sqlite3 *db, GError **error);
