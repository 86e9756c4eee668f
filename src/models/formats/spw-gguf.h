/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The header of one GGUF file. Of each key only its place is kept, and its value is read when it is
 * asked for. Failures are the stream's. */

#pragma once

#include "models/formats/spw-stream.h"

#define SPW_GGUF_MAX_ITEMS 65536

typedef struct
{
  char name[64];
  gint64 n_rows; /* its second dimension */
  gint64 offset;
  gint64 size;
} SpwTensor;

typedef struct
{
  SpwStream *stream; /* borrowed */
  GHashTable *keys;  /* name → the position of its type */
  GArray *tensors;   /* of SpwTensor */
} SpwGguf;

/* Returns: (transfer full) */
SpwGguf *spw_gguf_read (SpwStream *stream);
void spw_gguf_free (SpwGguf *self);

/* In spw-gguf-keys.c. */
void spw_gguf_index_keys (SpwGguf *self, guint64 n_keys);
gboolean spw_gguf_is_array (SpwGguf *self, const char *key);
gint64 spw_gguf_get_count (SpwGguf *self, const char *key, gint64 fallback);
gboolean spw_gguf_get_counts (SpwGguf *self, const char *key, gint64 *counts, gint64 n_counts);

/* Returns: (transfer full) (nullable) */
char *spw_gguf_get_text (SpwGguf *self, const char *key);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwGguf, spw_gguf_free)
