/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Which GPUs a job's variables, such as CUDA_VISIBLE_DEVICES, let it see. */

#pragma once

#include "probe/drivers/spw-runtime.h"

/* What one runtime would show the job. */
typedef struct
{
  const SpwRuntime *runtime;
  GPtrArray *gpus;    /* of SpwGpu, borrowed: those of its drivers */
  GStrv slots;        /* the ids of all that it has; nullable */
  GPtrArray *devices; /* of SpwRuntimeDevice: those that the user's masks leave */
  gboolean is_understood;
  gboolean is_named; /* the user has named some of its GPUs, in a variable of its own */
} SpwRuntimeView;

typedef struct
{
  GPtrArray *gpus; /* of SpwGpu */
  GArray *views;   /* of SpwRuntimeView */
} SpwMasks;

gboolean spw_is_mask (const char *assignment);
gboolean spw_has_mask (const char *const *environment);
void spw_runtime_view_collect (const SpwRuntimeView *view, const char *id, GPtrArray *devices);

/* Returns: (transfer full) */
SpwMasks *spw_masks_new (const char *sysroot, const char *const *environment);
void spw_masks_free (SpwMasks *self);
gboolean spw_masks_are_understood (const SpwMasks *self);
gboolean spw_masks_leave (const SpwMasks *self, const char *id, gboolean is_asked);

/* Returns: (transfer full) (nullable) */
GStrv spw_masks_list_slots (const SpwMasks *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwMasks, spw_masks_free)
