/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds the machine with the most room, or waits for one that has enough. */

#pragma once

#include "cli/hosts/spw-hosts.h"
#include "cli/spw-gate.h"

SpwGateResult spw_hosts_wait_for_room (SpwHosts *self, const SpwGate *gate, const SpwHost **best);
