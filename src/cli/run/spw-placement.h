/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Which GPUs a job could run on, and the environment that tells it where it runs. */

#pragma once

#include "cli/spw-gate.h"
#include "probe/spw-pinning.h"

#define SPW_CLAIM_VARIABLE "SPILLWAY_CLAIM"

/* As timeout(1) has it. */
#define SPW_EXIT_STOPPED 124

/* What the options of `run` ask for. */
typedef struct
{
  SpwGate gate;
  guint n_gpus;
  gboolean pins;
  SpwSize limit;
  gboolean waits_for_all;
  char *model_name; /* to unload at the floor; nullable */
} SpwRunOptions;

/* Starts zeroed. */
typedef struct
{
  SpwPinning *pinning; /* NULL if no mask is set or asked for */
  GStrv candidates;    /* the ids of GPUs */
  char *outer;         /* the claim of a `run` around this one; nullable */
} SpwPlacement;

gboolean spw_placement_init (SpwPlacement *self, SpwCli *cli, const SpwRunOptions *options);
void spw_placement_clear (SpwPlacement *self);

/* Returns: (transfer full) */
GStrv spw_placement_get_environment (const SpwPlacement *self,
                                     SpwCli *cli,
                                     const SpwRunOptions *options,
                                     GStrv gpus,
                                     const char *claim_id);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwPlacement, spw_placement_clear)
