/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Names how a model's weights are stored, such as "Q4_K_M". */

#pragma once

#include "models/formats/spw-shape.h"

/* Each returns: (transfer full) (nullable) */
char *spw_quantization_from_path (const char *path);
char *spw_quantization_name (const SpwShape *shape, const char *path);
