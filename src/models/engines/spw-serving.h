/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What vLLM and SGLang have in common: each reserves a part of its GPUs, divides the weights among
 * them, and makes a pool of cache of what is left. A rank is one GPU's place among those taken. */

#pragma once

#include "models/engines/spw-engine.h"

/* The layers of one stage of a pipeline, from the first to before the last. */
typedef struct
{
  gint64 first;
  gint64 last;
} SpwStage;

/* The names of the options that can be changed. */
typedef struct
{
  const char *fraction;
  const char *context;
  const char *parallel;
  const char *fp8;
} SpwServingWords;

/* Each is a SpwOptionFunc. */
const char *spw_serving_set_amount (const SpwSetting *setting);
const char *spw_serving_set_fraction (const SpwSetting *setting);
const char *spw_serving_set_gib (const SpwSetting *setting);
const char *spw_serving_set_parallel (const SpwSetting *setting);
const char *spw_serving_set_cache_type (const SpwSetting *setting);

void spw_serving_prepare (SpwEstimate *estimate);
void spw_serving_take_gpus (SpwEstimate *estimate);
SpwStage spw_serving_get_stage (const SpwEstimate *estimate, guint rank);
double spw_serving_measure_weights (const SpwEstimate *estimate, guint rank);
double spw_serving_measure_token (const SpwEstimate *estimate, const SpwLayer *layer);
void spw_serving_lower (gint64 *figure, double limit);
void spw_serving_spell (const SpwEstimate *estimate,
                        SpwChanges changes,
                        const SpwServingWords *words,
                        GStrv *lines);
void spw_serving_add_notes (const SpwEstimate *estimate, GStrv *notes);
