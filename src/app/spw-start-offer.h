/* SPDX-License-Identifier: GPL-3.0-or-later */

/* At the first start, offers to keep watching without the window, to start at login, and under
 * GNOME to show in the top bar. */

#pragma once

#include <adwaita.h>

#include "app/spw-machine.h"

#define SPW_TYPE_START_OFFER (spw_start_offer_get_type ())
G_DECLARE_FINAL_TYPE (SpwStartOffer, spw_start_offer, SPW, START_OFFER, AdwBin)

void spw_start_offer_set_up (SpwStartOffer *self, SpwMachine *machine, GSettings *settings);
