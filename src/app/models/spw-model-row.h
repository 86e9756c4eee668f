/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A model with its Unload button, or a server that lists none. */

#pragma once

#include <gtk/gtk.h>

#include "snapshot/spw-snapshot.h"

#define SPW_TYPE_MODEL_ROW (spw_model_row_get_type ())
G_DECLARE_FINAL_TYPE (SpwModelRow, spw_model_row, SPW, MODEL_ROW, GtkListBoxRow)

void spw_model_row_set (SpwModelRow *self,
                        const SpwSnapshot *snapshot,
                        const SpwServerSample *server,
                        const SpwModelSample *model);
