/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Offers to turn the guard on, once this machine has spilled or frozen without it. */

#pragma once

#include <adwaita.h>

#include "app/spw-machine.h"

#define SPW_TYPE_GUARD_OFFER (spw_guard_offer_get_type ())
G_DECLARE_FINAL_TYPE (SpwGuardOffer, spw_guard_offer, SPW, GUARD_OFFER, AdwBin)

void spw_guard_offer_set_up (SpwGuardOffer *self, SpwMachine *machine, GSettings *settings);
