/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Timers and watches in the calling thread's own main context. GLib's shorthands always use the
 * global one, which in the app is GTK's and stands still while the display hangs. */

#pragma once

#include <gio/gio.h>
#include <glib-unix.h>

/* Each returns an id that only spw_loop_remove(), on the same thread, may be given. */
guint spw_loop_add_timeout (guint interval_ms, GSourceFunc callback, gpointer user_data);
guint spw_loop_add_timeout_once (guint wait_ms, GSourceOnceFunc callback, gpointer user_data);
guint spw_loop_add_fd (int fd, GUnixFDSourceFunc callback, gpointer user_data);
void spw_loop_remove (guint id);

void spw_loop_add_stop_signals (GSourceFunc callback, gpointer user_data);
void spw_loop_call (GMainContext *context, GSourceOnceFunc function, gpointer user_data);

/* For a command that has nothing else to do: pass the first as a callback, with the address of a
 * NULL result. */
void spw_loop_keep_result (GObject *source, GAsyncResult *result, gpointer place);
GAsyncResult *spw_loop_wait_for_result (GAsyncResult **place);
