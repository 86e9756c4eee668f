/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-quantization.h"

#include <glib/gi18n.h>

/* As the name of a GGUF file tells it. */
char *
spw_quantization_from_path (const char *path)
{
  g_autoptr (GRegex) pattern = g_regex_new (
      "(?<![a-z0-9])((ud-)?[it]?q\\d\\w*|b?f\\d\\d|(mx|nv)fp4\\w*)(?=(-\\d{5}-of-\\d{5})?\\.gguf$)",
      G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return g_regex_match (pattern, path, 0, &match) ? g_match_info_fetch (match, 1) : NULL;
}

/* @id is one of llama.cpp's llama_ftype. Nullable. */
static const char *
name_file_type (gint64 id)
{
  static const char *const names[] = {
    [0] = "F32",      [1] = "F16",      [2] = "Q4_0",    [3] = "Q4_1",    [7] = "Q8_0",
    [8] = "Q5_0",     [9] = "Q5_1",     [10] = "Q2_K",   [11] = "Q3_K_S", [12] = "Q3_K_M",
    [13] = "Q3_K_L",  [14] = "Q4_K_S",  [15] = "Q4_K_M", [16] = "Q5_K_S", [17] = "Q5_K_M",
    [18] = "Q6_K",    [19] = "IQ2_XXS", [20] = "IQ2_XS", [21] = "Q2_K_S", [22] = "IQ3_XS",
    [23] = "IQ3_XXS", [24] = "IQ1_S",   [25] = "IQ4_NL", [26] = "IQ3_S",  [27] = "IQ3_M",
    [28] = "IQ2_S",   [29] = "IQ2_M",   [30] = "IQ4_XS", [31] = "IQ1_M",  [32] = "BF16",
    [36] = "TQ1_0",   [37] = "TQ2_0",   [38] = "MXFP4",
  };

  return id >= 0 && id < (gint64) G_N_ELEMENTS (names) ? names[id] : NULL;
}

static char *
name_checkpoint (const SpwShape *shape)
{
  if (shape->kind != SPW_SHAPE_LANGUAGE)
    return NULL;
  if (shape->packed > 0)
    return g_strdup (shape->is_mxfp4 ? "MXFP4" : "FP8");
  if (shape->is_quantized)
    return g_strdup (_ ("Quantized"));

  /* Translators: the size of a model's weights, such as “16-bit” */
  return g_strdup_printf (_ ("%d-bit"), (int) MIN (shape->element_bytes, 8) * 8);
}

/* The file's name comes first, since the header has no word for a mix such as UD-Q4_K_XL. @path is
 * nullable. */
char *
spw_quantization_name (const SpwShape *shape, const char *path)
{
  g_autofree char *named = path != NULL ? spw_quantization_from_path (path) : NULL;

  if (shape->format != SPW_FORMAT_GGUF)
    return name_checkpoint (shape);

  return named != NULL ? g_ascii_strup (named, -1)
                       : g_strdup (name_file_type (shape->file_type - 1));
}
