/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Waits for room on a GPU, for the commands that scripts use as gates. */

#pragma once

#include "cli/spw-cli.h"
#include "queue/spw-run-options.h"
#include "snapshot/spw-slots.h"

typedef enum
{
  SPW_GATE_OPEN,
  SPW_GATE_SHUT,   /* the time is up, or there can never be that much */
  SPW_GATE_FAILED, /* the command has finished, with a message */
} SpwGateResult;

/* One reading can go missing without a reason to give up. */
#define SPW_UNKNOWN_FOR_S 3

gboolean spw_gate_parse_size (const char *option, const char *value, SpwSize *size, GError **error);
gboolean spw_gate_parse_timeout (const char *value, double *timeout_s, GError **error);
const SpwDeviceSample *spw_gate_pick (SpwCli *cli);
const SpwDeviceSample *spw_gate_pick_on (SpwCli *cli, const char *gpu_id);
void spw_gate_tell_lack (const SpwGate *self,
                         SpwCli *cli,
                         const SpwDeviceSample *slot,
                         gboolean is_waiting);
const SpwDeviceSample *
spw_gate_take_sample (const SpwGate *self, SpwCli *cli, gint64 since_us, gboolean is_first);
SpwGateResult spw_gate_wait (const SpwGate *self, SpwCli *cli);
