/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A model in safetensors: a file, or a folder as transformers or diffusers saves it. These block.
 */

#pragma once

#include "models/formats/spw-shape.h"

/* Each returns: (transfer full) (nullable) */
SpwShape *spw_checkpoint_read_file (SpwStream *weights, GError **error);
SpwShape *
spw_checkpoint_read_folder (const SpwStorage *storage, const char *folder, GError **error);
