/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Works out a GPU's capacity and free memory from its pools. docs/dev/rules.md gives the rule. */

#pragma once

#include "snapshot/spw-snapshot.h"

gint64 spw_pools_get_gtt_free (const SpwDeviceSample *device, const SpwHostSample *host);
void spw_pools_derive_free (SpwDeviceSample *device, const SpwHostSample *host);
