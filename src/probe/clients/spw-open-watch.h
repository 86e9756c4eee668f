/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Notices that somebody has opened a DRM or accel node, though not who. */

#pragma once

#include <glib.h>

typedef struct _SpwOpenWatch SpwOpenWatch;

SpwOpenWatch *spw_open_watch_new (const char *sysroot);
void spw_open_watch_free (SpwOpenWatch *self);
gboolean spw_open_watch_check (SpwOpenWatch *self);
gboolean spw_open_watch_is_working (const SpwOpenWatch *self);
