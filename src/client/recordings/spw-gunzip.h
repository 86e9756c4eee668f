/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads text that is gzipped in whole or in part, as a freeze can leave it: torn, padded with
 * zeros, and appended to. It blocks. */

#pragma once

#include <gio/gio.h>

typedef struct _SpwGunzip SpwGunzip;

SpwGunzip *spw_gunzip_new (GBufferedInputStream *stream);
void spw_gunzip_free (SpwGunzip *self);
gssize spw_gunzip_read (SpwGunzip *self,
                        char *text,
                        gsize size,
                        GCancellable *cancellable,
                        GError **error);
gboolean spw_gunzip_take_damage (SpwGunzip *self);
