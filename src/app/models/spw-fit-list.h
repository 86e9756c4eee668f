/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The models of one catalog, each with its verdict. It hides while there are none. ::activated
 * (const SpwCatalogEntry *) tells of the one that the user picks. */

#pragma once

#include "app/widgets/spw-device-bin.h"
#include "models/fit/spw-fit.h"

#define SPW_TYPE_FIT_LIST (spw_fit_list_get_type ())
G_DECLARE_FINAL_TYPE (SpwFitList, spw_fit_list, SPW, FIT_LIST, SpwDeviceBin)

void spw_fit_list_set_catalog (SpwFitList *self, SpwCatalog *catalog);
void spw_fit_list_mark (SpwFitList *self, const SpwCatalogEntry *entry);
void spw_fit_list_focus (SpwFitList *self, const SpwCatalogEntry *entry);

/* Each returns: (transfer none) (nullable) */
SpwCatalog *spw_fit_list_get_catalog (SpwFitList *self);
const SpwCatalogEntry *spw_fit_list_find (SpwFitList *self, const SpwCatalogEntry *like);

SpwFitQuestion spw_create_fit_question (SpwDevice *device,
                                        const SpwCatalog *catalog,
                                        const SpwCatalogEntry *entry,
                                        const GArray *gpus);

/* Returns: (transfer full) */
GArray *spw_list_fit_gpus (SpwDevice *device, const SpwCatalog *catalog);
