/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Chooses the mildest remedy that is enough. */

#pragma once

#include "snapshot/spw-verdict.h"

gint64 spw_measure_shortfall (const SpwDeviceSample *device,
                              const SpwDeviceVerdict *verdict,
                              gint64 wanted_free);
gboolean spw_offer_is_for_culprit (const SpwOffer *offer, const SpwDeviceVerdict *verdict);
SpwOffer spw_choose_offer (const SpwSnapshot *snapshot,
                           const SpwDeviceSample *device,
                           const SpwDeviceVerdict *verdict);
