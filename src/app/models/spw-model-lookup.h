/* SPDX-License-Identifier: GPL-3.0-or-later */

/* An entry for a model that is not listed: a repository on Hugging Face, an address, or a path on
 * this machine. Nothing is asked of the network until the user confirms it. ::changed
 * (SpwCatalog *) has what was found, or NULL once that no longer holds. */

#pragma once

#include "app/widgets/spw-widgets.h"

#define SPW_TYPE_MODEL_LOOKUP (spw_model_lookup_get_type ())
G_DECLARE_FINAL_TYPE (SpwModelLookup, spw_model_lookup, SPW, MODEL_LOOKUP, AdwBin)

void spw_model_lookup_open (SpwModelLookup *self, const char *path);
