/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The plan for loading a model, with a button that copies it, and the other ways to make it fit. */

#pragma once

#include "app/widgets/spw-widgets.h"
#include "models/fit/spw-fit-advice.h"

#define SPW_TYPE_FIT_PLAN_VIEW (spw_fit_plan_view_get_type ())
G_DECLARE_FINAL_TYPE (SpwFitPlanView, spw_fit_plan_view, SPW, FIT_PLAN_VIEW, AdwBin)

void spw_fit_plan_view_show (SpwFitPlanView *self,
                             const SpwFit *fit,
                             const SpwFitAdvice *advice,
                             SpwChanges tried);
