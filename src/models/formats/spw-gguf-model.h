/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A model or a projector in GGUF, in one file or in several. These block. */

#pragma once

#include "models/formats/spw-shape.h"

/* What changes the weights that llama.cpp loads, or where it puts them. Each is nullable. */
typedef struct
{
  const char *overrides;       /* as in spw-overrides.h */
  const char *const *adapters; /* the paths of LoRA files on the disk */
} SpwGgufChanges;

/* Each returns: (transfer full) */
char *spw_gguf_model_get_first_part (const char *path);
char *spw_gguf_model_get_stamp (const char *path);
SpwShape *spw_gguf_model_read (const SpwStorage *storage,
                               const char *path,
                               const SpwGgufChanges *changes,
                               GError **error);
