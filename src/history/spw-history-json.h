/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A range as the protocol carries it. A long one goes in pages. */

#pragma once

#include <json-glib/json-glib.h>

#include "history/spw-history-range.h"

void spw_history_range_write_question (const SpwHistoryRange *self, GString *out);
void spw_history_range_write_page (const SpwHistoryRange *self, GString *out);
void spw_history_range_read_page (SpwHistoryRange *self, JsonNode *reply);

/* Returns: (transfer full) (nullable) */
SpwHistoryRange *spw_history_range_from_question (JsonNode *request);
