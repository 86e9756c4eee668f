/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The table of what a client can ask for, besides samples. */

#pragma once

#include "watcher/spw-peer.h"

void spw_requests_answer (SpwPeer *peer, JsonNode *message);
void spw_requests_set_helper_sysroot (const char *sysroot);
