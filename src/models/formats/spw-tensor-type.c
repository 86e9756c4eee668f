/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/formats/spw-tensor-type.h"

#include "base/spw-reading.h"

static const SpwTensorType types[] = {
  [0] = { "f32", 1, 4, TRUE },
  [1] = { "f16", 1, 2, TRUE },
  [2] = { "q4_0", 32, 18, TRUE },
  [3] = { "q4_1", 32, 20, TRUE },
  [6] = { "q5_0", 32, 22, TRUE },
  [7] = { "q5_1", 32, 24, TRUE },
  [8] = { "q8_0", 32, 34, TRUE },
  [9] = { "q8_1", 32, 36 },
  [10] = { "q2_k", 256, 84 },
  [11] = { "q3_k", 256, 110 },
  [12] = { "q4_k", 256, 144 },
  [13] = { "q5_k", 256, 176 },
  [14] = { "q6_k", 256, 210 },
  [15] = { "q8_k", 256, 292 },
  [16] = { "iq2_xxs", 256, 66 },
  [17] = { "iq2_xs", 256, 74 },
  [18] = { "iq3_xxs", 256, 98 },
  [19] = { "iq1_s", 256, 50 },
  [20] = { "iq4_nl", 32, 18, TRUE },
  [21] = { "iq3_s", 256, 110 },
  [22] = { "iq2_s", 256, 82 },
  [23] = { "iq4_xs", 256, 136 },
  [24] = { "i8", 1, 1 },
  [25] = { "i16", 1, 2 },
  [26] = { "i32", 1, 4 },
  [27] = { "i64", 1, 8 },
  [28] = { "f64", 1, 8 },
  [29] = { "iq1_m", 256, 56 },
  [30] = { "bf16", 1, 2, TRUE },
  [34] = { "tq1_0", 256, 54 },
  [35] = { "tq2_0", 256, 66 },
  [39] = { "mxfp4", 32, 17 },
  [40] = { "nvfp4", 64, 36 },
  [41] = { "q1_0", 128, 18 },
};

/* NULL for a type that is newer than this table. */
const SpwTensorType *
spw_tensor_type_get (gint64 id)
{
  return id >= 0 && id < (gint64) G_N_ELEMENTS (types) && types[id].name != NULL ? &types[id]
                                                                                 : NULL;
}

/* The id; unknown if llama.cpp has no cache of that type. */
gint64
spw_tensor_type_find_for_cache (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (types); i++)
    if (types[i].suits_cache && g_ascii_strcasecmp (types[i].name, name) == 0)
      return i;

  return SPW_UNKNOWN;
}

/* @id may be unknown. */
gboolean
spw_tensor_type_is_quantized (gint64 id)
{
  return spw_tensor_type_get (id) != NULL && spw_tensor_type_get (id)->block_elements > 1;
}
