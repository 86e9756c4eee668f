/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Fills a GPU's graphs with the minutes before the app started. */

#pragma once

#include "app/spw-machine.h"

void spw_fill_graphs_from_history (SpwMachine *machine, SpwDevice *device);
