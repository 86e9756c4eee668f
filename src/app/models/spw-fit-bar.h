/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A model's share of one GPU, after what is in use there. The bar reaches past the GPU's capacity
 * by as much as the model lacks. */

#pragma once

#include "app/widgets/spw-widgets.h"
#include "models/fit/spw-fit.h"

#define SPW_TYPE_FIT_BAR (spw_fit_bar_get_type ())
G_DECLARE_FINAL_TYPE (SpwFitBar, spw_fit_bar, SPW, FIT_BAR, AdwBin)

void spw_fit_bar_show (SpwFitBar *self, const SpwFit *fit, guint index);
