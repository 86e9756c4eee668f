/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The words of notifications. A body has at most two sentences, and the remedy comes first, since
 * a desktop cuts off the end. Plain text. */

#pragma once

#include "snapshot/spw-verdict.h"

/* Each returns: (transfer full) */
char *spw_word_warning (const SpwSnapshot *snapshot,
                        const SpwDeviceSample *device,
                        const SpwDeviceVerdict *verdict,
                        const char *ending);
char *spw_word_offload (const SpwModelSample *model);
char *spw_word_game_title (const SpwGameReport *report);
char *spw_word_game_advice (const SpwGameReport *report);
