/* SPDX-License-Identifier: GPL-3.0-or-later */

/* llama.cpp's presets. They look like key files, but a comment can begin anywhere, and keys can
 * stand before the first section. */

#pragma once

#include "models/engines/spw-load-options.h"

/* The section for all models. */
#define SPW_PRESET_ALL "*"

/* The section of the keys before the first. It is for all models only in a config.ini. */
#define SPW_PRESET_DEFAULT "default"

typedef struct _SpwPreset SpwPreset;

/* Returns: (transfer full) (nullable) */
SpwPreset *spw_preset_parse (const char *text, GError **error);
void spw_preset_free (SpwPreset *self);

/* Returns: (transfer none) (nullable) */
const char *spw_preset_get_name (const SpwPreset *self, guint index);
gboolean
spw_preset_apply (const SpwPreset *self, const char *name, SpwLoadOptions *options, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwPreset, spw_preset_free)
