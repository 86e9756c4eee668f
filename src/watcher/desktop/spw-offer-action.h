/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The application's action that takes up an offer, for a notification's button or a menu item. */

#pragma once

#include "snapshot/spw-verdict.h"

/* Returns: (transfer none): the action's name. @target is set to a floating reference. */
const char *spw_offer_get_action (const SpwOffer *offer, const char *source, GVariant **target);

/* Returns: (transfer floating) */
GVariant *spw_format_process_target (const char *source, gint64 pid, gint64 start_ticks);
