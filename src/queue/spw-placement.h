/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Which GPUs a job could run on, and the environment that tells it where it runs. */

#pragma once

#include "queue/spw-pinning.h"
#include "queue/spw-run-options.h"

#define SPW_CLAIM_VARIABLE "SPILLWAY_CLAIM"

/* As timeout(1) has it. */
#define SPW_EXIT_STOPPED 124

/* Starts zeroed, but for the first member. */
typedef struct
{
  const char *gpu_id; /* the only GPU that will do; nullable */
  gboolean pins;
  GStrv environment; /* that the job's is made from */
  SpwMasks *masks;   /* NULL if no mask is set or asked for */
  GStrv candidates;  /* the ids of slots */
  char *outer;       /* the claim of a `run` around this one; nullable */
} SpwPlacement;

gboolean spw_placement_init (SpwPlacement *self,
                             const SpwSnapshot *snapshot,
                             const SpwRunOptions *options,
                             const char *sysroot,
                             GError **error);
void spw_placement_clear (SpwPlacement *self);

/* Returns: (transfer full) */
GStrv spw_placement_get_environment (const SpwPlacement *self,
                                     const SpwSnapshot *snapshot,
                                     const SpwRunOptions *options,
                                     GStrv gpus,
                                     const char *claim_id,
                                     GStrv *unpinned);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwPlacement, spw_placement_clear)
