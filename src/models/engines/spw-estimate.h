/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What llama.cpp takes on one GPU for a model under given options, as docs/fit.md explains. Pure.
 */

#pragma once

#include "models/engines/spw-load-options.h"
#include "models/formats/spw-shape.h"

/* Contexts come in multiples of this. */
#define SPW_CONTEXT_STEP 256

/* For a model that does not tell its own, and the least that --fit shrinks one to. */
#define SPW_SMALL_CONTEXT 4096

typedef struct
{
  gint64 weights;
  gint64 cache;
  gint64 compute;
} SpwEstimate;

SpwLoadOptions spw_estimate_complete (const SpwShape *shape, const SpwLoadOptions *options);
SpwEstimate spw_estimate (const SpwShape *shape, const SpwLoadOptions *complete);
gboolean spw_estimate_is_quantized (gint64 type);
