/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Sets a job's variables so that it sees only some GPUs. */

#pragma once

#include "probe/spw-masks.h"

GStrv spw_pinning_apply (const SpwMasks *masks,
                         const char *const *ids,
                         GStrv environment,
                         GStrv *unpinned);
