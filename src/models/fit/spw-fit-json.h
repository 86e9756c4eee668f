/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The lines of `spillwayctl fit --json`, which docs/dev/json.md describes. */

#pragma once

#include "models/fit/spw-fit.h"

/* Each returns: (transfer full) */
char *spw_fit_to_json (const SpwFit *self);
char *spw_fit_problem_to_json (const SpwCatalogEntry *entry);
