/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The bar under a recording, to pause it and to move through it. */

#pragma once

#include <adwaita.h>

#include "app/spw-machine.h"

#define SPW_TYPE_PLAYER (spw_player_get_type ())
G_DECLARE_FINAL_TYPE (SpwPlayer, spw_player, SPW, PLAYER, AdwBin)

void spw_player_toggle (SpwPlayer *self);
SpwPlayer *spw_player_new (SpwMachine *machine);
