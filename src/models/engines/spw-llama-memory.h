/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The buffers of one model in llama.cpp, layer by layer, in bytes. The output counts as the layer
 * after the last. */

#pragma once

#include "models/engines/spw-estimate.h"

/* One model with its context. It borrows both. */
typedef struct
{
  const SpwShape *shape;
  const SpwLoadOptions *options; /* with every default */
  gboolean loads_predictors;
  double n_states; /* that a recurrent layer keeps for each slot */

  double tokens; /* in a micro-batch */
  double streams;
  double full; /* this and the next are cells of one stream */
  double sliding;
  gint64 first_on_gpu;
} SpwLlamaModel;

/* What a GPU does for a model, beyond its layers. */
typedef struct
{
  gboolean serves_host; /* it works with the weights that stay on the host */
  gboolean has_input;
  gboolean has_output;
} SpwLlamaDuties;

void
spw_llama_model_init (SpwLlamaModel *self, const SpwShape *shape, const SpwLoadOptions *options);
double spw_llama_model_measure_weights (const SpwLlamaModel *self, gint64 index);
double spw_llama_model_measure_cache (const SpwLlamaModel *self, gint64 index);
double spw_llama_model_measure_compute (const SpwLlamaModel *self, SpwLlamaDuties duties);
double spw_llama_model_measure_pipelined (const SpwLlamaModel *self, gboolean is_first);
gboolean spw_llama_model_leaves_work (const SpwLlamaModel *self);
