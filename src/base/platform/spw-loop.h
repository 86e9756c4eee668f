/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Helpers for main loops: the metrics server's, which has a thread of its own, and a command's. */

#pragma once

#include <gio/gio.h>
#include <glib-unix.h>

/* As GLib's, but in the calling thread's own main context. */
guint spw_loop_add_timeout_once (guint wait_ms, GSourceOnceFunc callback, gpointer user_data);
void spw_loop_remove (guint id);

void spw_loop_add_stop_signals (GSourceFunc callback, gpointer user_data);
void spw_loop_call (GMainContext *context, GSourceOnceFunc function, gpointer user_data);

/* For a command that has nothing else to do: pass the first as a callback, with the address of a
 * NULL result. */
void spw_loop_keep_result (GObject *source, GAsyncResult *result, gpointer place);
GAsyncResult *spw_loop_wait_for_result (GAsyncResult **place);
