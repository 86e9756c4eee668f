/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The Models section. It hides while there is no server. */

#pragma once

#include <adwaita.h>

#include "snapshot/spw-snapshot.h"

#define SPW_TYPE_MODEL_LIST (spw_model_list_get_type ())
G_DECLARE_FINAL_TYPE (SpwModelList, spw_model_list, SPW, MODEL_LIST, AdwBin)

void spw_model_list_show (SpwModelList *self, const SpwSnapshot *snapshot);
