/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds the model that a name means. */

#pragma once

#include "models/spw-catalog.h"

/* Each returns: (transfer none) (nullable) */
SpwCatalogEntry *spw_choose_model (const SpwCatalog *catalog, const char *name, GError **error);
SpwCatalogEntry *
spw_choose_download (const SpwCatalog *catalog, const char *name, const char *file, GError **error);
