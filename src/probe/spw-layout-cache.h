/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Remembers for some rounds which of a job's files exist, since a GPU's attributes hardly come and
 * go. Each job has its own. The functions that take no cache use the calling job's; outside a
 * round, or while that is not enabled, they remember and recall nothing. */

#pragma once

#include <glib.h>

typedef struct _SpwLayoutCache SpwLayoutCache;

SpwLayoutCache *spw_layout_cache_new (void);
void spw_layout_cache_free (SpwLayoutCache *self);
void spw_layout_cache_begin_round (SpwLayoutCache *self);
void spw_layout_cache_end_round (void);

void spw_layout_cache_set_enabled (gboolean is_enabled);
gboolean spw_layout_cache_is_enabled (void);
void spw_layout_cache_clear (void);
gboolean spw_layout_cache_is_absent (const char *path);
void spw_layout_cache_remember_absent (const char *path);
GStrv spw_layout_cache_recall_listing (const char *path);
void spw_layout_cache_remember_listing (const char *path, GStrv names);
