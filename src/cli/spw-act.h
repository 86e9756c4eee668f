/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the commands that end or unload something share. */

#pragma once

#include "cli/spw-cli.h"

SpwOutcome spw_act_and_wait (SpwMonitor *monitor, const SpwAction *action, GError **error);
SpwOutcome spw_act_and_tell (SpwCli *cli, const SpwAction *action, const char *label);

/* Returns: (transfer full) */
char *spw_act_unload (SpwCli *cli, const SpwModelSample *model, SpwOutcome *outcome);

/* Returns: (transfer none) (nullable) */
const SpwProcessSample *
spw_act_find_process (const SpwSnapshot *snapshot, gint64 pid, gboolean is_job);

/* Returns: (transfer full) (nullable) */
char *spw_act_describe_rest (const SpwSnapshot *snapshot,
                             const SpwProcessSample *process,
                             SpwActionKind kind);
SpwSnapshot *spw_act_prepare (SpwCli *cli, SpwActionKind kind);
const SpwModelSample *spw_act_find_model (SpwCli *cli, const char *name, GError **error);
const SpwModelSample *spw_act_guess_model (SpwCli *cli, const char *name, GError **error);
