/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The chosen model as a ghost on a GPU's bar, with a context and a cache type to try. */

#pragma once

#include "app/widgets/spw-device-bin.h"
#include "models/fit/spw-fit.h"

#define SPW_TYPE_FIT_CARD (spw_fit_card_get_type ())
G_DECLARE_FINAL_TYPE (SpwFitCard, spw_fit_card, SPW, FIT_CARD, SpwDeviceBin)

void spw_fit_card_choose (SpwFitCard *self, SpwCatalog *catalog, guint index, const char *host);
SpwFitQuestion spw_create_fit_question (SpwDevice *device,
                                        const SpwCatalog *catalog,
                                        guint index,
                                        const GArray *gpus);

/* Returns: (transfer full) */
GArray *spw_list_fit_gpus (SpwDevice *device, const SpwCatalog *catalog);
