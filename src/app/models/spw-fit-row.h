/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One model that could be loaded, with its quantization, its size and its verdict. */

#pragma once

#include "app/widgets/spw-widgets.h"
#include "models/fit/spw-fit.h"

#define SPW_TYPE_FIT_ROW (spw_fit_row_get_type ())
G_DECLARE_FINAL_TYPE (SpwFitRow, spw_fit_row, SPW, FIT_ROW, GtkListBoxRow)

void spw_fit_row_set_entry (SpwFitRow *self, const SpwCatalogEntry *entry);
void spw_fit_row_set_chosen (SpwFitRow *self, gboolean is_chosen);
void spw_fit_row_judge (SpwFitRow *self, const SpwFitQuestion *question, gboolean is_narrow);
const char *spw_get_fit_class (const SpwFit *fit);
