/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A title with a value beside it, or with a sentence or a command below it. All are plain text. */

#pragma once

#include "app/widgets/spw-widgets.h"

#define SPW_TYPE_FACT_ROW (spw_fact_row_get_type ())
G_DECLARE_FINAL_TYPE (SpwFactRow, spw_fact_row, SPW, FACT_ROW, AdwPreferencesRow)

void spw_fact_row_set (SpwFactRow *self,
                       const char *title,
                       const char *value,
                       const char *note,
                       gboolean is_command);
