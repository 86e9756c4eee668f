/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The chosen model: its verdict, its share of each GPU, options to try, and a plan. ::back asks for
 * the list again, where that is not beside it. */

#pragma once

#include "app/widgets/spw-device-bin.h"
#include "models/spw-catalog.h"

#define SPW_TYPE_FIT_CARD (spw_fit_card_get_type ())
G_DECLARE_FINAL_TYPE (SpwFitCard, spw_fit_card, SPW, FIT_CARD, SpwDeviceBin)

void spw_fit_card_set_host (SpwFitCard *self, const char *host);
void spw_fit_card_choose (SpwFitCard *self, SpwCatalog *catalog, const SpwCatalogEntry *entry);

/* Returns: (transfer none) (nullable) */
const SpwCatalogEntry *spw_fit_card_get_entry (SpwFitCard *self);
