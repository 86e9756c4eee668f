/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Which loaded models to unload, so that another fits. Pure. Lists are of SpwModelSample, which
 * they borrow. */

#pragma once

#include "models/engines/spw-estimate.h"

/* Each returns: (transfer container) */
GPtrArray *spw_list_unloadable (const SpwEstimate *estimate, const SpwSnapshot *snapshot);
GPtrArray *spw_choose_unloading (const SpwEstimate *estimate,
                                 const SpwSnapshot *snapshot,
                                 gboolean keeps_margin);

void spw_estimate_unload (SpwEstimate *estimate, const GPtrArray *models);
