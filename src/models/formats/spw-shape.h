/* SPDX-License-Identifier: GPL-3.0-or-later */

/* All that an estimate needs to know of a model, in a few KiB. Sizes are bytes, and flags are 0
 * or 1. docs/dev/estimates.md says where the figures come from. */

#pragma once

#include "base/spw-fields.h"
#include "models/formats/spw-model-format.h"

#define SPW_MAX_LAYERS 512

/* That one model is spread over. It is llama.cpp's limit too. */
#define SPW_MAX_MODEL_GPUS 16

typedef enum
{
  SPW_SHAPE_LANGUAGE,
  SPW_SHAPE_DIFFUSION, /* of this kind and the next, only the weights are known */
  SPW_SHAPE_OTHER,
  SPW_SHAPE_ABSENT, /* it is yet to be downloaded, and nothing is known */
} SpwShapeKind;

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
  gint64 format;      /* a SpwModelFormat */
  gint64 kind;        /* a SpwShapeKind */
  gint64 file_size;   /* of all its files; of safetensors, without their headers */
  gint64 n_layers;
  gint64 context_length;
  gint64 width;
  gint64 vocabulary;
  gint64 max_heads;
  gint64 busiest; /* elements that a feed-forward step takes for each token */
  gint64 window;
  gint64 state;         /* of a recurrent layer, for each sequence */
  gint64 has_own_cache; /* of a kind that is not estimated */
  gint64 input;         /* the weights that go with the first layer */
  gint64 output;        /* those that go with the output; of a projector, all */
  SpwLayer *layers;

  /* Of GGUF. */
  gint64 file_type;        /* general.file_type plus 1; 0 if it is not told */
  gint64 n_predict_layers; /* the last ones, which only draft */
  gint64 per_layer_input;
  gint64 max_v_elements;
  gint64 is_encoder;
  gint64 pools; /* it sums up its tokens in one embedding */
  gint64 has_projector;
  gint64 largest_overridden; /* of the layers' tensors that an override keeps on the host */
  gint64 overridden[SPW_MAX_MODEL_GPUS]; /* the weights that overrides send to each device */

  /* Of safetensors. The weights have the type that the model's configuration names. */
  gint64 element_bytes;
  gint64 is_quantized;
  gint64 packed; /* the weights in FP8 or MXFP4, which some loaders expand */
  gint64 is_mxfp4;
  gint64 kv_heads;
  gint64 served_state; /* as vLLM keeps it, which may have fewer bits */
  gint64 denoiser;
  gint64 text_encoders;
  gint64 largest_part;
} SpwShape;

/* Each returns: (transfer full) */
SpwShape *spw_shape_new (const char *architecture, gint64 n_layers);
SpwShape *spw_shape_from_string (const char *text);
char *spw_shape_to_string (const SpwShape *self);
void spw_shape_free (SpwShape *self);

gboolean spw_shape_is_projector (const SpwShape *self);
gboolean spw_shape_has_experts (const SpwShape *self);
gint64 spw_shape_get_weights (const SpwShape *self);
gint64 spw_shape_multiply (gint64 a, gint64 b);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwShape, spw_shape_free)
