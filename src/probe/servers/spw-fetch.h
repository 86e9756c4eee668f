/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Sends one HTTP message and reads its reply, bounded in time and size. */

#pragma once

#include <libsoup/soup.h>

void spw_fetch_async (SoupSession *session,
                      SoupMessage *message,
                      gsize max_bytes,
                      gint64 deadline_us,
                      GAsyncReadyCallback callback,
                      gpointer user_data);

/* Returns: (transfer full) (nullable) */
GBytes *spw_fetch_finish (GAsyncResult *result, GError **error);
