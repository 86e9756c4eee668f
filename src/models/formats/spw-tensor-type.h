/* SPDX-License-Identifier: GPL-3.0-or-later */

/* How ggml stores numbers: in blocks of so many elements and bytes. */

#pragma once

#include <glib.h>

#define SPW_TENSOR_F16 1
#define SPW_TENSOR_Q4_0 2
#define SPW_TENSOR_Q8_0 8

typedef struct
{
  const char *name;
  int block_elements;
  int block_bytes;
  gboolean suits_cache;
} SpwTensorType;

/* Returns: (transfer none) (nullable) */
const SpwTensorType *spw_tensor_type_get (gint64 id);
gint64 spw_tensor_type_find_for_cache (const char *name);
gboolean spw_tensor_type_is_quantized (gint64 id);
