/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads one GPU through its driver. Memory and sensors are separate jobs, so that the figures
 * that alerts depend on go on while a sensor hangs. */

#pragma once

#include "probe/drivers/spw-driver.h"

typedef struct _SpwPoller SpwPoller;

SpwPoller *spw_poller_new (const SpwGpu *gpu);
void spw_poller_free (SpwPoller *self);
const SpwGpu *spw_poller_get_gpu (const SpwPoller *self);

void spw_poller_start (SpwPoller *self, const SpwPower *power, gint64 patience_us);
void spw_poller_add_scan_target (const SpwPoller *self, GArray *targets);
SpwDeviceSample *spw_poller_collect (SpwPoller *self, SpwSnapshot *snapshot);
void spw_poller_complete (SpwPoller *self, SpwDeviceSample *device, const SpwHostSample *host);
