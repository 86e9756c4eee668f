/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Which GPUs a job's variables let it see, and how to set them so that it sees only some. */

#pragma once

#include <glib.h>

typedef struct _SpwPinning SpwPinning;

gboolean spw_pinning_is_mask (const char *assignment);

/* Returns: (transfer full) */
SpwPinning *spw_pinning_new (const char *sysroot, const char *const *environment);
void spw_pinning_free (SpwPinning *self);
gboolean spw_pinning_prefers (const SpwPinning *self, const char *id);
gboolean spw_pinning_allows (const SpwPinning *self, const char *id);
GStrv spw_pinning_apply (const SpwPinning *self,
                         const char *const *ids,
                         GStrv environment,
                         GStrv *unpinned);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwPinning, spw_pinning_free)
