/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads one GPU through its driver: decides what may be read and when, and explains what is not. */

#pragma once

#include "probe/drivers/spw-driver.h"
#include "probe/spw-binding.h"
#include "probe/spw-probe.h"

typedef struct _SpwPoller SpwPoller;

SpwPoller *spw_poller_new (const SpwGpu *gpu);
void spw_poller_free (SpwPoller *self);
const SpwGpu *spw_poller_get_gpu (const SpwPoller *self);
const SpwDriver *spw_poller_get_driver (const SpwPoller *self);

void spw_poller_start (SpwPoller *self,
                       SpwBinding binding,
                       const SpwPower *power,
                       SpwProbeFlags flags,
                       gint64 patience_us);
void spw_poller_add_scan_target (const SpwPoller *self, GArray *targets);
SpwDeviceSample *spw_poller_collect (SpwPoller *self, SpwSnapshot *snapshot);
void spw_poller_complete (SpwPoller *self, SpwDeviceSample *device, SpwSnapshot *snapshot);
