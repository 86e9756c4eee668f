/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Counts a server's own figure for a model whose memory the kernel does not show. */

#pragma once

#include "snapshot/spw-snapshot.h"

gboolean spw_server_memory_affects_free (const SpwSnapshot *snapshot);
void spw_server_memory_add (SpwSnapshot *snapshot, const SpwProcessSample *runner, gint64 size);
