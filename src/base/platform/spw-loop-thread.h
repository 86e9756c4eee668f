/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A thread that runs a main context of its own. */

#pragma once

#include <glib.h>

typedef struct _SpwLoopThread SpwLoopThread;

/* Returns: (transfer full) */
SpwLoopThread *spw_loop_thread_new (const char *name);
void spw_loop_thread_free (SpwLoopThread *self);

/* Returns: (transfer none) */
GMainContext *spw_loop_thread_get_context (SpwLoopThread *self);
