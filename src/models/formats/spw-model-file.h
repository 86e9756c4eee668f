/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A model in any format that is known. */

#pragma once

#include "models/formats/spw-gguf-model.h"

/* Each returns: (transfer full) */
char *spw_model_file_get_whole (const char *path);
SpwShape *spw_model_file_read (const SpwStorage *storage,
                               const char *path,
                               const SpwGgufChanges *changes,
                               GError **error);
