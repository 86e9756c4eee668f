/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What is never unloaded, paused or ended unasked. */

#pragma once

#include "snapshot/spw-snapshot.h"

gboolean spw_is_protected (const SpwProcessSample *process,
                           const SpwSnapshot *snapshot,
                           const char *const *names);
