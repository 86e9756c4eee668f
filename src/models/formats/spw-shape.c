/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/formats/spw-shape.h"

#include "base/spw-reading.h"
#include "base/spw-text.h"

/* Of the string. It changes whenever a table does, or what a figure means. */
#define SHAPE_VERSION "3 "

static const SpwField shape_fields[] = {
  SPW_FIELD (SpwShape, format, COUNT),
  SPW_FIELD (SpwShape, kind, COUNT),
  SPW_FIELD (SpwShape, file_size, COUNT),
  SPW_FIELD (SpwShape, context_length, COUNT),
  SPW_FIELD (SpwShape, width, COUNT),
  SPW_FIELD (SpwShape, vocabulary, COUNT),
  SPW_FIELD (SpwShape, max_heads, COUNT),
  SPW_FIELD (SpwShape, busiest, COUNT),
  SPW_FIELD (SpwShape, window, COUNT),
  SPW_FIELD (SpwShape, state, COUNT),
  SPW_FIELD (SpwShape, has_own_cache, COUNT),
  SPW_FIELD (SpwShape, input, COUNT),
  SPW_FIELD (SpwShape, output, COUNT),
  SPW_FIELD (SpwShape, file_type, COUNT),
  SPW_FIELD (SpwShape, n_predict_layers, COUNT),
  SPW_FIELD (SpwShape, per_layer_input, COUNT),
  SPW_FIELD (SpwShape, max_v_elements, COUNT),
  SPW_FIELD (SpwShape, is_encoder, COUNT),
  SPW_FIELD (SpwShape, pools, COUNT),
  SPW_FIELD (SpwShape, has_projector, COUNT),
  SPW_FIELD (SpwShape, largest_overridden, COUNT),
  SPW_FIELD (SpwShape, element_bytes, COUNT),
  SPW_FIELD (SpwShape, is_quantized, COUNT),
  SPW_FIELD (SpwShape, packed, COUNT),
  SPW_FIELD (SpwShape, is_mxfp4, COUNT),
  SPW_FIELD (SpwShape, kv_heads, COUNT),
  SPW_FIELD (SpwShape, served_state, COUNT),
  SPW_FIELD (SpwShape, denoiser, COUNT),
  SPW_FIELD (SpwShape, text_encoders, COUNT),
  SPW_FIELD (SpwShape, largest_part, COUNT),
  { NULL },
};

static const SpwField layer_fields[] = {
  SPW_FIELD (SpwLayer, weights, COUNT),
  SPW_FIELD (SpwLayer, experts, COUNT),
  SPW_FIELD (SpwLayer, largest, COUNT),
  SPW_FIELD (SpwLayer, largest_expert, COUNT),
  SPW_FIELD (SpwLayer, k_elements, COUNT),
  SPW_FIELD (SpwLayer, v_elements, COUNT),
  SPW_FIELD (SpwLayer, slides, COUNT),
  SPW_FIELD (SpwLayer, is_recurrent, COUNT),
  { NULL },
};

SpwShape *
spw_shape_new (const char *architecture, gint64 n_layers)
{
  SpwShape *self = g_new0 (SpwShape, 1);

  self->architecture = spw_text_clean (architecture, SPW_LABEL_MAX);
  self->n_layers = n_layers;
  self->layers = g_new0 (SpwLayer, n_layers);
  return self;
}

void
spw_shape_free (SpwShape *self)
{
  g_free (self->architecture);
  g_free (self->layers);
  g_free (self);
}

gboolean
spw_shape_is_projector (const SpwShape *self)
{
  return g_str_equal (self->architecture, "clip");
}

gboolean
spw_shape_has_experts (const SpwShape *self)
{
  for (gint64 i = 0; i < self->n_layers; i++)
    if (self->layers[i].experts > 0)
      return TRUE;

  return FALSE;
}

/* All but those that overrides have moved. */
gint64
spw_shape_get_weights (const SpwShape *self)
{
  gint64 sum = spw_size_add (self->input, self->output);

  for (gint64 i = 0; i < self->n_layers; i++)
    sum = spw_size_add (sum, self->layers[i].weights + self->layers[i].experts);

  return sum;
}

/* Of two figures from a file, whose product could overflow. */
gint64
spw_shape_multiply (gint64 a, gint64 b)
{
  return (gint64) fmin ((double) a * (double) b, (double) SPW_SIZE_MAX);
}

static void
append_count (GString *text, gint64 count)
{
  char digits[SPW_DIGITS_SIZE];

  g_string_append_c (g_string_append (text, spw_print_digits (digits, count)), ' ');
}

static void
append_fields (GString *text, const SpwField *fields, gconstpointer record)
{
  for (const SpwField *field = fields; field->key != NULL; field++)
    append_count (text, SPW_FIELD_VALUE (gint64, record, field));
}

/* One line of numbers, a colon and the architecture. As JSON, a hundred shapes would be tens of
 * thousands of nodes. */
char *
spw_shape_to_string (const SpwShape *self)
{
  GString *text = g_string_new (SHAPE_VERSION);

  append_count (text, self->n_layers);
  append_fields (text, shape_fields, self);
  for (guint i = 0; i < SPW_MAX_MODEL_GPUS; i++)
    append_count (text, self->overridden[i]);
  for (gint64 i = 0; i < self->n_layers; i++)
    append_fields (text, layer_fields, &self->layers[i]);

  return g_string_free (g_string_append (g_string_append_c (text, ':'), self->architecture), FALSE);
}

/* Moves @text past the number, or to NULL if there is none. */
static gint64
parse_count (const char **text, gint64 max)
{
  char *end = NULL;
  guint64 count =
      *text != NULL && g_ascii_isdigit (**text) ? g_ascii_strtoull (*text, &end, 10) : 0;

  *text = end != NULL && *end == ' ' && count <= (guint64) max ? end + 1 : NULL;
  return *text != NULL ? (gint64) count : 0;
}

static void
parse_fields (const char **text, const SpwField *fields, gpointer record)
{
  for (const SpwField *field = fields; field->key != NULL; field++)
    SPW_FIELD_VALUE (gint64, record, field) = parse_count (text, SPW_SIZE_MAX);
}

/* NULL if @text is, or is damaged or of another version. */
SpwShape *
spw_shape_from_string (const char *text)
{
  const char *colon = text != NULL ? strchr (text, ':') : NULL;
  g_autoptr (SpwShape) self = NULL;

  if (colon == NULL || !g_str_has_prefix (text, SHAPE_VERSION))
    return NULL;

  text += strlen (SHAPE_VERSION);
  self = spw_shape_new (colon + 1, parse_count (&text, SPW_MAX_LAYERS));
  parse_fields (&text, shape_fields, self);
  for (guint i = 0; i < SPW_MAX_MODEL_GPUS; i++)
    self->overridden[i] = parse_count (&text, SPW_SIZE_MAX);
  for (gint64 i = 0; i < self->n_layers; i++)
    parse_fields (&text, layer_fields, &self->layers[i]);

  return text == colon ? g_steal_pointer (&self) : NULL;
}
