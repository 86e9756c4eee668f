/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Keeps open the files that a job reads in every round, since opening costs more than reading. An
 * open file in sysfs or /proc holds no device, and keeps none awake. Each thread has its own. */

#pragma once

#include <glib.h>

void spw_fd_cache_begin_round (void);
gssize spw_fd_cache_read (const char *path, char *buffer, gsize size);
