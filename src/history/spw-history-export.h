/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A GPU's past as CSV and JSON, which docs/dev/json.md describes. */

#pragma once

#include "history/spw-history-range.h"

/* Is called after each sample, and may take text from the start of @out, but not its last byte. */
typedef void (*SpwDrainFunc) (GString *out, gpointer data);

void spw_history_range_write_csv_titles (GString *out);
void spw_history_range_write_csv (const SpwHistoryRange *range,
                                  GString *out,
                                  SpwDrainFunc drain,
                                  gpointer data);
void spw_history_range_write_json (const SpwHistoryRange *range,
                                   GString *out,
                                   SpwDrainFunc drain,
                                   gpointer data);
