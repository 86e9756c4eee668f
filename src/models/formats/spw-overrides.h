/* SPDX-License-Identifier: GPL-3.0-or-later */

/* llama.cpp's --override-tensor, which sends the tensors whose names match to a device. Failures
 * are G_IO_ERROR_INVALID_ARGUMENT. */

#pragma once

#include <glib.h>

/* In place of a device's number. */
#define SPW_NOT_OVERRIDDEN (-1)
#define SPW_ON_HOST (-2)

typedef struct _SpwOverrides SpwOverrides;

int spw_parse_device_number (const char *name);

/* Returns: (transfer full) (nullable) */
SpwOverrides *spw_overrides_new (const char *text, GError **error);
void spw_overrides_free (SpwOverrides *self);
int spw_overrides_find (SpwOverrides *self, const char *tensor);
gboolean spw_overrides_check (const SpwOverrides *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwOverrides, spw_overrides_free)
