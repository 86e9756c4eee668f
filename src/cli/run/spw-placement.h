/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Which GPUs a job could run on, and the environment that tells it where it runs. */

#pragma once

#include "cli/spw-gate.h"
#include "queue/spw-pinning.h"

#define SPW_CLAIM_VARIABLE "SPILLWAY_CLAIM"

/* As timeout(1) has it. */
#define SPW_EXIT_STOPPED 124

typedef enum
{
  SPW_PIN_DEFAULT, /* where a job with a need could otherwise use another GPU */
  SPW_PIN_ALWAYS,
  SPW_PIN_NEVER,
} SpwPinMode;

/* What the options of `run` ask for. */
typedef struct
{
  SpwGate gate;
  guint n_gpus;
  SpwPinMode pin;
  SpwSize limit;
  gboolean waits_for_all;
  char *model_name; /* to unload at the floor; nullable */
} SpwRunOptions;

/* Starts zeroed. */
typedef struct
{
  gboolean pins;
  GStrv environment;   /* that the job's is made from */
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
