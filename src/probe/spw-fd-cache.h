/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Keeps open the files that a task reads in every round, since opening costs more than reading. An
 * open file in sysfs or /proc holds no device, and keeps none awake. Each task has its own. */

#pragma once

#include <glib.h>

typedef struct _SpwFdCache SpwFdCache;

SpwFdCache *spw_fd_cache_new (void);
void spw_fd_cache_free (SpwFdCache *self);
void spw_fd_cache_begin_round (SpwFdCache *self);
void spw_fd_cache_end_round (void);
gssize spw_fd_cache_read (const char *path, char *buffer, gsize size);
