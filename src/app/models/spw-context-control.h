/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Chooses a context: an entry that takes 32768 or 32k, and a slider with a mark at the largest that
 * fits. ::chosen (gint64 tokens) is emitted only for the user's own changes. */

#pragma once

#include "app/widgets/spw-widgets.h"

#define SPW_TYPE_CONTEXT_CONTROL (spw_context_control_get_type ())
G_DECLARE_FINAL_TYPE (SpwContextControl, spw_context_control, SPW, CONTEXT_CONTROL, AdwBin)

void spw_context_control_set_range (SpwContextControl *self, gint64 limit, gint64 largest);
void spw_context_control_set_value (SpwContextControl *self, gint64 tokens);
void spw_context_control_discard_text (SpwContextControl *self);
