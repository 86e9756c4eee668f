/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What would make a model fit: one whole plan, and single changes. Pure. */

#pragma once

#include "models/fit/spw-fit.h"

/* One way to make it fit. */
typedef struct
{
  SpwEstimate estimate; /* with the changes made */
  SpwChanges changes;
  GPtrArray *unload; /* of SpwModelSample; may be empty */
} SpwWay;

typedef struct
{
  /* Each keeps the margin with the other options as they are, or is unknown. */
  gint64 max_context;
  gint64 cache_type; /* the finest quantized one, if the model does not fit as it is */
  gint64 gpu_layers;
  gint64 cpu_moe;

  const SpwFitGpu *roomier; /* another GPU on which it fits; nullable */
  GArray *ways;             /* of SpwWay; empty if it fits */
  gboolean has_plan;        /* the first way is the best whole plan, and each other is one change */
} SpwFitAdvice;

void spw_fit_advise (SpwFitAdvice *self, const SpwFit *fit);
void spw_fit_advice_clear (SpwFitAdvice *self);

/* In spw-fit-plan.c. */
gboolean spw_fit_find_plan (const SpwFit *fit, SpwWay *plan);
SpwChanges spw_list_changes (const SpwEstimate *before, const SpwEstimate *after);
void spw_way_quantize_cache (SpwWay *self, gint64 type);
gboolean spw_way_choose_fraction (SpwWay *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwFitAdvice, spw_fit_advice_clear)
