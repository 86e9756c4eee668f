/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What is loaded, and whether each model that could be would fit. Files are read only while it is
 * shown. */

#pragma once

#include "app/spw-machine.h"
#include "app/widgets/spw-device-bin.h"

#define SPW_TYPE_MODELS_PAGE (spw_models_page_get_type ())
G_DECLARE_FINAL_TYPE (SpwModelsPage, spw_models_page, SPW, MODELS_PAGE, SpwDeviceBin)

void spw_models_page_set_up (SpwModelsPage *self, SpwMachine *machine, GSettings *settings);
void spw_models_page_show_file (SpwModelsPage *self, const char *path);
