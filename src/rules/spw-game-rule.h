/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Follows the games on one GPU, so that each run's spill is told once, and summed up afterwards. */

#pragma once

#include "snapshot/spw-verdict.h"

typedef struct _SpwGameRule SpwGameRule;

SpwGameRule *spw_game_rule_new (void);
void spw_game_rule_free (SpwGameRule *self);
void spw_game_rule_judge (SpwGameRule *self,
                          const SpwSnapshot *snapshot,
                          const SpwDeviceSample *device,
                          SpwDeviceVerdict *verdict);
gboolean spw_game_rule_tell_spill (SpwGameRule *self, const SpwProcessSample *game);
void spw_game_rule_forget (SpwGameRule *self);
