/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What `fit` and `run --need auto` share: finding the model, and the GPUs to judge it on. */

#pragma once

#include "cli/spw-cli.h"
#include "models/fit/spw-fit.h"
#include "models/spw-query.h"

/* Starts zeroed. */
typedef struct
{
  SpwCatalog *catalog;
  GArray *machine; /* this and the next are as in SpwFitQuestion */
  GArray *named;
} SpwFitCall;

gboolean spw_fit_call_look_up (SpwFitCall *self, SpwCli *cli, SpwQuery *query);
gboolean spw_fit_call_read_gpus (SpwFitCall *self, SpwCli *cli);
SpwFitQuestion spw_fit_call_get_question (const SpwFitCall *self, const SpwCli *cli, guint index);
void spw_fit_call_clear (SpwFitCall *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwFitCall, spw_fit_call_clear)
