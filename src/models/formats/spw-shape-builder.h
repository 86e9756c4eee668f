/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Works a model's shape out of its keys and its tensors' names, as llama.cpp would. */

#pragma once

#include "models/formats/spw-gguf.h"
#include "models/formats/spw-overrides.h"
#include "models/formats/spw-shape.h"

/* Starts zeroed, but for the first member. It is given each part of a model in turn, and then its
 * adapters. A failure is that file's stream's. */
typedef struct
{
  SpwOverrides *overrides; /* borrowed; nullable */
  SpwShape *shape;         /* NULL before the first part */
  gint64 embedding;        /* the size of token_embd.weight, unless it is overridden */
  gboolean has_output;
} SpwShapeBuilder;

void spw_shape_builder_add (SpwShapeBuilder *self, SpwGguf *part);
void spw_shape_builder_clear (SpwShapeBuilder *self);

/* Returns: (transfer full) */
SpwShape *spw_shape_builder_finish (SpwShapeBuilder *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwShapeBuilder, spw_shape_builder_clear)
