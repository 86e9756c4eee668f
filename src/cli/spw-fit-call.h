/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What `fit` and `run --need auto` share: finding the model, and the question about it. */

#pragma once

#include "cli/spw-cli.h"
#include "models/fit/spw-fit.h"
#include "models/spw-query.h"

/* Returns: (transfer full) (nullable) */
SpwCatalog *spw_fit_call_look_up (SpwCli *cli, SpwQuery *query);
gboolean spw_fit_call_ask_gpu (SpwCli *cli, SpwFitQuestion *question);
gint64 spw_fit_call_get_need (SpwCli *cli);
