/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Works a model's shape out of its config.json and the tensors in its safetensors. */

#pragma once

#include "models/formats/spw-model-config.h"
#include "models/formats/spw-safetensors.h"

/* Returns: (transfer full) (nullable) */
SpwShape *spw_checkpoint_build (SpwStream *weights,
                                const SpwModelConfig *config,
                                const char *config_path,
                                GError **error);
