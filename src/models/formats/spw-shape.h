/* SPDX-License-Identifier: GPL-3.0-or-later */

/* All that an estimate needs to know of a model, in a few KiB. Sizes are bytes, and flags are 0
 * or 1. docs/fit.md says where the figures come from. */

#pragma once

#include "base/spw-fields.h"

#define SPW_MAX_LAYERS 512

typedef struct
{
  gint64 weights; /* without the experts */
  gint64 experts;
  gint64 largest; /* of its tensors, without the experts */
  gint64 largest_expert;
  gint64 k_elements; /* in a row of its cache; 0 if it has none */
  gint64 v_elements;
  gint64 slides;
  gint64 is_recurrent;
} SpwLayer;

typedef struct
{
  char *architecture; /* clean */
  gint64 n_layers;
  gint64 context_length;
  gint64 width;
  gint64 per_layer_input;
  gint64 vocabulary;
  gint64 max_heads;
  gint64 max_v_elements;
  gint64 busiest; /* elements that a feed-forward step takes for each token */
  gint64 window;
  gint64 state; /* of a recurrent layer, for each slot */
  gint64 is_encoder;
  gint64 has_projector;
  gint64 input;  /* the weights that go with the first layer */
  gint64 output; /* those that go with the output; of a projector, all */
  SpwLayer *layers;
} SpwShape;

/* Each returns: (transfer full) */
SpwShape *spw_shape_new (const char *architecture, gint64 n_layers);
SpwShape *spw_shape_from_string (const char *text);
char *spw_shape_to_string (const SpwShape *self);
void spw_shape_free (SpwShape *self);

gboolean spw_shape_is_projector (const SpwShape *self);
gboolean spw_shape_has_experts (const SpwShape *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwShape, spw_shape_free)
