/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The line below a process's name. It has only what is worth a glance: the rest is in its details.
 */

#pragma once

#include "snapshot/wording/spw-process-columns.h"

char *spw_describe_row (const SpwRow *row, const SpwSnapshot *snapshot);
