/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A fork of `run` that sleeps beside it. If `run` is killed and its job lives on, the standby keeps
 * the claim, the floor and the limit in its place. */

#pragma once

#include <glib.h>

/* What the standby has to know, beyond the options. Starts zeroed. */
typedef struct
{
  GPid pid; /* of the command */
  gint64 start_ticks;
  GStrv gpus;
  GVariant *shares; /* the gate's, which `--need auto` works out after the fork; nullable */
  char *mark;       /* NAME=VALUE, which is in the environment of all the job's processes */
  char *claim_id;   /* this and the next are nullable */
  char *outer;
} SpwHandover;

void spw_handover_clear (SpwHandover *self);

gboolean spw_standby_fork (SpwHandover *handover);
void spw_standby_brief (const SpwHandover *handover);
void spw_standby_send_own_pid (void);
void spw_standby_dismiss (void);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwHandover, spw_handover_clear)
