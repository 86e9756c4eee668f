/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The config.json of a model for transformers, which tells what the model keeps in its cache. */

#pragma once

#include <json-glib/json-glib.h>

#include "models/formats/spw-shape.h"

/* All of it is borrowed from the JSON. */
typedef struct
{
  JsonNode *root;
  JsonNode *text;         /* the part for the language model, which may be the root */
  const char *model_type; /* of that part; empty if it has none */
} SpwModelConfig;

/* Returns: (transfer full) (nullable) */
JsonNode *spw_read_python_json (SpwStream *stream);

void spw_model_config_init (SpwModelConfig *self, JsonNode *root);
gint64 spw_model_config_get (const SpwModelConfig *self, const char *key);
const char *spw_model_config_peek (const SpwModelConfig *self, const char *key);
gboolean spw_model_config_is_language_model (const SpwModelConfig *self);
gint64 spw_model_config_get_element_bytes (const SpwModelConfig *self);
gint64 spw_model_config_get_context (const SpwModelConfig *self);

/* In spw-config-layers.c. */
gint64 spw_model_config_count_layers (const SpwModelConfig *self);
void spw_model_config_describe_layers (const SpwModelConfig *self, SpwShape *shape);
void spw_model_config_describe_state (const SpwModelConfig *self, SpwShape *shape);
