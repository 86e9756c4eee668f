/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Which GPUs a job's variables let it see, and how to set them so that it sees only some. */

#pragma once

#include <glib.h>

typedef struct _SpwPinning SpwPinning;

gboolean spw_pinning_is_mask (const char *assignment);
gboolean spw_pinning_has_mask (const char *const *environment);

/* Returns: (transfer full) */
SpwPinning *spw_pinning_new (const char *sysroot, const char *const *environment);
void spw_pinning_free (SpwPinning *self);
gboolean spw_pinning_is_understood (const SpwPinning *self);
gboolean spw_pinning_suits (const SpwPinning *self, const char *id, gboolean is_asked);
GStrv spw_pinning_apply (const SpwPinning *self,
                         const char *const *ids,
                         GStrv environment,
                         GStrv *unpinned);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwPinning, spw_pinning_free)
