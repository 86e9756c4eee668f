/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds the model servers among a machine's processes, and ties each to an address. */

#pragma once

#include <glib.h>

void spw_find_servers (GPtrArray *servers, const GPtrArray *processes);
