/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The GPUs that a model is judged on. Pure. Lists are of SpwFitGpu. */

#pragma once

#include "models/engines/spw-estimate.h"
#include "models/spw-catalog.h"
#include "snapshot/spw-verdict.h"

SpwFitGpu spw_fit_gpu_describe (const SpwDeviceSample *slot, const GPtrArray *loads);

/* Each returns: (transfer full) */
GArray *spw_fit_gpus_new (void);
GArray *
spw_fit_gpus_list (const SpwSnapshot *snapshot, const SpwVerdict *verdict, const GPtrArray *loads);
GArray *
spw_fit_gpus_choose (const GArray *machine, const SpwCatalogEntry *entry, gboolean *is_ordered);

/* Each returns: (transfer none) (nullable) */
const SpwFitGpu *spw_fit_gpus_find (const GArray *gpus, const char *id);
const SpwFitGpu *spw_fit_gpus_get_roomiest (const GArray *gpus);
