/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The tensors of a safetensors file, or of all the shards that an index names. These block. */

#pragma once

#include "models/formats/spw-stream.h"

#define SPW_SAFETENSORS_SUFFIX ".safetensors"

typedef struct
{
  char name[256];
  char type[16];        /* such as "BF16" */
  gint64 dimensions[2]; /* the first two; 0 for one that it lacks */
  gint64 size;
} SpwSafetensor;

typedef void (*SpwSafetensorFunc) (const SpwSafetensor *tensor, gpointer user_data);

gboolean spw_safetensors_is_index (const char *path);
gboolean spw_is_inner_path (const char *path);
gboolean spw_safetensors_read (SpwStream *stream,
                               SpwSafetensorFunc func,
                               gpointer user_data,
                               GError **error);

/* Returns: (transfer full) */
char *spw_safetensors_get_whole (const char *path);
