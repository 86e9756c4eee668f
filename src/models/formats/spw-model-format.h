/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells the formats of model files apart, and names what people download in their place. */

#pragma once

#include "models/formats/spw-stream.h"

typedef enum
{
  SPW_FORMAT_GGUF,
  SPW_FORMAT_SAFETENSORS,
} SpwModelFormat;

SpwModelFormat spw_model_format_guess (SpwStream *stream);
void spw_model_format_expect (SpwStream *stream, SpwModelFormat format);
const char *spw_describe_pickle (void);
