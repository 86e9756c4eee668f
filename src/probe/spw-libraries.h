/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Asks the vendor libraries for the GPUs that sysfs does not show: once, and again from time to
 * time if one of them failed. */

#pragma once

#include "snapshot/spw-snapshot.h"

typedef struct _SpwLibraries SpwLibraries;

SpwLibraries *spw_libraries_new (const char *sysroot);
void spw_libraries_free (SpwLibraries *self);
GPtrArray *spw_libraries_list (SpwLibraries *self, SpwSnapshot *snapshot, gint64 patience_us);
void spw_libraries_release (SpwLibraries *self);

GPtrArray *spw_libraries_list_all_now (const char *sysroot);
